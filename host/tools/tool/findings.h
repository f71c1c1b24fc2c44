#pragma once

#include "host/runtime/outcome.h"
#include "host/tools/tool/report_files.h"

namespace npusim {

// What a command has found so far. It is reported even if the command then throws.
struct Findings : Outcome {
  Json& json;
  ReportFiles files;
  Pictures pictures;                          // Made only if the files want them.
  std::map<std::string, OptionTable> tables;  // Every command's options.
  OptionTable given;                          // The options on the command line.

  template <typename Result>
  void take(const Result& result) {
    merge(result);
    add_to_json(json, result);
  }
};

}  // namespace npusim
