#pragma once

#include "targets/ttnn/conversion/Builder.h"
#include "targets/ttnn/ir/CoreMemory.h"

namespace faltung::ttnn {

/// A 2D or 3D convolution or a 2D pooling, in a form that the library has.
struct WindowCall {
  enum Kind : uint8_t { Convolution, Maximum, Sum };

  Kind kind = Convolution;
  /// Channels last, as the result is.
  mlir::Value x;
  /// [O, I / groups, ...], for a convolution.
  mlir::Value filter;
  stablehlo::Window window;
  int64_t groups = 1;
  /// The result's.
  mlir::Type element;

  Sliding sliding() const;
};

/// Whether one call can do it on each of the chips.
bool fitsOneCall(const Sliding &sliding, const Chips &chips);

/// That call, with its plan (WindowCalls.cpp).
mlir::Value emitOneCall(Builder &b, const WindowCall &call, const Chips &chips);

/// As many calls as it takes, on parts of the batch, the channels, the image or the window
/// (SplitWindows.cpp).
mlir::Value emitWindow(Builder &b, const WindowCall &call, const Chips &chips);

} // namespace faltung::ttnn
