#include "host/tools/debug/divergence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "firmware/fault.h"
#include "models/datapath/executor.h"

namespace npusim {
namespace {

// What one command wrote to one operand.
struct WrittenResult {
  size_t command = 0;
  size_t values = 0;  // A hash.
  std::string place;
};
using WrittenResults = std::vector<WrittenResult>;

// By name where there is one, so that moving a whole buffer makes no difference.
std::string place_of(const Stream& stream, Region region, const View& view) {
  const auto buffer = std::ranges::find_if(stream.buffers, [&](const NamedBuffer& one) {
    return one.region == region && view.offset >= one.offset &&
           view.offset < one.offset + one.bytes;
  });
  const bool named = buffer != stream.buffers.end();
  return fmt::format(
      "{}+{}{}", named ? buffer->name : to_string(region),
      view.offset - (named ? buffer->offset : 0),
      view.dense() ? "" : fmt::format(" with strides {}", fmt::join(view.strides, ",")));
}

// In the order in which they were written.
WrittenResults results_of(const Stream& stream, const std::vector<Tensor>& inputs) {
  WrittenResults results;
  Emulation emulation{[&](size_t command, Region region, const Tensor& result) {
    const Tensor dense = to_dense(result);
    const std::string_view bytes(dense.as<char>(), dense.bytes());
    results.push_back(
        {command, std::hash<std::string_view>()(bytes), place_of(stream, region, result)});
  }};
  execute_untimed(stream, inputs, emulation);
  return results;
}

std::map<Queue, WrittenResults> by_queue(const Stream& stream, const WrittenResults& results) {
  std::map<Queue, WrittenResults> queues;
  for (const WrittenResult& result : results)
    queues[stream.commands[result.command].queue].push_back(result);
  return queues;
}

Diagnostic divergence_at(const Stream& stream, size_t command, const std::string& how) {
  return {Severity::error,
          "first-difference",
          fmt::format("{} is the first whose result differs: {}", stream.describe_command(command),
                      how),
          fmt::format("check its operands and attributes; in `npusim debug`, `break command {}` "
                      "stops there",
                      command),
          {cite_command(stream, command)}};
}

// Where each queue writes as often in both, its results pair up in order.
std::optional<Diagnostic> first_unlike_twin(const Stream& suspect, const WrittenResults& got,
                                            const Stream& good, const WrittenResults& wanted) {
  std::map<Queue, WrittenResults> twins = by_queue(good, wanted);
  if (got.size() != wanted.size()) return std::nullopt;
  for (const auto& [queue, results] : by_queue(suspect, got)) {
    if (twins[queue].size() != results.size()) return std::nullopt;
  }
  std::map<Queue, size_t> passed;
  for (const WrittenResult& result : got) {
    const Queue queue = suspect.commands[result.command].queue;
    const WrittenResult& twin = twins[queue][passed[queue]++];
    const std::string other = "the good stream's " + good.describe_command(twin.command);
    if (twin.values != result.values)
      return divergence_at(suspect, result.command, other + " writes other values");
    if (twin.place != result.place) {
      return divergence_at(
          suspect, result.command,
          fmt::format("it writes to {}, but {} to {}", result.place, other, twin.place));
    }
  }
  return std::nullopt;
}

}  // namespace

Diagnostic find_divergence(const Stream& suspect, const Stream& good,
                           const std::vector<Tensor>& inputs) {
  const WrittenResults got = results_of(suspect, inputs), wanted = results_of(good, inputs);
  if (auto found = first_unlike_twin(suspect, got, good, wanted)) return std::move(*found);
  std::set<size_t> known;
  for (const WrittenResult& result : wanted) known.insert(result.values);
  for (const WrittenResult& result : got) {
    if (!known.contains(result.values))
      return divergence_at(suspect, result.command,
                           "no command of the good stream writes those values");
  }
  return {Severity::note, "first-difference",
          "without timing every command gives a result that the good stream gives too",
          "look for a race or a missing command, with `npusim validate`"};
}

}  // namespace npusim
