#pragma once

#include "runtime/Sizes.h"

namespace faltung {

/// What `faltung inspect` prints: the signature, and the layers, FLOPs, streaming and memory of the
/// code that this CPU would run, or else of the first variant.
std::string describeArtifact(const runtime::Artifact &artifact, int threads);

/// What `--explain` adds. Layers with the same reasons are named together.
std::string describeReasons(const runtime::CodeVariant &variant);

/// What stands before that for the first of several sizes, and nothing if there is one.
std::string describeSizes(std::span<const runtime::Size> sizes, int threads);

/// The variant that a report is about.
const runtime::CodeVariant &reportedVariant(const runtime::Program &program);

/// Of one call, by the direct method, over all steps. A loop of the model's own counts once.
double flopsOf(const runtime::CodeVariant &variant);

/// Such as "8.18 GFLOP".
std::string describeFlops(double flops);

/// What stands before the name of a layer that runs this often: "28 x ", or nothing for once.
std::string describeRepeats(int64_t dispatches);

} // namespace faltung
