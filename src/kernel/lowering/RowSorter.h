#pragma once

#include "kernel/lowering/ScalarBuilder.h"

namespace faltung::kernel {

/// Writes code that moves the largest integer keys of one row to its front, in place, and their
/// positions with them. No step takes more than O(n log n) time.
///
/// Equal keys end where GCC's `std::sort`, `std::partial_sort` and `std::nth_element` leave them.
/// PyTorch's kernels call those, so every choice of a pivot or a child here shows in its indices.
class RowSorter {
public:
  /// Each has the axes of the rows, and then the row's own.
  struct Buffers {
    mlir::Value keys;
    /// Of i32.
    mlir::Value positions;
    /// Of i32, with `pendingSize` entries: the ranges that are yet to be sorted.
    mlir::Value pending;
  };
  static int64_t pendingSize(int64_t length);

  /// With `isStable`, equal keys are ordered by their positions instead.
  RowSorter(ScalarBuilder &b, Buffers buffers, mlir::ValueRange row, bool isUnsigned, bool isStable)
      : b(b), buffers(buffers), row(row), isUnsigned(isUnsigned), isStable(isStable) {}

  /// Sorts the first `length` entries.
  void sort(int64_t length);
  /// Leaves the `count` largest of `length` entries at the front, sorted.
  void partialSort(int64_t count, int64_t length);
  /// Leaves at `nth` the entry that sorting would, and no smaller one before it.
  void nthElement(int64_t nth, int64_t length);

private:
  struct Entry {
    mlir::Value key, position;
  };

  Values placeOf(mlir::Value index);
  Entry load(mlir::Value index);
  void store(Entry entry, mlir::Value index);
  void exchange(mlir::Value first, mlir::Value second);
  mlir::Value precedes(Entry left, Entry right);

  // A range is from `begin` up to `end`.
  void insertionSort(mlir::Value begin, mlir::Value end);
  /// Splits at a median of three, and gives where the second part begins.
  mlir::Value partition(mlir::Value begin, mlir::Value end);

  // A heap has at its root the entry that sorting puts last.
  /// Puts `entry` into the subtree whose root `top` is free. That is counted from `begin`.
  void sift(mlir::Value begin, mlir::Value size, mlir::Value top, Entry entry);
  /// Exchanges the root with the entry at `outside`, and mends the heap.
  void replaceRoot(mlir::Value begin, mlir::Value size, mlir::Value outside);
  /// Gathers the entries that belong before `middle` there, as a heap.
  void selectIntoHeap(mlir::Value begin, mlir::Value middle, mlir::Value end);
  void sortHeap(mlir::Value begin, mlir::Value end);

  mlir::Value plus(mlir::Value x, mlir::Value y);
  mlir::Value plus(mlir::Value x, int64_t y) { return plus(x, b.index(y)); }
  mlir::Value minus(mlir::Value x, mlir::Value y);
  mlir::Value half(mlir::Value x);
  mlir::Value less(mlir::Value x, mlir::Value y);
  /// Steps from `start` while `holds`, and gives the first index at which it does not.
  mlir::Value walk(mlir::Value start, int64_t step,
                   llvm::function_ref<mlir::Value(mlir::Value)> holds,
                   llvm::function_ref<void(mlir::Value)> visit = nullptr);

  ScalarBuilder &b;
  Buffers buffers;
  Values row;
  bool isUnsigned, isStable;
};

} // namespace faltung::kernel
