#pragma once

#include "targets/Target.h"

namespace faltung::onnx {

/// Writes the model for another compiler, with the convolutions of a profile (docs/npu.md).
extern const Target target;

extern const runtime::Option profileOption, opsetOption, externalWeightsOption;

} // namespace faltung::onnx
