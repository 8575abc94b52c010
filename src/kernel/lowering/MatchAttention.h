#pragma once

#include "kernel/Policy.h"
#include "stablehlo/ops/ContractionOps.h"

namespace faltung::kernel {

/// A product whose one factor is the softmax of another's scores, in f32:
///
///     %s = dot(%q, %k)
///     %x = any elementwise ops of %s and other tensors, such as a scale and a mask
///     %y = dot(softmax(%x), %v)
///
/// Any reshapes, transposes and broadcasts may stand between these, and nothing else reads them.
struct Attention {
  /// The dimensions of all indices below.
  enum Dimension : uint8_t { Group, Query, Key, Feature };

  /// One element of a StableHLO tensor.
  struct Element {
    mlir::Value tensor;
    llvm::SmallVector<mlir::AffineExpr> indices;

    bool operator==(const Element &) const = default;
  };

  /// A node of the formula of a score: the first product, an elementwise op of `operands`, or, with
  /// neither, a tensor to read.
  struct Term {
    Element element;
    bool isProduct = false;
    std::vector<Term> operands;
  };

  int64_t groups = 1, queries = 1, keys = 1, features = 1, valueFeatures = 1;
  Element query, key, value;
  Term score;
  /// Whether a query that sees no key gives zeros, and not NaN.
  bool zeroesMaskedRows = false;
  /// Whether the last product's result has its features before its queries.
  bool isTransposed = false;
};

/// The attention that ends in this product, if there is one that the policy takes in one pass.
std::optional<Attention> matchAttention(stablehlo::DotGeneralOp last,
                                        const Policy::Lowering &policy);

/// Computes every other attention in slabs of queries (graph/SlabAttention.h).
mlir::LogicalResult slabOtherAttention(mlir::ModuleOp module, const Policy &policy);

} // namespace faltung::kernel
