#pragma once

#include "mlir/IR/Location.h"

namespace faltung::onnx::proto {
class Node;
} // namespace faltung::onnx::proto

namespace faltung::onnx::reading {

/// What is wrong with a model's nodes, gathered so that the user sees all of it at once.
class Faults {
public:
  /// Errors about nodes that do not name their source are at `file`.
  explicit Faults(mlir::Location file) : file(file) {}

  void add(const std::string &message) { entries.push_back({nullptr, message}); }
  void add(const proto::Node &node, const std::string &message);
  void addUnsupported(const proto::Node &node) { entries.push_back({&node, ""}); }

  size_t size() const { return entries.size(); }
  /// Forgets the later ones.
  void truncate(size_t count) { entries.resize(count); }

  /// Nodes with the same fault share a line. Fails if there is any.
  mlir::LogicalResult emit() const;

private:
  struct Entry {
    const proto::Node *node;
    std::string message;
  };

  mlir::Location file;
  std::vector<Entry> entries;
};

} // namespace faltung::onnx::reading
