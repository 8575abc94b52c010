// What the writers of kernels know of a Triton expression.
#pragma once

#include "kernel/indexing/IndexSpace.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace faltung::triton {

template <typename... Parts>
std::string spell(const char *format, Parts &&...parts) {
  return llvm::formatv(format, std::forward<Parts>(parts)...).str();
}

/// A program works on a tile of rows and columns. A value has only the axes along which it varies,
/// so a bias is loaded once for all rows.
using Axes = unsigned;
inline constexpr Axes noAxes = 0, rowAxis = 1, columnAxis = 2, bothAxes = 3;

/// The lanes for which all of some conditions hold.
class Mask {
public:
  Mask() = default;
  Mask(std::string condition, Axes axes) : conditions{{std::move(condition), axes}} {}

  Mask &operator&=(const Mask &other) {
    for (const Condition &condition : other.conditions)
      if (!llvm::is_contained(conditions, condition))
        conditions.push_back(condition);
    return *this;
  }
  friend Mask operator&(Mask one, const Mask &other) { return one &= other; }

  bool isFull() const { return conditions.empty(); }
  bool implies(const Mask &other) const {
    return (*this & other).conditions.size() == conditions.size();
  }
  Axes axes() const {
    Axes all = noAxes;
    for (const Condition &condition : conditions)
      all |= condition.second;
    return all;
  }
  /// The conditions that do not vary along an axis.
  Mask without(Axes axis) const {
    Mask rest = *this;
    llvm::erase_if(rest.conditions, [&](const Condition &each) { return each.second & axis; });
    return rest;
  }
  std::string text() const { return llvm::join(llvm::make_first_range(conditions), " & "); }

private:
  using Condition = std::pair<std::string, Axes>;
  llvm::SmallVector<Condition, 2> conditions;
};

struct Term {
  /// A name, a number or a call, so it needs no brackets.
  std::string text;
  Axes axes = noAxes;
  /// The other lanes overhang a tensor and hold anything, so no address may be made from them.
  Mask valid = {};
  /// Of an integer. An index is int32 if this is narrow, and else int64.
  kernel::Interval range = kernel::Interval::unknown();
  /// A Python number, which takes its type from the other operand.
  bool isLiteral = false;
  /// If it is a load, that has left the other lanes zero.
  Mask loaded = {};

  /// Takes on the axes and the invalid lanes of something that it is computed from.
  void dependOn(const Term &operand) {
    axes |= operand.axes;
    valid &= operand.valid;
  }
};

/// Triton's interpreter makes numbers of a single comparison's truth when it broadcasts that.
inline std::string truthOf(const std::string &comparison, Axes axes) {
  return axes == noAxes ? spell("tl.where({}, True, False)", comparison) : comparison;
}

/// Leaves room for the lanes that overhang a tensor.
inline bool isNarrow(kernel::Interval range) {
  constexpr int64_t limit = INT32_MAX - (1 << 16);
  return range.least >= -limit && range.most <= limit;
}

} // namespace faltung::triton
