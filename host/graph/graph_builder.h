#pragma once

#include "firmware/ops/rules.h"
#include "host/graph/builder.h"

namespace npusim {

using Values = std::vector<ValueId>;

// Something that the format allows and npusim does not do.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> what, Args&&... args) {
  throw Unsupported(fmt::format(what, std::forward<Args>(args)...) + " is not supported");
}

// A model too large to take. what() completes "cannot import FILE: ".
struct PastLimit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Appends operations to a graph, all with one origin.
class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, Origin origin, Rounding rounding, bool channels_first)
      : graph_(graph),
        origin_(std::move(origin)),
        rounding_(rounding),
        channels_first_(channels_first) {}
  virtual ~GraphBuilder() = default;

  // Adds an operation with one output. A result with no name is an intermediate one.
  virtual ValueId emit(Op op, std::vector<ValueId> inputs, Attributes attributes = {},
                       OutputSpec result = {});
  ValueId reshape(ValueId value, const Dims& shape, OutputSpec result = {});
  ValueId transpose(ValueId value, const Dims& order, OutputSpec result = {});
  // Python's slicing of every axis: indices count from the end if negative, and are clamped.
  ValueId slice(ValueId value, Dims begins, const Dims& ends, const Dims& steps,
                OutputSpec result = {});
  // Adds an operation with several outputs.
  virtual Values emit_several(Node node, const std::vector<OutputSpec>& results);
  ValueId gather(ValueId value, ValueId indices, int64_t axis);
  ValueId concat(std::vector<ValueId> values, int64_t axis);  // Of any number of them.
  ValueId part(ValueId value, int64_t axis, int64_t begin, int64_t end, int64_t step = 1);
  ValueId pad(ValueId value, int64_t axis, int64_t before, int64_t after, double fill = 0);
  ValueId compare(Op op, ValueId a, ValueId b);
  ValueId choose(ValueId condition, ValueId if_true, ValueId if_false);
  ValueId cast(ValueId value, DataType dtype);
  ValueId integers(const Dims& values, const Dims& shape, DataType dtype = DataType::int64);
  ValueId counting(int64_t count, int64_t axis, int rank);  // 0, 1, ... along one axis.
  ValueId repeated(ValueId value, const Dims& shape);       // Broadcasts it.
  ValueId reduce(Op op, ValueId value, const Dims& axes, bool keep_dims = true);
  ValueId scalar_like(ValueId other, double value) {
    return constant({value}, {type(other).dtype});
  }
  ValueId constant(Tensor tensor);
  ValueId constant(const Reals& values, const TensorType& type);

  // By value: adding to the graph moves its values.
  TensorType type(ValueId value) const { return graph_.type(value); }
  Dims shape(ValueId value) const { return graph_.type(value).shape; }
  int rank(ValueId value) const { return graph_.type(value).rank(); }
  bool is_constant(ValueId value) const { return graph_.is_constant(value); }

 protected:
  Graph& graph_;
  Origin origin_;
  Rounding rounding_;
  bool channels_first_;
};

// Counts a negative axis from the end. These throw InvalidOperation.
int64_t normalized_axis(int64_t axis, int rank);
Dims normalized_axes(Dims axes, int rank);                // Sorted and distinct.
Dims with_inferred_extent(Dims shape, int64_t elements);  // Replaces a -1.
Dims axis_range(int64_t first, int64_t end);
Dims squeezed(const Dims& shape, const Dims& axes);  // No axes means all of extent 1.
Dims unsqueezed(Dims shape, const Dims& axes);
TensorType within_limits(TensorType type, const std::string& name);

// The padding in all that gives ceil(extent / stride) outputs.
int64_t same_padding(int64_t extent, int64_t kernel, int64_t stride, int64_t dilation);

}  // namespace npusim
