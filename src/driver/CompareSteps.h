#pragma once

#include "driver/Compilation.h"

namespace faltung {

/// A step is derived from one length, but what a front end records may depend on the length. These
/// are two recordings of one model, with their entries selected and options that ask for a stream.
/// Throws an error of the kind Limit, at an op that differs, unless they give the same step. No
/// code is generated.
void requireSameStep(Compilation &first, Compilation &second);

} // namespace faltung
