#pragma once

#include "onnx/export/Export.h"
#include "onnx/export/Graph.h"

namespace faltung::onnx::writing {

/// Names what has no name yet, and lays the files out. Names of inputs and outputs that are taken
/// get a number.
Exported encode(Graph &graph, const runtime::Signature &signature,
                const runtime::ArgumentValues &arguments, const ExportOptions &options);

} // namespace faltung::onnx::writing
