// Writes StableHLO as ONNX. docs/npu.md says what that means for users.
#pragma once

#include "runtime/Program.h"
#include "runtime/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <functional>
#include <span>

namespace faltung::onnx {

inline constexpr int64_t oldestWrittenOpset = 13, defaultOpset = 17, newestWrittenOpset = 22;

struct ExportOptions {
  int64_t opset = defaultOpset;
  /// The limit that the entry keeps to, if any. Its batch then holds frames, which move only in
  /// ways that an NPU has.
  std::optional<int64_t> maxRank;
  /// Whether to do without MaxPool, for which ONNX does not say what becomes of a NaN.
  bool isStrict = false;
  /// What the model calls its file of weights.
  std::string weightsName;
  /// Weights go in that file if the model would otherwise have more bytes. Protobuf sets the
  /// default.
  int64_t maxBytes = std::numeric_limits<int32_t>::max() - (1 << 20);
  /// Runs a module, which is given as text.
  std::function<std::vector<runtime::Tensor>(const std::string &, std::span<const runtime::Tensor>)>
      evaluate;
};

/// What depends only on weights is computed while it is written, a part at a time.
struct Exported {
  using Writer = std::function<void(const std::function<void(std::string_view)> &)>;

  Writer model;
  /// Null unless the weights are external.
  Writer weights;
  /// A line for the user.
  std::string summary;
};

/// Needs `graph::limitRank` to have run, convolutions of the profile `onnx`, and gathers and
/// scatters in the forms of graph/Lookups.h.
///
/// An argument without a value becomes an input. Reports all that ONNX lacks, at once. The entry is
/// used up.
mlir::FailureOr<Exported> exportModel(mlir::func::FuncOp entry, const runtime::Signature &signature,
                                      const runtime::ArgumentValues &values,
                                      const ExportOptions &options);

} // namespace faltung::onnx
