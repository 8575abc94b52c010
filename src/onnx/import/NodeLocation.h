#pragma once

#include "mlir/IR/Location.h"

namespace faltung::onnx::proto {
class Node;
} // namespace faltung::onnx::proto

namespace faltung::onnx::reading {

/// The line of the user's Python that PyTorch's exporter has noted for a node.
std::optional<mlir::Location> sourceLineOf(const proto::Node &node, mlir::MLIRContext &context);

/// That line, with the node's module or else its name, for support/Locations.h.
mlir::Location locationOf(const proto::Node &node, mlir::MLIRContext &context);

} // namespace faltung::onnx::reading
