#pragma once

#include "host/options/command_line.h"
#include "host/report/pictures/pictures.h"

namespace npusim {

// Which reports a command can write. Each kind includes those before it.
enum class Reports : uint8_t { json, pages, traces };

// The files that the user has asked for, or empty paths.
struct ReportFiles {
  std::string json, csv, html, trace, vcd;
  std::vector<std::string> settings;  // The command's words, for the page.

  void declare(const Options& options, Reports kind);
  // Keeps all the `words` but those that ask for reports.
  void take_settings(const std::vector<std::string>& words);
  bool wants_traces() const { return !trace.empty() || !vcd.empty(); }
  bool wants_pictures() const { return wants_traces() || !html.empty(); }

  // These throw InputError. The first refuses a path that another of the `words` names too.
  void check_distinct(const std::vector<std::string>& words) const;
  void plan() const;  // Ahead of the work, so that no other result is written in vain.
  void write(const Json& report, const Pictures& pictures) const;
};

}  // namespace npusim
