#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/options/option_entry.h"

namespace npusim {

// One thing that a study varies.
struct Axis {
  enum class Kind : uint8_t { model, soc, option, tidl, figure };
  Kind kind = Kind::model;
  std::string name;  // Its column in the results.
  std::vector<std::string> values;
  const OptionEntry* option = nullptr;  // Of that kind.

  bool is_flag() const { return option != nullptr && option->takes == OptionEntry::Takes::nothing; }
};

struct Objective {
  std::string column;
  bool maximize = false;
};

// The cross product of its axes, of which the first is the model and the second the SoC.
struct Study {
  std::filesystem::path folder;  // What its paths start from.
  std::vector<Axis> axes;
  std::vector<Objective> objectives;

  size_t points() const;
  std::vector<std::string> values_at(size_t point) const;  // One for each axis.
  std::string path_of(const std::string& value) const;     // A shipped SoC's name stays as it is.
  // The options of `npusim run` for a point, less its model and its SoC.
  std::vector<std::string> options_at(size_t point) const;
};

// The figures that a point gives, any of which can be an objective.
const std::vector<std::string>& result_columns();

Study read_study(const std::filesystem::path& path);  // Throws InputError.

}  // namespace npusim
