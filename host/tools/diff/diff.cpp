#include "host/tools/diff/diff.h"

#include <fmt/core.h>

namespace npusim {

DiffResult diff_reports(const DiffRequest& request) {
  DiffResult result;
  result.attempt([&] {
    SavedReport before = read_saved_report(request.before);
    const Difference& found = result.difference.emplace(
        difference_of(std::move(before), read_saved_report(request.after)));
    if (found.before.timed != found.after.timed) {
      result.add({{Severity::warning, "unlike-reports",
                   fmt::format("{} has no times, so only the placements are compared",
                               found.before.timed ? request.after : request.before),
                   "write it with `npusim run`, without --emulate"}});
    }
    if (found.shared_layers == 0 && !found.layers.empty()) {
      result.add({{Severity::warning, "unlike-reports",
                   "the two models have no layer's name in common, so only the totals compare",
                   "give two reports of one model, or keep its nodes' names when you export it"}});
    }
  });
  return result;
}

void add_to_json(Json& json, const DiffResult& result) {
  if (result.difference) add_to_json(json, *result.difference);
}

}  // namespace npusim
