#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "firmware/ops/operation.h"
#include "support/diagnostic.h"

namespace npusim {

using ValueId = int;
constexpr ValueId kAbsent = -1;  // An optional input that is left out.

using Sample = std::vector<Tensor>;  // One tensor per input of the model.

// An axis of which only the first `count` places hold values. Its static extent is an upper bound.
struct Extent {
  int64_t axis = 0;
  ValueId count = kAbsent;  // One int64.
};

// A tensor of the model, with a static shape in the model's own axis order.
struct Value {
  std::string name;
  TensorType type;
  // May be any view: a transposed or repeated constant costs no memory until a stream stores it.
  std::optional<Tensor> constant;
  std::optional<Extent> extent;
  ValueId bounds =
      kAbsent;  // For a list of extents that has a count in it: see import/extents.cpp.
};

// A node before it is lowered, which is how the vendors' compilers judge it.
struct WrittenNode {
  struct Operand {
    TensorType type;  // Its dtype is `none` if the operand is left out.
    bool constant = false;
  };
  std::string op;
  Attributes attributes;  // ONNX's, under their own names. TFLite's options are not among them.
  std::vector<Operand> inputs, outputs;
};

// A node of the model file.
struct Origin {
  std::string name;                            // Its first output's, if it has none.
  std::string op;                              // As the file's format spells it: "Conv", "CONV_2D".
  int index = 0;                               // Its place in the file.
  std::shared_ptr<const WrittenNode> written;  // Null in a graph that came from no file.
  int subgraph = 0;                            // Of a compiled network.
};

struct Node : Operation {
  std::vector<ValueId> inputs, outputs;
  // For a spatial operator: its data, weights and output are [N, C, H, W] and [O, C, KH, KW].
  bool channels_first = false;
  // The file's nodes that this computes, the main one first. Where one of them was lowered to
  // several nodes, each of those lists it.
  std::vector<Origin> origins;
};

// A value that one inference leaves for the next, such as an LSTM's cell.
struct State {
  ValueId current = kAbsent, next = kAbsent;
  Tensor initial;
};

enum class ModelFormat : uint8_t { none, onnx, tflite };

class ConstantMemo;
class Hardware;
struct SocConfig;
struct Wiring;

// The time that a board gave for one layer of a compiled network.
struct MeasuredLayer {
  std::string name;  // As the reports have it.
  double microseconds = 0;
};

// Marks a graph whose nodes are the layers that a vendor's compiler made. It has no weights.
struct CompiledNetwork {
  struct ArmNode {
    std::string name, op, reason;  // The reason is in the vendor's words.
  };
  const Hardware* family = nullptr;
  std::vector<ArmNode> on_arm;  // Their shapes are unknown, so they take no time.
  std::optional<double> vendor_estimate_ms;
  bool selects_boxes = false;  // As in CompileOptions.
  // What to say of timing it on an SoC. An error means that the board's software would refuse it.
  std::function<Diagnostics(const SocConfig&)> check;
  // Reads the layers' times from a board's log. Throws InputError.
  std::function<std::vector<MeasuredLayer>(const std::string& path, const SocConfig&)> read_times;
};

struct ModelFile {
  ModelFormat format = ModelFormat::none;
  int64_t opset = 0, ir_version = 0;     // ONNX's.
  Diagnostics notes;                     // What the importer has to say of it.
  std::shared_ptr<const Wiring> wiring;  // Null in a graph that came from no file.
  std::optional<CompiledNetwork> compiled;
  std::shared_ptr<ConstantMemo> memo;  // Null unless the file is to be compiled again.
};

struct Graph {
  std::string name;
  std::vector<Value> values;
  std::vector<Node> nodes;  // Each comes after the nodes that it reads from.
  std::vector<ValueId> inputs, outputs;
  std::vector<State> states;
  ModelFile file;

  ValueId add_value(std::string name, TensorType type);
  ValueId add_constant(std::string name, Tensor tensor);
  const TensorType& type(ValueId value) const { return values[value].type; }
  bool is_constant(ValueId value) const {
    return value != kAbsent && values[value].constant.has_value();
  }

  // Drops the nodes that no output or state depends on, and the constants that nothing reads.
  void remove_dead_nodes();
};

// Who writes and who reads each value, as indices into Graph::nodes.
struct Uses {
  explicit Uses(const Graph& graph);
  std::vector<int> producer;                // -1 for inputs, states and constants.
  std::vector<std::vector<int>> consumers;  // Once per use.
  std::vector<bool> escapes;                // It is an output or a next state.
};

}  // namespace npusim
