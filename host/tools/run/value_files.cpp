#include "host/tools/run/value_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/npy.h"
#include "host/samples/output_files.h"
#include "support/table.h"

namespace npusim {
namespace {

// Files are numbered, so that no name in a model decides a path.
std::string tensor_name(size_t index) { return fmt::format("tensor_{:04}.npy", index); }

void add_kept_tensors(FileSet& files, const std::string& folder, const Compiled& compiled,
                      const std::vector<Tensor>& outputs) {
  Table index{{"file", "node", "op", "name", "dtype", "shape", "scale", "zero_point"}};
  for (size_t kept = 0; kept < compiled.kept.size(); ++kept) {
    const size_t output = outputs.size() - compiled.kept.size() + kept;
    const Port& port = compiled.stream.outputs[output];
    const std::string file = tensor_name(kept);
    files.add(std::filesystem::path(folder) / file, serialize_npy(outputs[output]));
    index.rows.push_back(
        {file, std::to_string(compiled.kept[kept].last.index), compiled.kept[kept].last.op,
         port.name, std::string(name_of(port.type.dtype)), to_string(port.type.shape),
         fmt::format("{}", port.type.quant.scale), std::to_string(port.type.quant.zero_point)});
  }
  remove_stale(
      files, [&](size_t index) { return std::filesystem::path(folder) / tensor_name(index); },
      compiled.kept.size());
  files.add(std::filesystem::path(folder) / "tensors.csv", index.csv());
}

}  // namespace

void write_values(const RunRequest& request, Session& session, const Sample& inputs,
                  const std::vector<Tensor>& outputs) {
  std::optional<KeptResults> kept;
  if (!request.dump_folder.empty())
    kept = session.keep_results(inputs, request.repeats.value_or(1));
  for (const std::string& path : request.raw_outputs) refuse_to_replace_input(path);
  std::vector<std::string> feeds;
  for (size_t index = 0; index < outputs.size() && !request.output_folder.empty(); ++index) {
    std::ranges::copy_if(request.model.inputs.paths, std::back_inserter(feeds),
                         std::bind_front(would_replace, output_path(request.output_folder, index)));
  }
  FileSet files(feeds);
  add_raw_outputs(files, request.raw_outputs, outputs);
  if (!request.output_folder.empty()) add_outputs(files, request.output_folder, outputs);
  if (kept) add_kept_tensors(files, request.dump_folder, kept->compiled, kept->outputs);
  files.commit();
}

}  // namespace npusim
