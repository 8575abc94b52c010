#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

Tensor einsum(Node &node);

} // namespace faltung::onnx::reading
