#include "models/jacinto/sdk.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/jacinto/config.h"
#include "soc_configs/loader/toolchain.h"
#include "support/text.h"

namespace npusim {
namespace {

using SdkTable = std::map<Version, std::vector<std::string>>;  // An SDK's own tools come first.

SdkTable read_table() {
  SdkTable table;
  const Document file = read_toolchain_file("tidl-sdks");
  for (const Document& sdk : file.at("sdks").children) {
    std::vector<std::string>& tools = table[parse_version(sdk.key).value()];
    for (const char* key : {"default", "patches", "back_ports"}) {
      if (sdk.find(key) == nullptr) continue;
      for (const std::string& version : sdk.at(key).scalars()) tools.push_back(version);
    }
  }
  return table;
}

const SdkTable& sdk_table() {
  static const SdkTable kTable = read_table();
  return kTable;
}

bool offers(const SocConfig& soc, Version sdk) {
  return std::ranges::count(c7x_of(soc).sdks, sdk) > 0;
}

}  // namespace

bool is_listed_sdk(Version sdk) { return sdk_table().contains(sdk); }

void choose_sdk(SocConfig& soc, const std::string& text, Diagnostics& notes) {
  constexpr std::string_view kLibrary = ".so.";
  const size_t suffix = text.rfind(kLibrary);
  const auto sdk =
      parse_version(suffix == std::string::npos ? text : text.substr(suffix + kLibrary.size()));
  if (!sdk) {
    throw InputError("usage", fmt::format("--sdk {} is no version", text),
                     "write it as 10.0, or as the board's libtivision_apps.so.10.0.0");
  }
  std::vector<std::string> offered;
  for (const Version known : c7x_of(soc).sdks) offered.push_back(to_string(known));
  if (!is_listed_sdk(*sdk)) {
    notes.push_back({Severity::warning, "unlisted-version",
                     fmt::format("SDK {} is not in TI's table, so no tools are checked against it",
                                 to_string(*sdk)),
                     fmt::format("the known ones are {}", join(offered))});
  } else if (!offers(soc, *sdk)) {
    throw Rejection("sdk-unavailable",
                    fmt::format("TI released no SDK {} for {}", to_string(*sdk), soc.name),
                    fmt::format("choose one of {}", join(offered)));
  }
  soc.sdk = *sdk;
  soc.sdk_chosen = true;
}

std::string tools_meant_by(const std::string& text, Version sdk) {
  std::vector<int> numbers =
      text.empty() ? std::vector{sdk.major, sdk.minor} : version_numbers(text);
  if (numbers.empty() || numbers.size() > 4) {
    throw InputError("usage", fmt::format("--tools-version {} is no version", text),
                     "write it as 10.0 or 10_00_08_00");
  }
  numbers.resize(4);
  const auto line = sdk_table().find({numbers[0], numbers[1]});
  if (numbers[2] == 0 && numbers[3] == 0 && line != sdk_table().end()) return line->second[0];
  return fmt::format("{:02}_{:02}_{:02}_{:02}", numbers[0], numbers[1], numbers[2], numbers[3]);
}

Diagnostics check_tools(const std::string& tools, const SocConfig& soc) {
  const auto board = sdk_table().find(soc.sdk);
  if (tools.empty() || board == sdk_table().end() || board->second[0] == tools) return {};
  const std::string sdk = to_string(soc.sdk);
  const std::string own = "--tools-version " + board->second[0];
  if (std::ranges::count(board->second, tools) > 0) {
    return {
        {Severity::warning, "firmware-update-needed",
         fmt::format("tools {} run on SDK {} only with new firmware and libraries on the board",
                     tools, sdk),
         fmt::format("update the board as edgeai-tidl-tools describes, or compile with {}", own)}};
  }
  bool listed = false;
  std::vector<std::string> fitting;
  for (const auto& [other, its_tools] : sdk_table()) {
    if (std::ranges::count(its_tools, tools) == 0) continue;
    listed = true;
    if (offers(soc, other)) fitting.push_back(to_string(other));
  }
  if (!listed) {
    return {{Severity::warning, "unlisted-version",
             fmt::format("tools {} are not in TI's table, so they may or may not fit SDK {}", tools,
                         sdk),
             fmt::format("compile with {} to be sure", own)}};
  }
  return {{Severity::error, "sdk-mismatch",
           fmt::format("the stream was compiled with tools {}, but SDK {} takes {}; a board would "
                       "print TIVX_CMD_NODE_CREATE failed",
                       tools, sdk, join(board->second)),
           fitting.empty()
               ? fmt::format("compile with {}; no SDK for {} takes those tools", own, soc.name)
               : fmt::format("compile with {}, or move the board to SDK {} (--sdk {})", own,
                             join(fitting, " or "), fitting.back())}};
}

std::string options_for_release(Version release, const SocConfig& soc) {
  std::string ported;
  for (const auto& [sdk, tools] : sdk_table()) {
    if (!offers(soc, sdk)) continue;
    if (sdk >= release) return "--sdk " + to_string(sdk);
    if (parse_version(tools.back()) >= release) {
      ported = fmt::format("--sdk {} --tools-version {}", to_string(sdk), tools.back());
    }
  }
  return ported;
}

}  // namespace npusim
