#include "targets/cpu/kernels/TransformTile.h"

#include "support/SortStably.h"
#include "targets/cpu/tile/TileOps.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

using Row = std::vector<double>;

/// Whether two rows or columns differ, but only by signs. Those of opposite points do.
bool areMirrored(const Row &a, const Row &b) {
  return a != b && llvm::equal(a, b, [](double x, double y) {
           return std::abs(std::abs(x) - std::abs(y)) <= 1e-12 * std::abs(x);
         });
}

Row columnOf(const Matrix &matrix, size_t column) {
  Row values;
  for (const Row &row : matrix)
    values.push_back(row[column]);
  return values;
}

/// Multiplies by a constant matrix, with the sums that mirrored rows and columns share.
class MatrixProduct {
public:
  explicit MatrixProduct(KernelBuilder &kernel) : kernel(kernel) {}

  Values emit(Matrix matrix, Values inputs) {
    if (matrix.size() < inputs.size())
      pairColumns(matrix, inputs);
    Values outputs(matrix.size());
    for (size_t row = 0; row < matrix.size(); ++row) {
      if (outputs[row])
        continue;
      size_t mirror = row + 1;
      while (mirror < matrix.size() &&
             (outputs[mirror] || !areMirrored(matrix[row], matrix[mirror])))
        ++mirror;
      if (mirror == matrix.size()) {
        outputs[row] = dot(matrix[row], inputs);
        continue;
      }
      Row same = matrix[row];
      Row opposite = matrix[row];
      for (size_t column = 0; column < inputs.size(); ++column)
        (same[column] * matrix[mirror][column] > 0 ? opposite : same)[column] = 0;
      // The second part is scaled as it is added, which saves a multiplication.
      double scale = *llvm::find_if(llvm::reverse(opposite), [](double x) { return x != 0; });
      for (double &coefficient : opposite)
        coefficient /= scale;
      Value first = dot(same, inputs);
      Value second = dot(opposite, inputs);
      outputs[row] = addScaled(first, second, scale);
      outputs[mirror] = addScaled(first, second, -scale);
    }
    return outputs;
  }

private:
  /// Replaces the inputs of two mirrored columns by their sum and their difference.
  void pairColumns(Matrix &matrix, Values &inputs) {
    for (size_t column = 0; column + 1 < inputs.size(); ++column) {
      if (!areMirrored(columnOf(matrix, column), columnOf(matrix, column + 1)))
        continue;
      Value sum = addScaled(inputs[column], inputs[column + 1], 1);
      inputs[column + 1] = addScaled(inputs[column], inputs[column + 1], -1);
      inputs[column] = sum;
      for (Row &row : matrix) {
        bool isSame = row[column] * row[column + 1] > 0;
        row[column + 1] = isSame ? 0 : row[column];
        row[column] = isSame ? row[column] : 0;
      }
      ++column;
    }
  }

  Value dot(const Row &row, ArrayRef<Value> inputs) {
    size_t plain = llvm::find(row, 1.0) - row.begin();
    Value sum = plain < row.size() ? inputs[plain] : nullptr;
    for (size_t column = 0; column < row.size(); ++column)
      if (column != plain && row[column] != 0)
        sum = addScaled(sum, inputs[column], row[column]);
    return sum;
  }

  /// `sum + scale * value`, where a null sum or value is zero.
  Value addScaled(Value sum, Value value, double scale) {
    constexpr auto contract = arith::FastMathFlags::contract;
    if (!value)
      return sum;
    if (sum && scale == -1)
      return kernel.create<arith::SubFOp>(sum, value, contract);
    if (scale != 1) {
      auto factor =
          DenseElementsAttr::get(cast<VectorType>(value.getType()), static_cast<float>(scale));
      value =
          kernel.create<arith::MulFOp>(value, kernel.create<arith::ConstantOp>(factor), contract);
    }
    return sum ? kernel.create<arith::AddFOp>(sum, value, contract) : value;
  }

  KernelBuilder &kernel;
};

} // namespace

StridedView StridedView::dense(KernelBuilder &kernel, Value buffer, ArrayRef<Index> extents,
                               int64_t pitch) {
  return {&kernel, buffer, kernel.constant(0), kernel.stridesOf(extents, pitch)};
}

Index StridedView::at(ArrayRef<Index> point) const {
  Index address = offset;
  for (auto [index, stride] : llvm::zip_equal(point, strides))
    address = address + kernel->multiply(index, stride);
  return address;
}

TileTransformer::TileTransformer(KernelBuilder &kernel, const ConvLayout &layout)
    : kernel(kernel), layout(layout) {
  int64_t elements = std::max(layout.inputWidth, layout.outputWidth);
  for (const AxisLayout &axis : layout.axes)
    for (const WinogradTransforms *level : axis.scheme.levels())
      elements *= level->elements();
  if (layout.isWinograd())
    between = kernel.allocate(kernel.builder.getF32Type(), elements);
  if (llvm::any_of(layout.axes, [](const AxisLayout &axis) { return axis.countSpareTaps() > 0; }))
    filledRun = kernel.allocate(kernel.builder.getF32Type(), layout.tileTaps * layout.outputWidth);
}

void TileTransformer::applyToFilter(const StridedView &window, ArrayRef<Index> runs,
                                    const StridedView &outputs, int64_t width) {
  SmallVector<Index> first;
  for (auto [along, run] : llvm::zip_equal(layout.axes, runs))
    first.push_back(run * along.tileTaps);
  StridedView taps = window.movedBy(window.at(first) - window.offset);
  if (filledRun) {
    SmallVector<int64_t> counts = layout.collect(&AxisLayout::tileTaps);
    StridedView filled = StridedView::dense(kernel, filledRun, counts, width);
    Lanes all = kernel.allLanes(width);
    kernel.nest(counts, [&](ArrayRef<Index> point) {
      Value exists;
      for (auto [along, start, inRun] : llvm::zip_equal(layout.axes, first, point))
        exists = kernel.isWithin(start + inRun, along.window, exists);
      Values weight = kernel.branch(
          exists, [&] { return Values{kernel.load(taps.buffer, taps.at(point) + all.index, all)}; },
          [&] { return Values{kernel.zero(kernel.builder.getF32Type())}; });
      kernel.store(weight.front(), filledRun, filled.at(point) + all.index, all);
    });
    taps = filled;
  }
  apply(&WinogradTransforms::filter, taps, outputs, width);
}

StridedView TileTransformer::splitByLevels(const StridedView &view, bool holdsPoints) const {
  StridedView split = view;
  split.strides.clear();
  for (auto [axis, stride] : llvm::zip_equal(layout.axes, view.strides)) {
    if (const WinogradTransforms *inner = axis.scheme.inner)
      split.strides.push_back(stride * (holdsPoints ? inner->points() : inner->tile()));
    if (axis.isTransformed())
      split.strides.push_back(stride);
  }
  return split;
}

void TileTransformer::apply(Matrix WinogradTransforms::*which, const StridedView &inputs,
                            const StridedView &outputs, int64_t width) {
  bool isOutput = which == &WinogradTransforms::output;
  StridedView from = splitByLevels(inputs, /*holdsPoints=*/isOutput);
  StridedView to = splitByLevels(outputs, /*holdsPoints=*/!isOutput);
  SmallVector<std::pair<size_t, const Matrix *>> passes;
  SmallVector<int64_t> extents;
  SmallVector<int64_t> room;
  for (const AxisLayout &axis : layout.axes) {
    for (const WinogradTransforms *level : axis.scheme.levels()) {
      passes.emplace_back(passes.size(), &(level->*which));
      extents.push_back(std::ssize((level->*which).front()));
      room.push_back(level->elements());
    }
  }
  // Shrink early and grow late. Otherwise the last axis goes first, since its stride is a constant.
  std::reverse(passes.begin(), passes.end());
  sortStably(passes, [](auto &a, auto &b) {
    return a.second->size() * b.second->front().size() <
           b.second->size() * a.second->front().size();
  });

  StridedView source = from;
  for (auto [number, pass] : llvm::enumerate(passes)) {
    extents[pass.first] = static_cast<int64_t>(pass.second->size());
    // A pass has read a line of the tile before it writes it, so it works in place.
    StridedView target =
        number + 1 == passes.size() ? to : StridedView::dense(kernel, between, room, width);
    applyAlong(pass.first, *pass.second, extents, source, target, width);
    source = target;
  }
}

void TileTransformer::applyAlong(size_t axis, const Matrix &matrix, ArrayRef<int64_t> extents,
                                 const StridedView &from, const StridedView &to, int64_t width) {
  SmallVector<int64_t> counts(extents);
  counts[axis] = 1;
  kernel.nest(counts, [&](ArrayRef<Index> point) {
    Index source = from.at(point), target = to.at(point);
    for (int64_t first = 0; first < width; first += layout.plan.lanes) {
      auto tileAt = [&](const StridedView &view, Index start, size_t element) -> Value {
        Index address = start + view.strides[axis] * static_cast<int64_t>(element) + first;
        Value tile = kernel.tileAt(view.buffer, address, 1, layout.plan.lanes);
        if (view.prefetchDistance != 0 && first == 0)
          kernel.create<tile::PrefetchOp>(
              kernel.advance(tile, kernel.constant(view.prefetchDistance)), /*locality=*/2);
        return tile;
      };
      Values inputs;
      for (size_t element = 0; element < matrix.front().size(); ++element)
        inputs.push_back(kernel.create<tile::LoadOp>(tileAt(from, source, element)));
      for (auto [element, output] : llvm::enumerate(MatrixProduct(kernel).emit(matrix, inputs)))
        kernel.create<tile::StoreOp>(output, tileAt(to, target, element));
    }
  });
}

} // namespace faltung::cpu
