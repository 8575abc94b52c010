#pragma once

#include "kernel/indexing/IndexSpace.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace faltung::cpu {

/// An index of a kernel, as an expression of its loops. Generators compute with these; code is only
/// emitted where one is used, after it has been simplified with what is known of the loops' ranges.
using Index = mlir::AffineExpr;
using Values = llvm::SmallVector<mlir::Value>;

/// Neighbouring elements that are handled at once. One lane is a scalar.
struct Lanes {
  int64_t count = 1;
  /// The number of each lane.
  Index index;
  /// Null if all lanes are in use. The first always is.
  mlir::Value mask;
};

/// Emits the loops, index arithmetic and memory accesses of a kernel.
class KernelBuilder {
public:
  KernelBuilder(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value scratch, mlir::Value task)
      : builder(builder), loc(loc), space(builder.getContext()), scratch(scratch), task(task) {}

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return Op::create(builder, loc, std::forward<Arguments>(arguments)...);
  }

  Index constant(int64_t value) const { return space.constant(value); }
  /// An index value, or a vector of them, as an opaque index.
  Index bind(mlir::Value value, kernel::Interval range);
  /// The same for an integer that is known to be in `[0, extent)`.
  Index bindNumber(mlir::Value number, int64_t extent);
  /// Computes the index here, once.
  Index name(Index index);
  /// The same, for use only where the index is known to be in `[0, extent)`.
  Index assume(Index index, int64_t extent);
  Index assume(Index index, Index extent);
  /// The same for any range.
  Index narrow(Index index, kernel::Interval range);

  /// Computes the index here, and hides from LLVM how. Its analysis of the loops that depend on it
  /// is then quick, and it neither gives up on them nor moves the computation into them.
  Index seal(Index index);
  /// The operands of an open op.
  llvm::SmallVector<Index> bindSizes(mlir::ValueRange sizes);
  std::optional<int64_t> constantOf(Index index);
  /// Unless a factor is a constant, none may differ between lanes.
  Index multiply(Index a, Index b);
  Index divide(Index natural, Index size);
  Index minimum(Index a, Index b);
  Index minimum(Index index, int64_t limit) { return minimum(index, constant(limit)); }
  /// The strides of a row-major array whose elements are `pitch` apart, and a position in one.
  llvm::SmallVector<Index> stridesOf(llvm::ArrayRef<Index> extents, int64_t pitch);
  Index linearize(llvm::ArrayRef<Index> point, llvm::ArrayRef<Index> extents);
  /// The task's place in a grid of these extents.
  llvm::SmallVector<Index> splitTask(llvm::ArrayRef<Index> extents);
  llvm::SmallVector<Index> constants(llvm::ArrayRef<int64_t> values) const;

  /// A vector if the index differs between lanes.
  mlir::Value valueOf(Index index) { return valueOf(space.formOf(index)); }
  bool variesByLane(Index index) const;
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, Index index, int64_t bound);
  /// Whether `0 <= index < size`, and `also` holds. Null stands for true.
  mlir::Value isWithin(Index index, Index size, mlir::Value also = {});
  mlir::Value isWithin(Index index, int64_t size, mlir::Value also = {}) {
    return isWithin(index, constant(size), also);
  }

  void loop(Index count, llvm::function_ref<void(Index)> body);
  void loop(int64_t count, llvm::function_ref<void(Index)> body) { loop(constant(count), body); }
  void nest(llvm::ArrayRef<Index> counts, llvm::function_ref<void(llvm::ArrayRef<Index>)> body);
  void nest(llvm::ArrayRef<int64_t> counts, llvm::function_ref<void(llvm::ArrayRef<Index>)> body);
  /// A nest of loops that carries values.
  Values fold(llvm::ArrayRef<Index> counts, mlir::ValueRange initial,
              llvm::function_ref<Values(llvm::ArrayRef<Index>, mlir::ValueRange)> body);
  /// LLVM writes out short loops. For those that `body` emits, that is not worth the compile time.
  void keepLoopsRolled(llvm::function_ref<void()> body);
  /// A null condition is true.
  void when(mlir::Value condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = nullptr);

  /// Each result is a vector if it is one in either branch. A null condition is true.
  Values branch(mlir::Value condition, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);

  /// `count` lanes, of which no more than `remaining` are in use.
  Lanes makeLanes(int64_t count, Index remaining);
  Lanes allLanes(int64_t count) { return makeLanes(count, constant(count)); }
  /// For a body that is worth a second copy without masks, for when all lanes are in use.
  Values withLanes(int64_t count, Index remaining, llvm::function_ref<Values(const Lanes &)> body);
  /// Covers `count` elements by vectors. The body is given the number of each lane's element.
  void loopOverLanes(Index count, int64_t lanes,
                     llvm::function_ref<void(Index, const Lanes &)> body);

  /// A scalar where all lanes have one address. Lanes that are not in use hold anything.
  mlir::Value load(mlir::Value buffer, Index address, const Lanes &lanes);
  void store(mlir::Value value, mlir::Value buffer, Index address, const Lanes &lanes);
  /// If `isWanted` holds, the whole and aligned vectors of f32 that `body` stores go past the
  /// caches. Other threads see them only after `finishUncachedStores`, which is for x86. Null is
  /// false.
  void storeUncached(mlir::Value isWanted, llvm::function_ref<void()> body);
  void finishUncachedStores();
  /// A tile with contiguous rows, which is later cut into registers.
  mlir::Value tileAt(mlir::Value buffer, Index offset, int64_t rows, int64_t columns,
                     int64_t rowStride = 0);
  /// Fetches a run of elements into the second cache. They need not exist.
  void prefetch(mlir::Value buffer, Index offset, int64_t elements);
  /// Moves a tile along its rows.
  mlir::Value advance(mlir::Value tile, Index columns);
  /// The value in each lane, unless it is a vector already or there is only one lane.
  mlir::Value spread(mlir::Value value, int64_t lanes);
  /// Replaces what is in the lanes that are not in use.
  mlir::Value fillUnused(mlir::Value value, const Lanes &lanes, mlir::Value filler);
  mlir::Value zero(mlir::Type type);
  /// Converts an input or a weight to the type of its products, as `kernel.conv` defines it.
  mlir::Value convertFactor(mlir::Value value, mlir::Type element, bool isUnsigned);

  /// Sets a piece of the worker's scratch memory aside.
  mlir::Value allocate(mlir::Type type, int64_t elements);
  void skipScratch(int64_t bytes) { scratchBytes += bytes; }
  int64_t getScratchBytes() const { return scratchBytes; }

  mlir::OpBuilder &builder;
  mlir::Location loc;
  kernel::IndexSpace space;

private:
  /// An address as what all lanes share, and what each adds to that unless they are contiguous.
  struct Access {
    mlir::Value base;
    mlir::Value offsets;
  };

  mlir::Value valueOf(const kernel::IndexForm &form);
  mlir::Value valueOf(const kernel::Digit &digit);
  mlir::Value constantLike(mlir::Value like, int64_t value);
  Access accessOf(Index address, const Lanes &lanes);
  /// For lanes in a fixed pattern close together, as when they are reversed, strided or repeated.
  /// Null for any others.
  mlir::Value loadByShuffles(mlir::Value buffer, Index address, const Lanes &lanes);
  mlir::Value maskOf(const Lanes &lanes);
  void storeWhole(mlir::Value vector, mlir::Value buffer, mlir::Value base);

  mlir::Value scratch;
  mlir::Value task;
  Values dimensions;
  int64_t scratchBytes = 0;
  mlir::Attribute loopAnnotation;
  mlir::Value wantsUncached;
};

} // namespace faltung::cpu
