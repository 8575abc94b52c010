// Single elements of any type, as numbers that can hold them all.
#pragma once

#include "runtime/Tensor.h"

namespace faltung::tensor_files {

/// A long double holds every 64-bit integer and every double exactly, on x86-64 and on AArch64.
using Scalar = long double;

/// The type of each half of a complex number; any other type as it is.
runtime::ElementType scalarTypeOf(runtime::ElementType type);

/// A complex element counts as two scalars.
int64_t scalarCountOf(const runtime::TensorType &type);

Scalar loadScalar(const runtime::Tensor &tensor, int64_t index);
/// The same for a loop over all scalars, in which a mapped tensor does not stay in memory.
Scalar loadScalarInTurn(const runtime::Tensor &tensor, int64_t index);

/// Floats are rounded. For an integer type the value must be in range.
void storeScalar(runtime::Tensor &tensor, int64_t index, Scalar value);

} // namespace faltung::tensor_files
