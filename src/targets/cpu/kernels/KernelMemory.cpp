// The loads, stores and scratch memory of KernelBuilder.
#include "kernel/ir/KernelOps.h"
#include "targets/cpu/kernels/KernelBuilder.h"
#include "targets/cpu/planning/ConvLayout.h"
#include "targets/cpu/tile/TileOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Lanes that are further apart take more shuffles than a gather takes loads.
constexpr int64_t maxShuffledStride = 4;

} // namespace

Value KernelBuilder::zero(Type type) {
  return create<arith::ConstantOp>(builder.getZeroAttr(type));
}

Value KernelBuilder::convertFactor(Value value, Type element, bool isUnsigned) {
  Type from = getElementTypeOrSelf(value);
  if (from == element)
    return value;
  auto vector = dyn_cast<VectorType>(value.getType());
  Type to = vector ? vector.clone(element) : element;
  if (isa<FloatType>(from))
    return create<arith::ExtFOp>(to, value);
  if (isa<FloatType>(element))
    return isUnsigned ? Value(create<arith::UIToFPOp>(to, value))
                      : create<arith::SIToFPOp>(to, value);
  if (from.getIntOrFloatBitWidth() > element.getIntOrFloatBitWidth())
    return create<arith::TruncIOp>(to, value);
  return isUnsigned ? Value(create<arith::ExtUIOp>(to, value)) : create<arith::ExtSIOp>(to, value);
}

Value KernelBuilder::spread(Value value, int64_t lanes) {
  if (lanes == 1 || isa<VectorType>(value.getType()))
    return value;
  return builder.createOrFold<vector::BroadcastOp>(loc, VectorType::get({lanes}, value.getType()),
                                                   value);
}

Value KernelBuilder::fillUnused(Value value, const Lanes &lanes, Value filler) {
  value = spread(value, lanes.count);
  if (!lanes.mask)
    return value;
  return create<arith::SelectOp>(lanes.mask, value, spread(filler, lanes.count));
}

Value KernelBuilder::maskOf(const Lanes &lanes) {
  return lanes.mask ? lanes.mask : spread(create<arith::ConstantIntOp>(1, 1), lanes.count);
}

KernelBuilder::Access KernelBuilder::accessOf(Index address, const Lanes &lanes) {
  IndexForm shared = space.formOf(address);
  IndexForm own;
  llvm::erase_if(shared.terms, [&](const IndexForm::Term &term) {
    if (!variesByLane(term.digit.source))
      return false;
    own.terms.push_back(term);
    return true;
  });
  Value base = valueOf(shared);
  Index offsets = space.exprOf(own);
  if (offsets == lanes.index)
    return {base, nullptr};
  Value vector = spread(valueOf(own), lanes.count);
  Interval range = space.rangeOf(offsets);
  if (range.least >= INT32_MIN && range.most <= INT32_MAX)
    vector =
        create<arith::IndexCastOp>(VectorType::get({lanes.count}, builder.getI32Type()), vector);
  return {base, vector};
}

Value KernelBuilder::loadByShuffles(Value buffer, Index address, const Lanes &lanes) {
  if (lanes.mask || !isa<AffineDimExpr>(lanes.index))
    return nullptr;
  auto addressOfLane = [&](int64_t lane) { return address.replace(lanes.index, constant(lane)); };
  Index first = space.simplify(addressOfLane(0));
  if (variesByLane(first))
    return nullptr;
  SmallVector<int64_t> offsets;
  for (int64_t lane : llvm::seq(lanes.count)) {
    std::optional<int64_t> offset = constantOf(addressOfLane(lane) - first);
    if (!offset)
      return nullptr;
    offsets.push_back(*offset);
  }
  int64_t least = *llvm::min_element(offsets), reach = *llvm::max_element(offsets) - least + 1;
  if (llvm::equal(offsets, llvm::seq(lanes.count)) || reach > maxShuffledStride * lanes.count)
    return nullptr;

  // The last load overlaps the one before, so that none reaches past the last element.
  int64_t width = std::min(lanes.count, static_cast<int64_t>(llvm::bit_floor<uint64_t>(reach)));
  Value result;
  for (int64_t covered = 0; covered < reach; covered += width) {
    int64_t start = least + std::min(covered, reach - width);
    Value part = create<vector::LoadOp>(VectorType::get({width}, getElementTypeOrSelf(buffer)),
                                        buffer, valueOf(first + start));
    SmallVector<int64_t> picks, blend;
    for (auto [lane, offset] : llvm::enumerate(offsets)) {
      bool isHere = offset >= least + covered && offset < start + width;
      picks.push_back(isHere ? offset - start : vector::ShuffleOp::kPoisonIndex);
      blend.push_back(static_cast<int64_t>(lane) + (isHere ? lanes.count : 0));
    }
    part = create<vector::ShuffleOp>(part, part, picks);
    result = result ? create<vector::ShuffleOp>(result, part, blend) : part;
  }
  return result;
}

Value KernelBuilder::load(Value buffer, Index address, const Lanes &lanes) {
  address = space.simplify(address);
  if (!variesByLane(address))
    return create<memref::LoadOp>(buffer, valueOf(address));
  auto type = VectorType::get({lanes.count}, getElementTypeOrSelf(buffer));
  if (Value shuffled = loadByShuffles(buffer, address, lanes))
    return shuffled;
  auto [base, offsets] = accessOf(address, lanes);
  if (offsets)
    return create<vector::GatherOp>(type, buffer, base, offsets, maskOf(lanes), zero(type));
  if (lanes.mask)
    return create<vector::MaskedLoadOp>(type, buffer, base, lanes.mask, zero(type));
  return create<vector::LoadOp>(type, buffer, base);
}

void KernelBuilder::store(Value value, Value buffer, Index address, const Lanes &lanes) {
  if (Type type = value.getType(); getElementTypeOrSelf(type).isInteger(1)) {
    auto vector = dyn_cast<VectorType>(type);
    Type byte = builder.getI8Type();
    value = create<arith::ExtUIOp>(vector ? vector.clone(byte) : byte, value);
  }
  if (lanes.count == 1) {
    create<memref::StoreOp>(value, buffer, valueOf(address));
    return;
  }
  value = spread(value, lanes.count);
  auto [base, offsets] = accessOf(address, lanes);
  if (offsets)
    create<vector::ScatterOp>(Type(), buffer, base, offsets, maskOf(lanes), value);
  else if (lanes.mask)
    create<vector::MaskedStoreOp>(buffer, base, lanes.mask, value);
  else
    storeWhole(value, buffer, base);
}

void KernelBuilder::storeWhole(Value vector, Value buffer, Value base) {
  auto storePlainly = [&] { create<vector::StoreOp>(vector, buffer, base); };
  auto type = cast<VectorType>(vector.getType());
  if (!wantsUncached || !type.getElementType().isF32())
    return storePlainly();
  // The instruction faults at any other address, and a caller's buffer may start anywhere.
  constexpr int64_t elementBytes = sizeof(float);
  int64_t alignment = std::gcd(type.getNumElements(), lineElements) * elementBytes;
  Value start = create<memref::ExtractAlignedPointerAsIndexOp>(buffer);
  Value address =
      create<arith::AddIOp>(start, create<arith::MulIOp>(base, valueOf(constant(elementBytes))));
  Value excess = create<arith::AndIOp>(address, valueOf(constant(alignment - 1)));
  Value isAligned = create<arith::CmpIOp>(arith::CmpIPredicate::eq, excess, valueOf(constant(0)));
  auto storePastCaches = [&] {
    auto store = create<vector::StoreOp>(vector, buffer, base);
    store.setNontemporal(true);
    store.setAlignment(alignment);
  };
  when(create<arith::AndIOp>(wantsUncached, isAligned), storePastCaches, storePlainly);
}

void KernelBuilder::storeUncached(Value isWanted, function_ref<void()> body) {
  llvm::SaveAndRestore scope(wantsUncached, isWanted);
  body();
}

void KernelBuilder::finishUncachedStores() {
  create<LLVM::CallIntrinsicOp>(builder.getStringAttr("llvm.x86.sse.sfence"), ValueRange());
}

Value KernelBuilder::tileAt(Value buffer, Index offset, int64_t rows, int64_t columns,
                            int64_t rowStride) {
  return create<tile::CreateOp>(buffer, valueOf(offset), rows, columns, rowStride, 1,
                                /*decompose=*/true);
}

void KernelBuilder::prefetch(Value buffer, Index offset, int64_t elements) {
  create<tile::PrefetchOp>(
      create<tile::CreateOp>(buffer, valueOf(offset), 1, elements, 0, 1, /*decompose=*/false),
      /*locality=*/2);
}

Value KernelBuilder::advance(Value tile, Index columns) {
  return create<tile::AdvanceOp>(tile, valueOf(constant(0)), valueOf(columns));
}

Value KernelBuilder::allocate(Type type, int64_t elements) {
  constexpr int64_t cacheLine = 64;
  Value view = create<memref::ViewOp>(MemRefType::get({elements}, type), scratch,
                                      valueOf(constant(scratchBytes)), ValueRange());
  scratchBytes += roundUp(elements * getStorageBytes(type), cacheLine);
  return view;
}

} // namespace faltung::cpu
