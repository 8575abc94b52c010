// The builder's ops that address elements by indices.
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;

namespace faltung::stablehlo {
namespace {

/// What gather and scatter share, in the terms of their dimension numbers.
struct Addressing {
  Addressing(TensorBuilder &b, StringRef op, Value x, Value indices, ArrayRef<int64_t> axes)
      : sortedAxes(axes), indexVectorAxis(std::ssize(shapeOf(indices)) - 1) {
    if (indexVectorAxis < 0)
      b.fail(op + ": the indices need a last axis for their coordinates, but are a scalar");
    llvm::sort(sortedAxes);
    for (auto [axis, size] : llvm::enumerate(shapeOf(x))) {
      bool isIndexed = llvm::is_contained(axes, static_cast<int64_t>(axis));
      sliceSizes.push_back(isIndexed ? 1 : size);
      if (!isIndexed)
        windowAxes.push_back(indexVectorAxis + windowAxes.size());
    }
  }

  Shape sortedAxes, windowAxes, sliceSizes;
  int64_t indexVectorAxis;
};

} // namespace

Tensor TensorBuilder::gather(Value x, Value indices, Ints axes) {
  Addressing addressing(*this, "gather", x, indices, axes);
  // The op cannot address an axis without elements, even if it has no index to do that with.
  if (Shape shape(shapeOf(indices).drop_back()); productOf(shape) == 0) {
    for (int64_t axis : otherAxes(x, axes))
      shape.push_back(shapeOf(x)[axis]);
    return zeros(shape, tensorTypeOf(x).getElementType());
  }
  auto numbers = GatherDimensionNumbersAttr::get(builder.getContext(), addressing.windowAxes,
                                                 addressing.sortedAxes, {}, {}, axes,
                                                 addressing.indexVectorAxis);
  return create(
      {.name = "stablehlo.gather",
       .operands = {x, indices},
       .attributes = {{"dimension_numbers", numbers},
                      {"slice_sizes", builder.getDenseI64ArrayAttr(addressing.sliceSizes)}}});
}

Tensor TensorBuilder::scatter(Value x, Value indices, Value updates, Ints axes,
                              StringRef combiner) {
  Addressing addressing(*this, "scatter", x, indices, axes);
  auto numbers = ScatterDimensionNumbersAttr::get(builder.getContext(), addressing.windowAxes,
                                                  addressing.sortedAxes, {}, {}, axes,
                                                  addressing.indexVectorAxis);
  Type scalar = tensorType({}, tensorTypeOf(x).getElementType());
  auto update = [&](ValueRange pair) {
    return Values{combiner.empty() ? pair[1] : elementwise(combiner, pair)};
  };
  return create({.name = "stablehlo.scatter",
                 .operands = {x, indices, updates},
                 .attributes = {{"scatter_dimension_numbers", numbers}},
                 .bodyArguments = {scalar, scalar},
                 .bodies = {update}});
}

Tensor TensorBuilder::dynamicSlice(Value x, ValueRange starts, Ints sizes) {
  Op op{.name = "stablehlo.dynamic_slice",
        .operands = {x},
        .attributes = {{"slice_sizes", builder.getDenseI64ArrayAttr(sizes)}}};
  llvm::append_range(op.operands, starts);
  return create(op);
}

Tensor TensorBuilder::dynamicUpdateSlice(Value x, Value update, ValueRange starts) {
  Op op{.name = "stablehlo.dynamic_update_slice", .operands = {x, update}};
  llvm::append_range(op.operands, starts);
  return create(op);
}

} // namespace faltung::stablehlo
