#include "host/language/conversation.h"

#include <algorithm>
#include <cmath>

namespace npusim {

Conversation::Conversation(const Architecture& model, const Checkpoint& weights, int64_t context,
                           float mask_depth)
    : model_(model), weights_(weights), context_(context), mask_depth_(mask_depth) {
  for (const size_t span : model.layers) {
    const int64_t places = cache_places(model.spans[span], context);
    cache_.push_back(
        Tensor::allocate({DataType::fp32, {model.cache_heads, model.head_depth, places}}));
    cache_.push_back(
        Tensor::allocate({DataType::fp32, {model.cache_heads, places, model.head_depth}}));
  }
}

// A chunk that is not full is padded at its start, so that its last row is always a token.
void Conversation::feed(std::span<const int64_t> tokens, int64_t at_once, const Step& step) {
  text_.insert(text_.end(), tokens.begin(), tokens.end());
  const Rotation& rotation = model_.spans[0].rotation;
  if (model_.rereads && length_ <= rotation.trained_tokens &&
      std::ssize(text_) > rotation.trained_tokens)
    length_ = 0;
  while (length_ < std::ssize(text_)) {
    const int64_t count = std::min(std::ssize(text_) - length_, at_once);
    remember(step(inputs_for(std::span(text_).subspan(length_, count), at_once)), at_once,
             at_once - count);
  }
}

std::vector<Tensor> Conversation::inputs_for(std::span<const int64_t> tokens,
                                             int64_t at_once) const {
  const int64_t padding = at_once - std::ssize(tokens), width = model_.width,
                depth = model_.head_depth;
  // Padding repeats the first token, and so has values of the usual size.
  const auto index_of = [&](int64_t row) { return std::max<int64_t>(row - padding, 0); };
  std::vector<Tensor> inputs = {Tensor::allocate({DataType::fp32, {at_once, width}})};
  for (int64_t row = 0; row < at_once; ++row) {
    const Tensor embedding =
        weights_.rows(kEmbeddingName, {model_.vocabulary, width}, tokens[index_of(row)], 1);
    Tensor place = inputs[0];
    place.slice(0, row, 1);
    copy_elements(embedding, place);
    for (float& value : std::span(place.as<float>(), width))
      value *= static_cast<float>(model_.embedding_gain);
  }
  for (const AttentionSpan& span : model_.spans) {
    const TensorType table{DataType::fp32, {at_once, 1, depth}};
    const Tensor cosines = Tensor::allocate(table), sines = Tensor::allocate(table);
    const Reals frequencies = span.rotation.frequencies_for(std::ssize(text_));
    const double gain = span.rotation.gain;
    const int64_t pairs = std::ssize(frequencies);
    for (int64_t at = 0; at < at_once * depth; ++at) {
      const int64_t channel = at % depth;
      const bool turns = channel < 2 * pairs;
      const double angle =
          turns ? static_cast<double>(length_ + index_of(at / depth)) * frequencies[channel % pairs]
                : 0;
      cosines.as<float>()[at] = static_cast<float>(turns ? gain * std::cos(angle) : 1);
      sines.as<float>()[at] = static_cast<float>(gain * std::sin(channel < pairs ? -angle : angle));
    }
    inputs.insert(inputs.end(), {cosines, sines, mask(span, at_once, padding)});
  }
  inputs.insert(inputs.end(), cache_.begin(), cache_.end());
  return inputs;
}

Tensor Conversation::mask(const AttentionSpan& span, int64_t at_once, int64_t padding) const {
  const int64_t places = cache_places(span, context_);
  Tensor mask = Tensor::allocate({DataType::fp32, {at_once, places + at_once}});
  float* entry = mask.as<float>();
  for (int64_t row = 0; row < at_once; ++row) {
    const int64_t query = length_ + std::max<int64_t>(row - padding, 0);
    for (int64_t column = 0; column < places + at_once; ++column) {
      const bool filled = column < places ? column < length_ : column >= places + padding;
      const int64_t key = column < places ? column + (length_ - 1 - column) / places * places
                                          : length_ + column - places - padding;
      const bool seen = filled && key <= query && (span.window == 0 || query - key < span.window);
      *entry++ = seen ? 0 : -mask_depth_;
    }
  }
  return mask;
}

void Conversation::remember(const std::vector<Tensor>& outputs, int64_t at_once, int64_t padding) {
  for (int64_t row = padding; row < at_once; ++row, ++length_) {
    for (size_t i = 0; i < cache_.size(); ++i) {
      const int axis = i % 2 == 0 ? 2 : 1;
      Tensor from = outputs[i], to = cache_[i];
      from.slice(axis, row, 1);
      to.slice(axis, length_ % to.shape[axis], 1);
      copy_elements(from, to);
    }
  }
  logits_.clear();
  for (const Tensor& part : std::span(outputs).subspan(cache_.size())) {
    const Tensor dense = to_dense(part);
    logits_.insert(logits_.end(), dense.as<float>(), dense.as<float>() + dense.elements());
  }
}

}  // namespace npusim
