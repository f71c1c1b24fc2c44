#pragma once

#include <optional>
#include <span>

#include "host/report/json.h"
#include "host/tools/sweep/study_file.h"
#include "support/file_set.h"

namespace npusim {

// What is kept of a run's report: its result columns and, if it failed, its reason.
Json point_result(const Json& report);

// A row for each point, with `pareto` set among the points of each model.
Json sweep_rows(const Study& study, const std::vector<Json>& results);

// For reports or results of one model that are ranked side by side.
Diagnostics note_unlike_precisions(std::span<const Json> reports);

// For each value of each axis, the number by which it is ranked and plotted.
Json axis_amounts(const Study& study);

// If `folder` has results that those of `report` do not repeat, copies them to a new subfolder and
// returns it. Throws InputError.
std::optional<std::filesystem::path> keep_earlier_results(FileSet& files,
                                                          const std::filesystem::path& folder,
                                                          const Json& report);

}  // namespace npusim
