#pragma once

// What a graph needs after its nodes were replaced.

#include "host/tools/optimize/protos.h"

namespace npusim::optimize {

// The tensors whose names must stay: the outputs, and what bodies read.
std::set<std::string> escaping_names(const onnx::GraphProto& graph);

// Leaves unread, where it can, the Identity nodes that write `aliases`.
void bypass_aliases(onnx::GraphProto& graph, const std::set<std::string>& aliases);
void drop_unused(onnx::GraphProto& graph);
// Before IR version 4, every initialiser had to be an input too.
void allow_plain_initializers(onnx::ModelProto& model);

}  // namespace npusim::optimize
