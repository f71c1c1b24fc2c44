#include "host/tools/run/expectation.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "firmware/assembly/assembler.h"
#include "firmware/extents.h"
#include "host/runtime/preparation.h"
#include "host/samples/output_files.h"
#include "host/samples/tensor_files.h"
#include "host/tools/debug/divergence.h"
#include "host/tools/debug/views.h"
#include "models/datapath/datapath.h"
#include "models/datapath/executor.h"
#include "support/file_record.h"

namespace npusim {
namespace {

std::vector<Tensor> read_expected(const RunRequest& request, const Stream& stream,
                                  const std::vector<Tensor>& outputs) {
  std::vector<std::string> paths = request.expected;
  std::vector<Expected> ports;
  ports.reserve(outputs.size());
  for (const Tensor& output : outputs)
    ports.push_back({stream.outputs[ports.size()].name, output.type()});
  if (const std::string& folder = request.expected[0]; paths.size() == 1 && is_folder(folder)) {
    paths.clear();
    while (paths.size() < ports.size()) paths.push_back(output_path(folder, paths.size()));
  }
  // Otherwise a run that fails would pass the next time.
  for (const std::string& path : paths) record_use(path, FileUse::kept);
  try {
    return read_inputs(paths, ports, {});
  } catch (const InputError& error) {
    const Diagnostic& cause = error.diagnostics()[0];
    throw InputError(cause.code, "--expect reads the outputs as it does inputs: " + cause.message,
                     "give one file for each output, with its type and shape");
  }
}

std::vector<Tensor> outputs_of(const Stream& stream, const Sample& inputs, int64_t repeats) {
  Emulation emulation;
  return with_true_sizes(stream, emulate_repeatedly(stream, inputs, repeats, emulation));
}

Tensor codes_as_doubles(Tensor tensor) {
  tensor.quant = {};
  return converted(tensor, DataType::fp64);
}

// Says how they differ, if they do by more than the tolerance. NaN equals NaN.
std::optional<std::string> difference_of(const Tensor& got, const Tensor& wanted,
                                         double tolerance) {
  if (got.dtype != wanted.dtype || got.shape != wanted.shape)
    return fmt::format("is {}, not {}", to_string(got.type()), to_string(wanted.type()));
  const Tensor a = codes_as_doubles(got), b = codes_as_doubles(wanted);
  const std::span<const double> have(a.as<double>(), a.elements()),
      want(b.as<double>(), b.elements());
  double largest = 0, worst = 0;
  for (const double value : want)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  // A double cannot tell all 64-bit integers apart.
  const bool by_bytes = tolerance == 0 && !is_float(got.dtype);
  const Tensor own = to_dense(got), other = to_dense(wanted);
  const int64_t size = size_of(got.dtype);
  int64_t count = 0, first = 0;
  for (int64_t index = std::ssize(have) - 1; index >= 0; --index) {
    const double error = std::abs(have[index] - want[index]);
    if (by_bytes ? std::memcmp(own.data() + index * size, other.data() + index * size, size) == 0
                 : have[index] == want[index] || error <= tolerance * largest ||
                       (std::isnan(have[index]) && std::isnan(want[index])))
      continue;
    ++count;
    first = index;
    if (std::isnan(error) || error > worst) worst = error;  // A NaN stays.
  }
  if (count == 0) return std::nullopt;
  return fmt::format(
      "differs in {} of {} elements, by up to {:.6g}; the first is [{}], with {:.9g} for {:.9g}",
      count, have.size(), worst, fmt::join(place_in(got.shape, first), ","), have[first],
      want[first]);
}

}  // namespace

Diagnostics check_expected(const RunRequest& request, const Stream& stream, const Sample& inputs,
                           const std::vector<Tensor>& outputs) {
  std::optional<Stream> good;
  const std::vector<std::string>& paths = request.expected;
  if (paths.size() == 1 && is_compiled(paths[0])) good = load_stream(paths[0]);
  if (good && !good->has_values) {
    throw InputError("bad-input", paths[0] + " has no weights, so it gives no outputs to expect",
                     "compile it with --calibrate DIR");
  }
  const std::vector<Tensor> wanted = good ? outputs_of(*good, inputs, request.repeats.value_or(1))
                                          : read_expected(request, stream, outputs);
  if (wanted.size() != outputs.size()) {
    throw InputError(
        "bad-input",
        fmt::format("{} has {} outputs, not {}", paths[0], wanted.size(), outputs.size()),
        "give a stream with the same inputs and outputs");
  }
  Diagnostics found;
  if (paths.size() == 1 && is_folder(paths[0])) {
    for (const std::string& lacking : outputs_from(paths[0], outputs.size())) {
      record_use(lacking, FileUse::kept);
      found.push_back(
          {Severity::error, "outputs-differ",
           fmt::format("{} is expected, but the model has only {} output(s)", lacking,
                       outputs.size()),
           "export the model with all its outputs, or take that file out of the folder"});
    }
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    const auto difference =
        difference_of(outputs[index], wanted[index], request.tolerance.value_or(0));
    if (!difference) continue;
    found.push_back({Severity::error, "outputs-differ",
                     fmt::format("output '{}' {}", stream.outputs[index].name, *difference),
                     good ? ""
                          : "if that is only rounding, give --tolerance; if you have a stream "
                            "that is right, give it to --expect"});
  }
  if (found.empty()) return {{Severity::note, "outputs-match", "the outputs are as expected"}};
  if (good) found.push_back(find_divergence(stream, *good, inputs));
  return found;
}

}  // namespace npusim
