#pragma once

#include "runtime/Artifact.h"

namespace faltung {

/// What `faltung inspect` prints: the signature, and the layers, FLOPs and memory of the code that
/// this CPU would run, or else of the first variant.
std::string describeArtifact(const runtime::Artifact &artifact, int threads);

/// The variant that a report is about.
const runtime::CodeVariant &reportedVariant(const runtime::Program &program);

/// Of one call, by the direct method, counting each layer once.
double flopsOf(const runtime::CodeVariant &variant);

/// Such as "8.18 GFLOP".
std::string describeFlops(double flops);

} // namespace faltung
