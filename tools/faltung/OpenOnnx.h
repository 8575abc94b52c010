#pragma once

#include "ModelOptions.h"
#include "onnx/import/ModelFile.h"

namespace faltung::tool {

/// Null unless MODEL is ONNX.
std::unique_ptr<const onnx::ModelFile> openOnnx(const runtime::InputFile &file,
                                                const ModelOptions &options);

/// The files that hold the weights of MODEL, if it is ONNX.
std::vector<std::string> externalPathsOf(const runtime::InputFile &file,
                                         const ModelOptions &options);

/// The shapes that `--shape` and the given files settle.
onnx::InputShapes inputShapesOf(const onnx::ModelFile &model, const NamedShapes &named,
                                const tensor_files::GivenFiles &files);

/// For an output that takes the weights of an ONNX model as arguments: they go beside it, since no
/// other tool reads them from ONNX. `path` is what the user called `output`.
void saveWeightsBeside(const runtime::OutputFile &output, const std::string &path,
                       const runtime::Signature &signature, const tensor_files::Binding &binding,
                       const ModelOptions &options);

} // namespace faltung::tool
