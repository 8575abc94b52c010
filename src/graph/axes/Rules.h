// The table behind Passage.h, and what its rules are written with. An op without a rule needs the
// whole of its operands. A new rule gets a case in tests/python/graph/axis_cases.py.
#pragma once

#include "graph/axes/Passage.h"

#include "llvm/ADT/StringMap.h"

#include <functional>

namespace faltung::graph {

/// What `Passage::build` is asked for.
struct Piece {
  using Results = llvm::SmallVector<mlir::Value>;

  stablehlo::TensorBuilder &b;
  const Passage &passage;
  Range range;
  llvm::SmallVector<mlir::Value> operands;

  int64_t dimension() const { return passage.axis.dimension; }
  stablehlo::Shape shape() const;
  /// How the piece slides over its first operand.
  stablehlo::WindowAxis window() const;

  /// The op as it is, but on the piece's operands and with its shape.
  mlir::Operation *clone() const;
};

struct Rule {
  std::function<Passages(mlir::Operation *, Axis)> find;
  std::function<Piece::Results(const Piece &)> build;
};

struct Rules {
  /// Without `build`, a piece is a clone.
  template <typename Op>
  void add(Passages (*find)(Op, Axis), Piece::Results (*build)(Op, const Piece &) = nullptr) {
    byName[Op::getOperationName()] = {
        [find](mlir::Operation *op, Axis axis) { return find(llvm::cast<Op>(op), axis); },
        [build](const Piece &piece) {
          return build ? build(llvm::cast<Op>(piece.passage.op), piece)
                       : Piece::Results(piece.clone()->getResults());
        }};
  }

  llvm::StringMap<Rule> byName;
};

void addSourceRules(Rules &rules);
void addShapeRules(Rules &rules);
void addSlicingRules(Rules &rules);
void addIndexingRules(Rules &rules);
void addReductionRules(Rules &rules);
void addContractionRules(Rules &rules);

/// Null if there is none. All elementwise ops share one.
const Rule *findRule(mlir::OperationName op);

/// Stands for the dimension of an operand that is needed whole.
inline constexpr std::nullopt_t whole = std::nullopt;

/// A passage from one dimension of each operand, by one window. The default is one to one.
Passage alongEach(mlir::Operation *op, Axis axis, llvm::ArrayRef<std::optional<int64_t>> dimensions,
                  const stablehlo::WindowAxis &window = {});

/// The same from one dimension of all operands, apart from scalars.
Passage along(mlir::Operation *op, Axis axis, int64_t dimension,
              const stablehlo::WindowAxis &window = {});

std::optional<int64_t> indexOf(llvm::ArrayRef<int64_t> dimensions, int64_t dimension);

/// The axes of `to` that cut its elements as `axis` cuts those of `from`, the longest first.
llvm::SmallVector<Axis> findReshapedAxes(mlir::Value from, Axis axis, mlir::Value to);

} // namespace faltung::graph
