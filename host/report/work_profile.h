#pragma once

// What a run spends its time on, in terms that compare one network with another.

#include <map>

#include "host/report/report.h"

namespace npusim {

// The layers of one kind that have about one shape.
struct WorkShape {
  std::string kind;  // In lower case, such as "depthwise" or "pool on arm".
  // Logarithms to base 2: of a layer's results, and of the values that go into each result.
  int results = 0, depth = 0;
  double share = 0;  // Of the latency.
};

// Adds to the share of the same shape, if there is one.
void add_shape(std::vector<WorkShape>& shapes, const WorkShape& shape);

struct WorkProfile {
  std::vector<WorkShape> shapes;
  // The share of the layers that have each kind of work, even fused, and each number type.
  std::map<std::string, double> kinds, types;
  double share_on_arm = 0;
};

// Without a timing there are no shapes, and whatever occurs at all counts in full.
WorkProfile profile_work(const Stream& stream, const Timing* timing);

// Shares that add up to 1. The time between the layers is of the kind "call".
std::map<std::string, double> shares_by_kind(const std::vector<WorkShape>& shapes);

}  // namespace npusim
