#pragma once

#include <cstdint>
#include <string>

namespace npusim {

// Where an option holds, besides on its own command's line. These are bits.
enum Places : uint8_t {
  kNowhereElse = 0,
  kInStudy = 1,          // As something that a study varies.
  kInWorkloadModel = 2,  // Under a model's `options` in a workload file.
  kWithWorkload = 4,     // On the command line of a workload's run.
  kWithFolder = 8,       // Beside --input-dir.
  kInSession = 16,       // As a keyword of a Python session.
  kWhereverCompiled = kInStudy | kInWorkloadModel | kWithFolder | kInSession,
};
constexpr Places operator|(Places a, Places b) { return static_cast<Places>(+a | +b); }

// A row of the table that declaring the options makes.
struct OptionEntry {
  enum class Takes : uint8_t { nothing, value, several };  // The last by giving it again.

  std::string name;  // The longest, with its dashes.
  Takes takes = Takes::value;
  std::string what;  // Of the value, as the help shows it.
  std::string help;
  Places places = kNowhereElse;

  bool holds(Places place) const { return (places & place) != 0; }
  bool takes_path() const { return what == "FILE" || what == "DIR"; }
};

}  // namespace npusim
