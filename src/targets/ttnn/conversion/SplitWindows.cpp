// The library slices a window's image along one axis, and keeps its whole batch, its channels and
// its taps in the cores. Where that is too much, the work becomes several calls.
#include "support/Invariant.h"
#include "targets/ttnn/Plans.h"
#include "targets/ttnn/conversion/Windows.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

using stablehlo::WindowAxis;

/// A way to divide an unpadded window's work. Parts of the inputs or of the taps are combined, and
/// any others concatenated.
struct Cut {
  enum Kind : uint8_t { Groups, Outputs, Positions, Inputs, Taps };

  Kind kind;
  /// The spatial axis of positions and taps.
  int64_t axis = 0;

  int64_t lengthIn(const Sliding &sliding) const {
    const int64_t lengths[] = {sliding.groups, sliding.outputs, sliding.result()[axis + 1],
                               sliding.input.back(), sliding.window[axis].size};
    return (kind == Outputs || kind == Inputs) && sliding.groups > 1 ? 1 : lengths[kind];
  }

  /// A core holds whole tiles of channels, and of a convolution's columns.
  bool canHelp(const Sliding &sliding) const {
    int64_t length = lengthIn(sliding);
    if (kind == Groups)
      return length > 1 && std::max(sliding.input.back(), sliding.outputs) > tileSize;
    bool isTiled = kind == Outputs || kind == Inputs ||
                   (kind == Positions && axis == 1 && !sliding.isPooling());
    return length > (isTiled ? tileSize : 1);
  }

  /// About half, in whole tiles where the length allows it.
  int64_t firstPartOf(const Sliding &sliding) const {
    int64_t length = lengthIn(sliding), half = divideUp(length, 2);
    return length > tileSize && kind != Taps ? roundUp(half, tileSize) : half;
  }

  /// What `count` of its length leaves to do.
  Sliding partOf(Sliding sliding, int64_t count) const {
    WindowAxis &window = sliding.window[axis];
    int64_t positions = kind == Positions ? count : sliding.result()[axis + 1];
    if (kind == Groups) {
      sliding.input.back() = sliding.input.back() / sliding.groups * count;
      sliding.outputs = sliding.outputs / std::exchange(sliding.groups, count) * count;
    } else if (kind == Outputs) {
      sliding.outputs = count;
    } else if (kind == Inputs) {
      sliding.input.back() = count;
    } else {
      window.size = kind == Taps ? count : window.size;
      sliding.input[axis + 1] = (positions - 1) * window.stride + window.span();
    }
    return sliding;
  }

  WindowCall partOf(Builder &b, WindowCall call, int64_t start, int64_t count) const {
    Sliding whole = call.sliding(), part = partOf(whole, count);
    const WindowAxis &window = whole.window[axis];
    int64_t channelAxis = std::ssize(whole.input) - 1;
    auto sliceFilter = [&](int64_t along, int64_t from, int64_t size) {
      call.filter = call.filter ? b.sliceAxis(call.filter, along, from, size) : Value();
    };
    int64_t unit = kind == Groups ? whole.groups : 0;
    if (kind == Groups || kind == Inputs)
      call.x = b.sliceAxis(call.x, channelAxis, start * (unit ? whole.input.back() / unit : 1),
                           part.input.back());
    if (kind == Groups || kind == Outputs)
      sliceFilter(0, start * (unit ? whole.outputs / unit : 1), part.outputs);
    if (kind == Positions || kind == Taps)
      call.x = b.sliceAxis(call.x, axis + 1,
                           start * (kind == Taps ? window.windowDilation : window.stride),
                           part.input[axis + 1]);
    if (kind == Inputs || kind == Taps)
      sliceFilter(kind == Taps ? axis + 2 : 1, start, count);
    call.window = part.window;
    call.groups = part.groups;
    return call;
  }
};

class Splitter {
public:
  Splitter(Builder &b, const Chips &chips) : b(b), chips(chips) {}

  Value emit(const WindowCall &call) {
    Sliding sliding = call.sliding();
    if (fitsOneCall(sliding, chips))
      return emitOneCall(b, call, chips);
    if (sliding.isTooNarrow())
      return widen(call);
    Sliding oneImage = sliding;
    oneImage.input.front() = 1;
    if (fitsOneCall(oneImage, chips))
      return splitBatch(call);
    auto isPadded = [](const WindowAxis &axis) {
      return axis.padLow != 0 || axis.padHigh != 0 || axis.inputDilation != 1;
    };
    if (llvm::any_of(call.window, isPadded))
      return emit(withPaddedInput(call));
    if (hasLongStride(call))
      return foldStride(call);
    Cut cut = chooseCut(oneImage);
    return divide(call, cut, cut.firstPartOf(oneImage));
  }

private:
  /// Computes a few more columns, and drops them.
  Value widen(const WindowCall &call) {
    int64_t columns = call.sliding().result()[2];
    WindowCall wider = withPaddedInput(call);
    WindowAxis &axis = wider.window[1];
    axis.stride = columns == 1 ? 1 : axis.stride;
    int64_t more =
        (Sliding::leastResultColumns - 1) * axis.stride + axis.span() - shapeOf(wider.x)[2];
    wider.x = b.pad(wider.x, Shape(4, 0), {0, 0, more, 0}, 0);
    return b.sliceAxis(emit(wider), 2, 0, columns);
  }

  /// Equal parts share the filter that the library prepares (ir/Lifetimes.h).
  Value splitBatch(const WindowCall &call) {
    Sliding part = call.sliding();
    int64_t images = part.input.front(), &size = part.input.front();
    while (!fitsOneCall(part, chips))
      size = divideUp(images, divideUp(images, size - 1));
    SmallVector<Value> results;
    for (int64_t start = 0; start < images; start += size) {
      WindowCall some = call;
      some.x = b.sliceAxis(call.x, 0, start, std::min(size, images - start));
      results.push_back(emit(some));
    }
    return b.concat(results, 0);
  }

  WindowCall withPaddedInput(WindowCall call) {
    double fill = call.kind == WindowCall::Maximum ? -INFINITY : 0;
    Shape low(call.window.size() + 2, 0), high = low;
    for (auto [index, axis] : llvm::enumerate(call.window)) {
      call.x = b.spread(call.x, int64_t(index) + 1, std::exchange(axis.inputDilation, 1) - 1, fill);
      std::swap(low[index + 1], axis.padLow);
      std::swap(high[index + 1], axis.padHigh);
    }
    call.x = b.pad(call.x, low, high, fill);
    return call;
  }

  /// A core takes at least a tile of results, and holds all the input between their windows.
  static bool hasLongStride(const WindowCall &call) {
    constexpr int64_t longStride = 4;
    if (!call.filter || call.window.size() != 2 || call.window[1].stride == 1)
      return false;
    return call.window[1].size == 1 || call.window[1].stride >= longStride;
  }

  /// The columns of one stride become channels. No tap is filled in with zeros, which would turn an
  /// infinity beside a window into a NaN.
  Value foldStride(WindowCall call) {
    WindowAxis &axis = call.window[1];
    int64_t stride = axis.stride, run = std::min(axis.size, stride);
    if (axis.size > 1 && (axis.windowDilation > 1 || call.groups > 1))
      return divide(call, {Cut::Taps, 1}, axis.size / 2);
    if (axis.size % run != 0)
      return divide(call, {Cut::Taps, 1}, axis.size / run * run);
    Shape x(shapeOf(call.x)), w(shapeOf(call.filter));
    int64_t taps = axis.size / run, columns = call.sliding().result()[2] + taps - 1;
    call.x = b.pad(call.x, Shape(4, 0), {0, 0, columns * stride - x[2], 0}, 0);
    call.x = b.reshape(call.x, {x[0], x[1], columns, stride * x[3]});
    call.x = b.sliceAxis(call.x, 3, 0, run * x[3]);
    call.filter = b.permute(b.reshape(call.filter, {w[0], w[1], w[2], taps, run}), {0, 4, 1, 2, 3});
    call.filter = b.reshape(call.filter, {w[0], run * w[1], w[2], taps});
    axis = {.size = taps};
    return emit(call);
  }

  /// The cut that leaves the least in a core. Among equals, one that needs no sum.
  Cut chooseCut(const Sliding &sliding) const {
    bool is3d = sliding.window.size() == 3;
    SmallVector<Cut> cuts{{Cut::Groups}, {Cut::Outputs}, {Cut::Positions, 0}, {Cut::Positions, 1},
                          {Cut::Inputs}, {Cut::Taps, 0}, {Cut::Taps, 1}};
    if (is3d)
      cuts = {{Cut::Inputs}, {Cut::Taps, 0}, {Cut::Taps, 1}, {Cut::Taps, 2}};
    llvm::erase_if(cuts, [&](const Cut &cut) { return !cut.canHelp(sliding); });
    invariant(!cuts.empty(), "one tap of one tile of channels fits any chip");
    if (is3d && chooseChannelBlock(roundUp(sliding.input.back(), tileSize), chips) > tileSize)
      return cuts.front();
    return *std::ranges::min_element(cuts, {}, [&](const Cut &cut) {
      if (is3d)
        return cut.kind == Cut::Taps ? -double(cut.lengthIn(sliding)) : 0.0;
      return leastShareOf(cut.partOf(sliding, cut.firstPartOf(sliding)), chips);
    });
  }

  Value divide(WindowCall call, const Cut &cut, int64_t first) {
    Type element = call.element, f32 = b.builder.getF32Type();
    bool isCombined = cut.kind == Cut::Inputs || cut.kind == Cut::Taps;
    if (isCombined && call.kind != WindowCall::Maximum)
      call.element = f32;
    int64_t length = cut.lengthIn(call.sliding());
    Value one = emit(cut.partOf(b, call, 0, first));
    Value other = emit(cut.partOf(b, call, first, length - first));
    if (!isCombined)
      return b.concat({one, other},
                      cut.kind == Cut::Positions ? cut.axis + 1 : std::ssize(call.window) + 1);
    if (call.kind == WindowCall::Maximum)
      return b.apply("maximum", {one, other});
    return b.typecast(b.apply("add", {one, other}), element);
  }

  Builder &b;
  const Chips &chips;
};

} // namespace

Value emitWindow(Builder &b, const WindowCall &call, const Chips &chips) {
  return Splitter(b, chips).emit(call);
}

} // namespace faltung::ttnn
