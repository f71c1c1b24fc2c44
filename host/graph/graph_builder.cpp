#include "host/graph/graph_builder.h"

#include <algorithm>

#include "models/datapath/datapath.h"
#include "support/arithmetic.h"

namespace npusim {

ValueId GraphBuilder::emit(Op op, std::vector<ValueId> inputs, Attributes attributes,
                           OutputSpec result) {
  while (!inputs.empty() && inputs.back() == kAbsent) inputs.pop_back();
  if (result.name.empty()) result.name = fmt::format("{}/{}", origin_.name, name_of(op));
  Node node{{op, std::move(attributes), rounding_},
            std::move(inputs),
            {},
            channels_first_ && is_spatial(op),
            {origin_}};
  return emit_several(std::move(node), {std::move(result)})[0];
}

Values GraphBuilder::emit_several(Node node, const std::vector<OutputSpec>& results) {
  node.origins = {origin_};
  return add_node(graph_, std::move(node), results);
}

ValueId GraphBuilder::gather(ValueId value, ValueId indices, int64_t axis) {
  return emit(Op::gather, {value, indices},
              Attributes().set_int("axis", normalized_axis(axis, rank(value))));
}

ValueId GraphBuilder::concat(std::vector<ValueId> values, int64_t axis) {
  constexpr ptrdiff_t kMostAtOnce = 1024;
  if (values.empty()) unsupported("joining no tensors");
  const Attributes settings = Attributes().set_int("axis", normalized_axis(axis, rank(values[0])));
  while (std::ssize(values) > kMostAtOnce) {
    const ValueId tail = emit(Op::concat, {values.end() - kMostAtOnce, values.end()}, settings);
    values.resize(values.size() - kMostAtOnce);
    values.push_back(tail);
  }
  return emit(Op::concat, values, settings);
}

ValueId GraphBuilder::part(ValueId value, int64_t axis, int64_t begin, int64_t end, int64_t step) {
  Dims ends = shape(value), begins(ends.size(), 0), steps(ends.size(), 1);
  axis = normalized_axis(axis, rank(value));
  begins[axis] = begin;
  ends[axis] = end;
  steps[axis] = step;
  return slice(value, begins, ends, steps);
}

ValueId GraphBuilder::pad(ValueId value, int64_t axis, int64_t before, int64_t after, double fill) {
  if (before == 0 && after == 0) return value;
  Dims heads(rank(value)), tails(rank(value));
  heads[normalized_axis(axis, rank(value))] = before;
  tails[normalized_axis(axis, rank(value))] = after;
  return emit(Op::pad, {value},
              Attributes().set("before", heads).set("after", tails).set_real("value", fill));
}

ValueId GraphBuilder::compare(Op op, ValueId a, ValueId b) {
  return emit(op, {a, b}, {}, {"", DataType::boolean});
}

ValueId GraphBuilder::choose(ValueId condition, ValueId if_true, ValueId if_false) {
  return emit(Op::where, {condition, if_true, if_false}, {},
              {"", type(if_true).dtype, type(if_true).quant});
}

ValueId GraphBuilder::cast(ValueId value, DataType dtype) {
  if (type(value).dtype == dtype) return value;
  return emit(is_float(dtype) && is_float(type(value).dtype) ? Op::convert : Op::cast, {value}, {},
              {"", dtype});
}

ValueId GraphBuilder::integers(const Dims& values, const Dims& shape, DataType dtype) {
  const Tensor numbers = Tensor::allocate(within_limits({DataType::int64, shape}, origin_.name));
  std::ranges::copy(values, numbers.as<int64_t>());
  return cast(constant(numbers), dtype);
}

ValueId GraphBuilder::counting(int64_t count, int64_t axis, int rank) {
  Dims extents(rank, 1);
  extents[normalized_axis(axis, rank)] = count;
  constexpr int64_t kMaxCount = 1 << 24;
  if (count < 0 || count > kMaxCount) invalid("cannot make a list of {} numbers", count);
  return integers(axis_range(0, count), extents);
}

ValueId GraphBuilder::repeated(ValueId value, const Dims& shape) {
  const std::vector<TensorType> both = {type(value),
                                        within_limits({DataType::int8, shape}, origin_.name)};
  Dims repeats = infer_shapes({Op::add}, both)[0];
  Dims padded = both[0].shape;
  padded.insert(padded.begin(), repeats.size() - padded.size(), 1);
  for (size_t i = 0; i < padded.size(); ++i) {
    if (padded[i] != 1) repeats[i] = 1;
  }
  if (product(repeats) == 1) return reshape(value, padded, {graph_.values[value].name});
  return emit(Op::tile, {reshape(value, padded)}, Attributes().set("repeats", repeats));
}

ValueId GraphBuilder::reduce(Op op, ValueId value, const Dims& axes, bool keep_dims) {
  return emit(op, {value}, Attributes().set("axes", axes).set_int("keep_dims", keep_dims ? 1 : 0));
}

ValueId GraphBuilder::reshape(ValueId value, const Dims& shape, OutputSpec result) {
  if (result.name.empty() && shape == this->shape(value)) return value;
  return emit(Op::reshape, {value}, Attributes().set("shape", shape), std::move(result));
}

ValueId GraphBuilder::transpose(ValueId value, const Dims& order, OutputSpec result) {
  return emit(Op::transpose, {value}, Attributes().set("order", order), std::move(result));
}

ValueId GraphBuilder::slice(ValueId value, Dims begins, const Dims& ends, const Dims& steps,
                            OutputSpec result) {
  if (const std::optional<Extent>& open = graph_.values[value].extent) {
    if (begins[open->axis] != 0 || ends[open->axis] < 0 || steps[open->axis] != 1)
      unsupported("any but the first part of an axis whose size depends on the data");
  }
  Dims sizes = shape(value);
  Dims bounded_steps;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t extent = sizes[axis];
    const int64_t step = std::clamp(steps[axis], -kMaxTensorBytes, kMaxTensorBytes);
    if (step == 0) invalid("a step is 0");
    const int64_t shift = step < 0 ? 1 : 0;
    const auto place = [&](int64_t at) {
      return std::clamp(at < 0 ? at + extent : at, -shift, extent - shift);
    };
    const int64_t begin = place(begins[axis]);
    const int64_t length = step < 0 ? begin - place(ends[axis]) : place(ends[axis]) - begin;
    sizes[axis] = ceil_div(std::max<int64_t>(length, 0), std::abs(step));
    begins[axis] = std::max<int64_t>(begin, 0);
    bounded_steps.push_back(step);
  }
  return emit(Op::slice, {value},
              Attributes().set("begins", begins).set("steps", bounded_steps).set("sizes", sizes),
              std::move(result));
}

ValueId GraphBuilder::constant(Tensor tensor) {
  return graph_.add_constant(origin_.name + "/constant", std::move(tensor));
}

ValueId GraphBuilder::constant(const Reals& values, const TensorType& type) {
  if (std::ssize(values) != type.elements()) invalid("a constant has the wrong size");
  const Tensor tensor = Tensor::allocate({DataType::fp64, type.shape});
  std::ranges::copy(values, tensor.as<double>());
  return constant(converted(tensor, type.dtype, type.quant));
}

}  // namespace npusim
