// The arithmetic of KernelBuilder on sizes that are known only at run time. Where they are
// constants it stays affine.
#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/kernels/KernelBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {

std::optional<int64_t> KernelBuilder::constantOf(Index index) {
  IndexForm form = space.formOf(index);
  return form.terms.empty() ? std::optional(form.offset) : std::nullopt;
}

SmallVector<Index> KernelBuilder::bindSizes(ValueRange sizes) {
  return llvm::map_to_vector(sizes, [&](Value size) {
    std::optional<int64_t> known = getConstantIntValue(size);
    return known ? constant(*known) : bind(size, {1, mostElements});
  });
}

Index KernelBuilder::seal(Index index) {
  if (constantOf(index))
    return index;
  Value number = create<arith::IndexCastOp>(builder.getI64Type(), valueOf(index));
  auto identity = create<LLVM::InlineAsmOp>(
      number.getType(), number, "", "=r,0", /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  return bind(create<arith::IndexCastOp>(builder.getIndexType(), identity.getRes()),
              space.rangeOf(index));
}

Index KernelBuilder::narrow(Index index, Interval range) {
  Interval known = space.rangeOf(index);
  if (known.least >= range.least && known.most <= range.most)
    return index;
  return bind(valueOf(index),
              {std::max(known.least, range.least), std::min(known.most, range.most)});
}

Index KernelBuilder::assume(Index index, Index extent) {
  return assume(index, space.rangeOf(extent).most);
}

Index KernelBuilder::multiply(Index a, Index b) {
  if (std::optional<int64_t> factor = constantOf(b))
    return space.simplify(a * *factor);
  if (std::optional<int64_t> factor = constantOf(a))
    return space.simplify(b * *factor);
  Interval x = space.rangeOf(a), y = space.rangeOf(b), range = Interval::unknown();
  if (x.least >= 0 && y.least >= 0)
    range = {productOf({x.least, y.least}), std::min(productOf({x.most, y.most}), mostElements)};
  Value left = valueOf(a);
  return bind(create<arith::MulIOp>(left, valueOf(b)), range);
}

Index KernelBuilder::divide(Index natural, Index size) {
  if (std::optional<int64_t> divisor = constantOf(size))
    return name(natural.floorDiv(*divisor));
  Value left = valueOf(natural);
  return bind(create<arith::DivUIOp>(left, valueOf(size)), {0, space.rangeOf(natural).most});
}

Index KernelBuilder::minimum(Index a, Index b) {
  Interval x = space.rangeOf(a), y = space.rangeOf(b);
  if (x.least >= y.most || y.least >= x.most)
    return name(x.least >= y.most ? b : a);
  Value left = valueOf(a);
  return bind(create<arith::MinSIOp>(left, valueOf(b)),
              {std::min(x.least, y.least), std::min(x.most, y.most)});
}

Value KernelBuilder::isWithin(Index index, Index size, Value also) {
  Interval range = space.rangeOf(index);
  if (range.least >= 0 && range.most < space.rangeOf(size).least)
    return also;
  Value left = valueOf(index);
  Value test = create<arith::CmpIOp>(arith::CmpIPredicate::ult, left, valueOf(size));
  return also ? create<arith::AndIOp>(also, test) : test;
}

SmallVector<Index> KernelBuilder::stridesOf(ArrayRef<Index> extents, int64_t pitch) {
  SmallVector<Index> strides(extents.size(), constant(pitch));
  for (size_t axis = extents.size(); axis > 1; --axis)
    strides[axis - 2] = multiply(strides[axis - 1], extents[axis - 1]);
  return strides;
}

Index KernelBuilder::linearize(ArrayRef<Index> point, ArrayRef<Index> extents) {
  Index position = constant(0);
  for (auto [index, extent] : llvm::zip_equal(point, extents))
    position = multiply(position, extent) + index;
  return space.simplify(position);
}

SmallVector<Index> KernelBuilder::splitTask(ArrayRef<Index> extents) {
  auto isOne = [&](Index extent) { return constantOf(extent) == 1; };
  SmallVector<Index> place(extents.size(), constant(0));
  Index rest = bind(task, Interval::below(mostElements));
  for (size_t axis : llvm::reverse(llvm::seq(extents.size()))) {
    if (isOne(extents[axis]))
      continue;
    bool isOutermost = llvm::all_of(extents.take_front(axis), isOne);
    Index outer = isOutermost ? constant(0) : divide(rest, extents[axis]);
    place[axis] = seal(assume(rest - multiply(outer, extents[axis]), extents[axis]));
    rest = outer;
  }
  return place;
}

} // namespace faltung::cpu
