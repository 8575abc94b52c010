// The memory that a compilation may plan for, and what the user is told about it.
#pragma once

#include "graph/stream/Stream.h"
#include "runtime/Options.h"
#include "targets/Footprint.h"

namespace faltung {

struct MemoryLimit {
  int64_t bytes = 0;
  /// Otherwise it is what this machine has left.
  bool isGiven = false;

  /// The limit of `options`, or else that of this machine.
  static MemoryLimit of(const runtime::Options &options);
  /// For a machine of which this process holds some already, such as a framework's own weights.
  /// It moves in coarse steps, since it goes into the key of the compile cache.
  static MemoryLimit ofMachine(int64_t machineBytes, int64_t heldBytes);

  /// What a model that must be streamed anyway should stay within, if it can at no great cost.
  /// Other processes have no say in a machine's limit, and this leaves them room.
  int64_t comfortableBytes() const { return isGiven ? bytes : bytes / 4 * 3; }
};

/// Why no plan fits a limit.
struct Shortfall {
  /// The smallest limit that works.
  int64_t neededBytes = 0;
  /// Of the plan that needs no more than that.
  Footprint footprint;
  std::string tightestOp;
  mlir::LocationAttr tightestPlace;
};

/// Lines for the user, of which the first has no severity.
std::string describeShortfall(const Shortfall &shortfall, const MemoryLimit &limit);

} // namespace faltung
