#pragma once

#include "driver/Compilation.h"

namespace faltung {

/// A step is derived from one length, but what a front end records may depend on the length. These
/// are two recordings of one model, with their entries selected and options that ask for a stream.
/// Throws an error of the kind Limit, at an op that differs, unless they give the same step. No
/// code is generated.
///
/// An input that is shorter than the example's may not show how the model treats the axis. So that
/// recording only has to compute at the same places of the user's code.
void requireSameStep(Compilation &example, Compilation &other);

} // namespace faltung
