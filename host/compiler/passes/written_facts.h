#pragma once

#include <string>

#include "host/graph/graph.h"

namespace npusim {

// A node of the file, with the operator that does its work.
struct FileNode {
  int index = 0;  // Its place in the file.
  const WrittenNode* written = nullptr;
  const Node* main = nullptr;
};

// Whether it was fused from a run of the file's nodes, such as a GELU around Erf.
bool stands_for_a_run(const Node& node);

// What the limits on a file's own operators test.
class WrittenFacts {
 public:
  explicit WrittenFacts(const Graph& graph);

  // In the file's order. Those inside a fused run are left out.
  std::vector<FileNode> nodes() const;

  // "attribute.NAME" is an ONNX attribute, or "absent". A name that is no fact about the file's
  // node is one about its main operator: see node_facts.h.
  std::string fact(const FileNode& node, std::string_view name) const;
  static std::vector<std::string> names();  // Of all but those attributes.

 private:
  const Graph& graph_;
  std::string_view quantization_form_;
  std::vector<bool> merges_patches_;  // By node.
};

}  // namespace npusim
