// How a range of a stage's results, along one axis, comes from ranges of what is stored.
//
// A slab has the same shape wherever it lies, so every tensor is taken to go on for ever both ways.
// Rows beyond its ends hold anything, and whatever pads a tensor replaces them.
#pragma once

#include "graph/axes/Passage.h"
#include "graph/stream/Margins.h"
#include "graph/stream/Stages.h"
#include "graph/stream/Tables.h"

#include <map>

namespace faltung::graph {

/// How many rows of one tensor go by for each row of another.
struct Rate {
  int64_t rows = 1;
  int64_t per = 1;

  /// Nothing if its terms get too large.
  std::optional<Rate> times(Rate other) const;
  Rate inverse() const { return {per, rows}; }
  int64_t of(int64_t count) const { return count / per * rows; }
  auto operator<=>(const Rate &) const = default;
};

struct Cone {
  enum class Kind : uint8_t {
    /// A stored value, an argument, or what the axis cannot pass.
    Leaf,
    /// Any op that its passage can build.
    Piece,
    /// An iota along the axis.
    Positions,
    /// A constant that repeats, where the length is open.
    Repeating,
    /// Concatenations along the axis.
    Margins,
    Joined,
    /// A gather along the axis by a constant table that moves on steadily, as in resizing.
    Lookup,
    /// A reduction of the axis, which is then that of its operand. It can only be the root.
    Total,
  };

  struct Part {
    unsigned operand = 0;
    Reach reach;
    size_t node = 0;
  };

  struct Node {
    mlir::Value value;
    Axis axis;
    int64_t length = 0;
    /// Against the root.
    Rate rate;
    Kind kind = Kind::Leaf;
    Passage passage;
    Margins margins;
    Pattern pattern;
    /// The operands that are read by rows.
    llvm::SmallVector<Part, 2> parts;

    /// Whether a piece reads beyond the ends of that part.
    bool pads(const Part &part) const {
      return !passage.isSeparable &&
             (part.reach.window.padLow > 0 || part.reach.window.padHigh > 0);
    }
  };

  /// Each comes after its parts.
  std::vector<Node> nodes;
  /// The other operands, and the leaves that are inlined values.
  llvm::SetVector<mlir::Value> wholes;
  size_t core = 0;
  /// How many of the root's last rows a repeating constant sets apart.
  int64_t tail = 0;

  const Node &root() const { return nodes.back(); }
  /// A slab of the root must end at a multiple of this, or the core would compute a row twice.
  int64_t grain() const { return nodes[core].rate.per; }
  /// For each node, the hull of the rows that `rows` of the root need. If the length `isOpen`, that
  /// includes those which show that `rows` exist at all, as the end of a crop does.
  llvm::SmallVector<Range, 32> demand(Range rows, bool isOpen) const;
};

/// The op that a reduction applies, such as "add", if partial results can be combined by it.
std::optional<llvm::StringRef> combinerOf(mlir::Operation *op);

/// Finds cones, and keeps them.
class Cones {
public:
  explicit Cones(const Stages &stages, bool isOpen = false) : stages(stages), isOpen(isOpen) {}

  /// Null if the axis of the stage's results does not pass its core.
  const Cone *find(size_t stage, Axis axis);
  /// Those of each axis, and for a reduction those of each dimension that it reduces.
  llvm::ArrayRef<const Cone *> all(size_t stage);

  const Stages &stages;

private:
  const Cone *find(size_t stage, Axis axis, bool isTotal);

  bool isOpen;
  std::map<std::tuple<size_t, int64_t, int64_t, bool>, std::optional<Cone>> known;
  std::map<size_t, llvm::SmallVector<const Cone *>> lists;
};

} // namespace faltung::graph
