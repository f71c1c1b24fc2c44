#pragma once

// What an SoC file records of the measurements that it was fitted to.

#include "host/report/work_profile.h"

namespace npusim {

struct MeasuredNetwork {
  std::string name;
  std::vector<WorkShape> shapes;
};

struct Evidence {
  std::vector<MeasuredNetwork> networks;
  // By kind of work: the standard error of its time's logarithm, from that of the fitted figures.
  std::map<std::string, double> looseness;

  // In doublings, to the nearest measured shape of that kind. None if no network has the kind.
  std::optional<double> distance_to(const WorkShape& shape) const;
  // The few networks that spend their time most like this, the nearest first.
  std::vector<std::string> nearest_to(const std::vector<WorkShape>& shapes) const;
};

Evidence evidence_of(const SocConfig& soc);  // Throws InputError.

// The items of `validation.networks`, as in "resnet18 = convolution 17 9 24; pool 18 2 5", where
// the numbers are a shape's results, depth and percent. Those of `validation.looseness` are as in
// "pool = 0.12".
std::vector<std::string> network_items(const Evidence& evidence);
std::vector<std::string> looseness_items(const Evidence& evidence);

}  // namespace npusim
