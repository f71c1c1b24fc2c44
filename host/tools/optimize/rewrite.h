#pragma once

#include <map>
#include <set>

#include "host/tools/optimize/onnx_file.h"
#include "soc_configs/loader/toolchain.h"

namespace onnx {
class NodeProto;
}

namespace npusim::optimize {

class Editor;

// What a rewrite must improve to be kept.
enum class Aim : uint8_t { latency, values, loading };

struct Rewrite {
  // Builds the node's replacement and returns true, or returns false if the precondition fails.
  using Apply = bool (*)(Editor&, const onnx::NodeProto&);
  enum class Where : uint8_t { on_arm, anywhere };

  std::string_view name, summary;
  Apply apply;
  Where where = Where::on_arm;
  Aim aim = Aim::latency;
  bool exact = true;               // It is right for every input, whatever the samples are.
  bool needs_loud_inputs = false;  // Its gain shows only on large values.
};

// Where two would take a node, the earlier one does.
const std::vector<Rewrite>& all_rewrites();

// What rewrites know besides the model.
struct Circumstances {
  bool integers = false;  // The accelerator will compute in them.
  std::optional<OnnxLimit> newest_onnx;
  // Seen on the samples. They may forbid an exact rewrite, but never justify one.
  double largest_score = 0;  // In magnitude, of what enters a softmax unmasked.
  bool softmax_gave_nan = false;
};

// A value that is this far from 0 before a softmax is taken for a mask.
constexpr double kLeastMask = 5000;

using NodeCounts = std::map<const Rewrite*, int64_t>;

struct Rewritten {
  OnnxFile file;
  NodeCounts nodes;
  bool needs_shapes = false;  // It is right only at the input shapes that it was made for.
};

// Offers each node once to `rewrites`. `whole` is the file's whole_graph(), and `on_arm` names the
// nodes that fall back. Gives nothing if no node was taken.
std::optional<Rewritten> apply_rewrites(const OnnxFile& file, const Graph& whole,
                                        const std::vector<const Rewrite*>& rewrites,
                                        const std::set<std::string>& on_arm,
                                        const Circumstances& circumstances);

// Applies the rewrite whose aim is loading, and declares the older versions. Gives nothing if they
// are old enough. Throws runtime_error, naming what the older ones cannot express.
std::optional<Rewritten> lower_versions(const OnnxFile& file, const Graph& whole,
                                        const Circumstances& circumstances);

}  // namespace npusim::optimize
