#pragma once

#include "onnx/import/ExternalFiles.h"
#include "runtime/Tensor.h"

namespace faltung::onnx {
namespace proto {
class Tensor;
} // namespace proto

/// Takes the data out of `tensor`. Gives nothing for an element type that the importer lacks.
/// Throws if the data is not as large as the shape says, before anything is allocated.
std::optional<runtime::Tensor> decodeTensor(proto::Tensor &tensor, ExternalFiles &files);

} // namespace faltung::onnx
