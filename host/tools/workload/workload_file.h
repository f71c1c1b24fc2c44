#pragma once

#include <filesystem>

#include "host/runtime/workload_evaluation.h"
#include "support/setting.h"

namespace npusim {

struct WorkloadModel {
  std::string name;
  std::string path;
  std::string place;  // "file:line"
  double rate = 0;    // Frames per second.
  Picoseconds deadline = 0;
  std::vector<Picoseconds> releases;
  int priority = 0;
  int32_t core_count = 0;         // 0 if the file does not say.
  std::vector<int32_t> cores;     // Empty if the file leaves the choice open.
  std::vector<Setting> settings;  // Its compile options.
};

struct Workload {
  std::string name;
  std::string soc;  // May be empty.
  Picoseconds duration = 0;
  bool splits_sram = true;  // If not, each model is compiled for the whole of it.
  std::vector<WorkloadModel> models;
  std::vector<BackgroundTraffic> background;
};

bool is_workload_file(const std::filesystem::path& path);   // By its name.
Workload read_workload(const std::filesystem::path& path);  // Throws InputError.

}  // namespace npusim
