#pragma once

#include "conv/ApplyRewrites.h"
#include "conv/Profile.h"

namespace faltung::conv {

/// Rewrites the convolutions and poolings that `profile` does not accept, and tells what it did.
/// Other ops stay as they are. The transposes that this leaves between layers are for
/// `graph::cancelTransposes` to remove.
mlir::FailureOr<Records> legalize(mlir::ModuleOp module, const Profile &profile);

} // namespace faltung::conv
