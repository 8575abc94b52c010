#include "targets/ttnn/conversion/AxisGroups.h"
#include "targets/ttnn/conversion/Builder.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

/// Shapes as an op on rows takes them: the axes before that of the rows, that axis, those after it,
/// and the last one.
class RowShapes {
public:
  RowShapes(Builder &b, Value x, int64_t axis)
      : b(b), axis(axis), shape(shapeOf(x)), element(getElementTypeOrSelf(x)),
        groups(groupsAround(shape, [&](int64_t other) { return other == axis; })) {}

  int64_t dim() const { return maxMovementRank - groups.size() + groups.groupOf(axis); }

  Value merge(Value x) const { return b.reshape(x, merged(shapeOf(x))); }

  template <typename Op, typename... Arguments>
  Value create(int64_t rows, Arguments... arguments) const {
    Shape result = shape;
    result[axis] = rows;
    return b.reshape(b.create<Op>(merged(result), element, arguments...), result);
  }

private:
  Shape merged(ArrayRef<int64_t> sizes) const {
    return raisedTo(maxMovementRank, groups.products(sizes));
  }

  Builder &b;
  int64_t axis;
  Shape shape;
  Type element;
  AxisGroups groups;
};

} // namespace

Value Builder::sliceRows(Value x, int64_t axis, Value start, int64_t size) {
  RowShapes rows(*this, x, axis);
  return rows.create<SliceRowsOp>(size, rows.merge(x), start, rows.dim());
}

Value Builder::updateRows(Value x, Value update, int64_t axis, Value start) {
  RowShapes rows(*this, x, axis);
  Value whole = rows.merge(x), part = rows.merge(update);
  return rows.create<UpdateRowsOp>(shapeOf(x)[axis], whole, part, start, rows.dim());
}

Value Builder::gatherRows(Value x, int64_t axis, Value numbers) {
  RowShapes rows(*this, x, axis);
  return rows.create<GatherRowsOp>(productOf(shapeOf(numbers)), rows.merge(x), numbers, rows.dim());
}

Value Builder::selectRows(Value mask, Value x, Value other, int64_t axis) {
  RowShapes rows(*this, x, axis);
  std::optional<double> fill = fillOf(other);
  Value first = rows.merge(x), second = fill ? Value() : rows.merge(other);
  return rows.create<SelectRowsOp>(shapeOf(x)[axis], first, second, mask, rows.dim(),
                                   fill ? builder.getF64FloatAttr(*fill) : FloatAttr());
}

} // namespace faltung::ttnn
