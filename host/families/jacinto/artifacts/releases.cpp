#include "host/families/jacinto/artifacts/releases.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "models/jacinto/config.h"
#include "models/jacinto/sdk.h"
#include "soc_configs/loader/toolchain.h"
#include "support/text.h"

namespace npusim {
namespace {

struct Release {
  ReleaseMarks marks;
  std::string sdk, tools, remark;  // Each may be unknown.
};
using Releases = std::vector<Release>;

const Releases& release_table() {
  static const Releases kTable = [] {
    Releases table;
    const Document file = read_toolchain_file("tidl-sdks");
    for (const Document& row : file.at("artifacts").children) {
      const auto text = [&](const char* key) {
        return row.find(key) != nullptr ? row.at(key).scalar() : "";
      };
      Release& release = table.emplace_back(
          Release{{{}, std::stol(text("io_bytes"))}, text("sdk"), text("tools"), text("remark")});
      if (!text("stamp").empty()) release.marks.stamp = std::stoul(text("stamp"), nullptr, 0);
    }
    return table;
  }();
  return kTable;
}

bool is_known(std::optional<uint32_t> stamp) {
  return stamp && std::ranges::any_of(release_table(),
                                      [&](const Release& one) { return one.marks.stamp == stamp; });
}

// A known stamp decides, since sizes can vary with the SoC. An unknown one rules out every release
// whose stamp is known.
Releases candidates(const ReleaseMarks& marks) {
  Releases found;
  const bool by_stamp = is_known(marks.stamp);
  std::ranges::copy_if(release_table(), std::back_inserter(found), [&](const Release& one) {
    return by_stamp ? one.marks.stamp == marks.stamp
                    : one.marks.io_bytes == marks.io_bytes && !(marks.stamp && one.marks.stamp);
  });
  return found;
}

std::string names_of(const Releases& releases) {
  std::vector<std::string> names;
  for (const Release& one : releases) {
    // The tools' own versions would only clutter a long list.
    const bool plain = one.tools.empty() || releases.size() > 2;
    const std::string name = one.sdk.empty() ? one.remark
                             : plain         ? one.sdk
                                             : fmt::format("{} ({})", one.sdk, one.tools);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.empty() ? "an unknown release" : join(names, " or ");
}

std::string evidence(const ReleaseMarks& marks) {
  std::vector<std::string> parts;
  if (marks.stamp) {
    parts.push_back(
        fmt::format("{}stamp {:#010x}", is_known(marks.stamp) ? "" : "unknown ", *marks.stamp));
  }
  if (marks.io_bytes) parts.push_back(fmt::format("io.bin of {} bytes", *marks.io_bytes));
  return parts.empty() ? "no net.bin or io.bin" : join(parts);
}

// Whether the table has this SDK's files, and they all differ in size from these.
bool differs_in_size(const ReleaseMarks& marks, const std::string& sdk) {
  const auto has = [](const auto& holds) { return std::ranges::any_of(release_table(), holds); };
  return has([&](const Release& one) { return one.marks.io_bytes == marks.io_bytes; }) &&
         has([&](const Release& one) { return one.sdk == sdk; }) && !has([&](const Release& one) {
           return one.sdk == sdk && one.marks.io_bytes == marks.io_bytes;
         });
}

Diagnostic mismatch(const ReleaseMarks& marks, const SocConfig& soc, const std::string& tools) {
  std::vector<std::string> offered = releases_with(marks);
  std::erase_if(offered, [&](const std::string& sdk) {
    return std::ranges::count(c7x_of(soc).sdks, parse_version(sdk).value()) == 0;
  });
  return {
      Severity::error, "sdk-mismatch",
      fmt::format("the artifacts come from TIDL {}, which a board with SDK {} refuses",
                  describe_release(marks), to_string(soc.sdk)),
      fmt::format("compile the model again with tools {}{}", tools,
                  offered.empty() ? "" : ", or move the board to SDK " + join(offered, " or "))};
}

}  // namespace

std::vector<std::string> releases_with(const ReleaseMarks& marks) {
  std::vector<std::string> sdks;
  for (const Release& one : candidates(marks)) {
    if (!one.sdk.empty() && std::ranges::count(sdks, one.sdk) == 0) sdks.push_back(one.sdk);
  }
  return sdks;
}

std::string describe_release(const ReleaseMarks& marks) {
  return fmt::format("{} [{}]", names_of(candidates(marks)), evidence(marks));
}

Diagnostics check_marks(const ReleaseMarks& marks) {
  const Releases found = candidates(marks);
  if (found.empty() || (marks.stamp && !is_known(marks.stamp))) {
    return {{Severity::warning, "unknown-release",
             "npusim's table of releases lacks these artifacts' marks: " + evidence(marks),
             "compare net.bin's first four bytes with those of a model that runs on the board"}};
  }
  const Releases by_size = candidates({{}, marks.io_bytes});
  if (by_size.empty() || found[0].marks.io_bytes == marks.io_bytes) return {};
  return {{Severity::warning, "unknown-release",
           fmt::format("net.bin has the stamp of {}, but io.bin has the size of {}",
                       names_of(found), names_of(by_size)),
           "take both files from one compilation"}};
}

Diagnostics check_release(const ReleaseMarks& marks, const SocConfig& soc) {
  const std::string sdk = to_string(soc.sdk);
  const std::string tools = is_listed_sdk(soc.sdk) ? tools_meant_by("", soc.sdk) : "of SDK " + sdk;
  const Releases found = candidates(marks);
  Releases fitting;
  std::ranges::copy_if(found, std::back_inserter(fitting),
                       [&](const Release& one) { return one.sdk == sdk; });
  const bool named = !found.empty() && std::ranges::count(found, std::string(), &Release::sdk) == 0;
  if (fitting.empty() && (named || differs_in_size(marks, sdk)))
    return {mismatch(marks, soc, tools)};
  if (fitting.empty() || (found.size() > 1 && !is_known(marks.stamp))) {
    return {{Severity::warning, "unknown-release",
             fmt::format("the artifacts come from TIDL {}, so they may or may not load on SDK {}",
                         describe_release(marks), sdk),
             fmt::format("compile the model with tools {} to be sure", tools)}};
  }
  if (fitting[0].tools.empty() || fitting[0].tools == tools) return {};
  return {{Severity::warning, "firmware-update-needed",
           fmt::format("the artifacts come from tools {}, but SDK {} ships the firmware of {}, and "
                       "a board takes no stamp but its firmware's",
                       fitting[0].tools, sdk, tools),
           fmt::format("give the board the firmware of those tools, or compile with {}", tools)}};
}

void decode_releases(const std::string& line, BoardMessage& message) {
  static const std::regex kStamps(R"(version - 0x(\w{8}).*expected version - 0x(\w{8}))",
                                  std::regex::icase);
  static const std::regex kSizes(R"(\((\d{1,9}) bytes\).*\((\d{1,9}) bytes\))");
  std::smatch numbers;
  const bool stamps = std::regex_search(line, numbers, kStamps);
  if (message.code != "sdk-mismatch" || (!stamps && !std::regex_search(line, numbers, kSizes)))
    return;
  const auto marks = [&](int index) {
    const auto number = std::strtol(numbers.str(index).c_str(), nullptr, stamps ? 16 : 10);
    return stamps ? ReleaseMarks{number, {}} : ReleaseMarks{{}, number};
  };
  if (numbers.str(1) == numbers.str(2)) {
    message.role = BoardMessage::Role::harmless;
    message.cause = "the two agree, so the artifacts are of the board's release";
    message.fix = "look further on";
    return;
  }
  message.cause = fmt::format("the artifacts come from TIDL {}, but the board takes only {}",
                              describe_release(marks(1)), describe_release(marks(2)));
  const Releases wanted = candidates(marks(2));
  if (wanted.size() == 1 && !wanted[0].sdk.empty()) {
    message.fix = fmt::format("compile the model again with the tools of {}", names_of(wanted));
  }
}

}  // namespace npusim
