// How tensors cross between Python and the runtime.
#pragma once

#include "runtime/Program.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace faltung::python {

using Array = nanobind::ndarray<nanobind::ro, nanobind::c_contig, nanobind::device::cpu>;

/// Throws unless `object` is the argument at `position`. A streamed one may have any length.
Array importArray(nanobind::handle object, const runtime::Signature &signature, size_t position);

/// An object with `__dlpack__` for memory that `owner` keeps alive. NumPy has no bfloat16 of its
/// own, so it gets the bits.
nanobind::ndarray<nanobind::array_api> exportArray(void *data, const runtime::TensorType &type,
                                                   nanobind::handle owner, bool forNumpy);

} // namespace faltung::python
