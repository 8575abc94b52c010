// Compiling a model as one step of a stream. docs/streams.md is the manual.
#pragma once

#include "runtime/Options.h"
#include "runtime/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung {

extern const runtime::Option streamAxisOption, streamInputOption, streamSlabOption;
inline constexpr const runtime::Option *streamOptions[] = {&streamAxisOption, &streamInputOption,
                                                           &streamSlabOption};

/// Throws a UsageError if an option of streams is given without the axis.
bool asksForStream(const runtime::Options &options);

/// The argument and its axis that `options` ask to stream. Throws if `signature` has no such.
struct StreamRequest {
  StreamRequest(const runtime::Options &options, const runtime::Signature &signature);

  size_t argument;
  int64_t axis;
  int64_t leastSlab;
};

/// Turns a simplified entry into a step (graph/stream/Step.h), and `signature` into that step's.
mlir::LogicalResult deriveStep(mlir::func::FuncOp entry, const StreamRequest &request,
                               runtime::Signature &signature);

} // namespace faltung
