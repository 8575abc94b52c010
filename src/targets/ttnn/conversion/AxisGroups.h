#pragma once

#include "stablehlo/Types.h"

namespace faltung::ttnn {

/// Merges neighbouring axes that an op treats alike, since the library is at home in few axes and
/// tiles inflate short ones. With keys 0, 1, 1, 0 the shape [2, 3, 4, 5] becomes [2, 12, 5].
class AxisGroups {
public:
  /// The key of an axis that belongs to no group. Its size must be 1.
  static constexpr int64_t dropped = -1;

  explicit AxisGroups(llvm::ArrayRef<int64_t> keys) {
    for (auto [axis, key] : llvm::enumerate(keys)) {
      if (key == dropped)
        continue;
      if (groups.empty() || keys[groups.back().back()] != key)
        groups.emplace_back();
      groups.back().push_back(static_cast<int64_t>(axis));
    }
  }

  int64_t size() const { return std::ssize(groups); }

  /// The group that holds `axis`.
  int64_t groupOf(int64_t axis) const {
    return llvm::find_if(groups, [&](const auto &axes) { return axes.back() >= axis; }) -
           groups.begin();
  }

  /// For each group, the product of its axes' entries.
  stablehlo::Shape products(llvm::ArrayRef<int64_t> list) const {
    return llvm::map_to_vector<6>(groups, [&](const stablehlo::Shape &axes) {
      int64_t product = 1;
      for (int64_t axis : axes)
        product *= list[axis];
      return product;
    });
  }

  /// For each group, its first axis's entry.
  stablehlo::Shape firsts(llvm::ArrayRef<int64_t> list) const {
    return llvm::map_to_vector<6>(groups,
                                  [&](const stablehlo::Shape &axes) { return list[axes.front()]; });
  }

private:
  llvm::SmallVector<stablehlo::Shape> groups;
};

/// Keeps each touched axis apart, and also the last one: a row-major row must fit a core's memory.
inline AxisGroups groupsAround(llvm::ArrayRef<int64_t> shape,
                               llvm::function_ref<bool(int64_t)> isTouched) {
  stablehlo::Shape keys;
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(shape))) {
    bool standsApart = isTouched(axis) || axis + 1 == std::ssize(shape);
    keys.push_back(standsApart ? axis + 1 : shape[axis] == 1 ? AxisGroups::dropped : 0);
  }
  return AxisGroups(keys);
}

/// Puts `filler` in front until the list has `rank` entries.
inline stablehlo::Shape raisedTo(int64_t rank, stablehlo::Shape list, int64_t filler = 1) {
  list.insert(list.begin(), std::max<int64_t>(rank - std::ssize(list), 0), filler);
  return list;
}

} // namespace faltung::ttnn
