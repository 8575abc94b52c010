#include "targets/cpu/tile/RowAccess.h"

#include "targets/cpu/tile/Offsets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::tile {
namespace {

/// Emits a store if it has a value to store, and else a load. Each step returns what was loaded.
class RowEmitter {
public:
  RowEmitter(OpBuilder &builder, Location loc, const RowAccess &access, Value stored)
      : builder(builder), loc(loc), access(access), stored(stored),
        lanes(access.type.getNumElements()) {}

  Value emit() {
    return ifAbove(
        access.validRows, access.row, [&] { return emitColumns(); }, [&] { return skip(); });
  }

private:
  Value emitColumns() {
    Value columns = access.validColumns;
    auto whole = [&] { return emitWhole(); };
    auto partial = [&] { return emitMasked(getMask()); };
    std::optional<int64_t> known = columns ? getConstantIntValue(columns) : lanes;
    if (lanes == 1 || (known && *known <= 0))
      return ifAbove(columns, 0, whole, [&] { return skip(); });
    if (!known && access.hasMaskedMemoryOps)
      return partial();
    return ifAbove(columns, lanes - 1, whole, partial);
  }

  /// Chooses by `bound > limit`, at compile time if possible. No bound is above any limit.
  Value ifAbove(Value bound, int64_t limit, function_ref<Value()> above,
                function_ref<Value()> otherwise) {
    if (!bound)
      return above();
    if (std::optional<int64_t> known = getConstantIntValue(bound))
      return *known > limit ? above() : otherwise();
    Value condition =
        arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::sgt, bound, getIndex(limit));
    auto yield = [&](Value loaded) {
      scf::YieldOp::create(builder, loc, loaded ? ValueRange(loaded) : ValueRange());
    };
    auto branch = scf::IfOp::create(
        builder, loc, condition, [&](OpBuilder &, Location) { yield(above()); },
        [&](OpBuilder &, Location) { yield(otherwise()); });
    return stored ? Value() : branch.getResult(0);
  }

  Value skip() {
    if (stored)
      return {};
    return arith::ConstantOp::create(builder, loc, builder.getZeroAttr(access.type));
  }

  Value emitWhole() {
    if (!stored && (lanes == 1 || access.stride == 0)) {
      Value element = memref::LoadOp::create(builder, loc, access.buffer, access.offset);
      return vector::BroadcastOp::create(builder, loc, access.type, element);
    }
    if (lanes > 1 && access.stride != 1)
      return emitMasked(arith::ConstantOp::create(
          builder, loc, DenseElementsAttr::get(getLaneType(builder.getI1Type()), true)));
    if (!stored)
      return vector::LoadOp::create(builder, loc, access.type, access.buffer, access.offset);
    vector::StoreOp::create(builder, loc, stored, access.buffer, access.offset);
    return {};
  }

  Value emitMasked(Value mask) {
    ValueRange start = access.offset;
    if (!stored && access.stride == 1)
      return vector::MaskedLoadOp::create(builder, loc, access.type, access.buffer, start, mask,
                                          skip());
    if (!stored) {
      Value steps = getSteps();
      return vector::GatherOp::create(builder, loc, access.type, access.buffer, start, steps, mask,
                                      skip());
    }
    if (access.stride == 1)
      vector::MaskedStoreOp::create(builder, loc, access.buffer, start, mask, stored);
    else
      vector::ScatterOp::create(builder, loc, Type(), access.buffer, start, getSteps(), mask,
                                stored);
    return {};
  }

  Value getMask() {
    VectorType type = getLaneType(builder.getI1Type());
    if (std::optional<int64_t> known = getConstantIntValue(access.validColumns))
      return vector::ConstantMaskOp::create(builder, loc, type, ArrayRef<int64_t>(*known));
    return vector::CreateMaskOp::create(builder, loc, type, access.validColumns);
  }

  /// Each lane's distance from the first, in 32 bits if they do, which halves a gather's work.
  Value getSteps() {
    if (!access.stride) {
      VectorType type = getLaneType(builder.getIndexType());
      Value lane = vector::StepOp::create(builder, loc, type);
      return arith::MulIOp::create(
          builder, loc, lane,
          vector::BroadcastOp::create(builder, loc, type, access.dynamicStride));
    }
    unsigned bits = llvm::isInt<32>(*access.stride * lanes) ? 32 : 64;
    SmallVector<APInt> steps;
    for (int64_t lane = 0; lane < lanes; ++lane)
      steps.emplace_back(bits, lane * *access.stride, /*isSigned=*/true);
    return arith::ConstantOp::create(
        builder, loc, DenseElementsAttr::get(getLaneType(builder.getIntegerType(bits)), steps));
  }

  VectorType getLaneType(Type element) const { return VectorType::get(lanes, element); }
  Value getIndex(int64_t value) { return arith::ConstantIndexOp::create(builder, loc, value); }

  OpBuilder &builder;
  Location loc;
  const RowAccess &access;
  Value stored;
  int64_t lanes;
};

} // namespace

Value loadRow(OpBuilder &builder, Location loc, const RowAccess &access) {
  return RowEmitter(builder, loc, access, Value()).emit();
}

Value loadPairs(OpBuilder &builder, Location loc, const RowAccess &access) {
  int64_t lanes = access.type.getNumElements();
  RowAccess other = access;
  Value halves;
  if ((lanes == 1 || access.stride == 2) && !access.validColumns) {
    other.type = VectorType::get(2 * lanes, access.type.getElementType());
    other.stride = 1;
    halves = loadRow(builder, loc, other);
  } else {
    Value low = loadRow(builder, loc, access);
    other.offset = addOffset(builder, loc, access.offset, 1);
    halves = vector::InterleaveOp::create(builder, loc, low, loadRow(builder, loc, other));
  }
  return vector::BitCastOp::create(builder, loc, VectorType::get(lanes, builder.getI32Type()),
                                   halves);
}

void storeRow(OpBuilder &builder, Location loc, const RowAccess &access, Value value) {
  RowEmitter(builder, loc, access, value).emit();
}

} // namespace faltung::tile
