#pragma once

#include "host/report/report.h"

namespace npusim {

std::string terminal_text(const Report& report);
std::string terminal_text(const Diagnostics& diagnostics);

// The highest scores of a classifier's output; nothing for an output of another shape.
std::string top_classes(const Tensor& scores, const std::vector<std::string>& labels);
int64_t class_count(const TensorType& scores);  // 0 for such another shape.
bool labels_suit(const std::vector<std::string>& labels, const TensorType& scores);
// Throws InputError if there is one label too many, and nothing says which.
void refuse_surplus_label(const std::vector<std::string>& labels, const std::string& file,
                          const TensorType& scores);

std::string energy_text(const Energy& energy);                 // Two lines, with the area.
std::string range_text(double low_ms, double high_ms);         // "1.92 to 2.71"
std::string megabytes(int64_t bytes);                          // "12.34 MB"
std::string short_name(const std::string& name);               // Its end, which tells layers apart.
std::string few_names(const std::vector<std::string>& names);  // "a, b, c, 9 more"

}  // namespace npusim
