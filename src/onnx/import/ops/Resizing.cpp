// The specification leaves open how sizes and positions are rounded, which decides the nearest
// element at a tie. They are rounded as in ONNX Runtime, in f32.
#include "onnx/import/ops/Axes.h"
#include "onnx/import/ops/Rules.h"
#include "recipes/Resize.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

struct Axis {
  int64_t length, size;
  float scale = 1;
  /// The part of the axis that "tf_crop_and_resize" takes.
  float start = 0, end = 1;

  bool stays() const { return size == length && scale == 1 && start == 0 && end == 1; }
};

template <typename Real>
Real positionIn(const Axis &axis, StringRef mode, int64_t result, Real scale) {
  auto i = Real(result), last = Real(axis.length - 1), steps = Real(axis.size - 1);
  if (mode == "asymmetric")
    return i / scale;
  if (mode == "tf_half_pixel_for_nn")
    return (i + Real(0.5)) / scale;
  if (mode == "align_corners")
    return axis.size > 1 ? i * last / steps : 0;
  if (mode == "tf_crop_and_resize")
    return axis.size > 1 ? axis.start * last + i * (axis.end - axis.start) * last / steps
                         : Real(0.5) * (axis.start + axis.end) * last;
  if (mode == "pytorch_half_pixel" && axis.size == 1)
    return 0;
  if (mode != "half_pixel_symmetric")
    return (i + Real(0.5)) / scale - Real(0.5);
  Real offset = Real(axis.length) / 2 * (1 - Real(axis.size) / (scale * Real(axis.length)));
  return Real(offset + (i + 0.5) / scale - 0.5);
}

class Resize {
public:
  /// Upsample, and Resize before opset 11, have no attribute but the mode.
  Resize(Node &node, bool isOld) : node(node), x(node.input(0)), isOld(isOld) {
    for (int64_t length : x.shape())
      axes.push_back({length, length});
    named =
        node.has("axes") ? axesOf(node, node.integers("axes"), x.rank()) : axesBetween(0, x.rank());
    if (isOld) {
      setScales(node.has("scales") ? llvm::to_vector_of<Number>(node.reals("scales"))
                                   : llvm::to_vector_of<Number>(node.knownNumbers(1)));
      return;
    }
    coordinates =
        node.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
    rounding =
        node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    StringRef policy =
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (isGiven(2) == isGiven(3))
      node.fail("it must have either scales or sizes");
    if (isGiven(2))
      setScales(node.knownNumbers(2));
    else
      setSizes(node.knownIntegers(3), policy);
    if (crops() && isGiven(1))
      setRegion(node.knownNumbers(1));
  }

  Tensor build() {
    StringRef mode = node.choice("mode", {"nearest", "linear", "cubic", "bilinear"});
    using enum recipes::ResizeFilter;
    recipes::ResizeFilter filter = mode == "nearest" ? Nearest : mode == "cubic" ? Cubic : Linear;
    Shape places, sizes;
    SmallVector<double> scales;
    for (auto [place, axis] : llvm::enumerate(axes))
      if (!axis.stays()) {
        places.push_back(static_cast<int64_t>(place));
        sizes.push_back(axis.size);
        scales.push_back(axis.size > 0 ? exactScale(axis) : 0);
      }
    auto positionOf = [&](int64_t place, int64_t result) {
      const Axis &axis = axes[place];
      return filter == Nearest ? nearest(axis, result)
                               : positionIn(axis, coordinates, result, exactScale(axis));
    };
    bool isRounded = filter != Nearest && !isa<FloatType>(x.elementType());
    Tensor result = recipes::resize(
        isRounded ? convert(x, node.b.builder.getF64Type()) : x,
        {.sizes = sizes,
         .axes = places,
         .scales = scales,
         .filter = filter,
         .antialiases = node.flag("antialias") && filter != Nearest,
         .given = {{positionOf, node.real("cubic_coeff_a", -0.75), node.flag("exclude_outside")}}});
    if (isRounded)
      result = convert(elementwise("round_nearest_even", {result}), x.elementType());
    double outside = node.real("extrapolation_value", 0);
    for (int64_t place : crops() && productOf(result.shape()) > 0 ? places : Shape())
      result = select(isInside(result, place), result, outside);
    return result;
  }

private:
  /// Before opset 13, an empty tensor stands for one that is left out.
  bool isGiven(size_t input) { return node.has(input) && productOf(node.input(input).shape()) > 0; }
  bool crops() const { return coordinates == "tf_crop_and_resize"; }

  /// Weights would show the rounding of a scale that comes from a size.
  double exactScale(const Axis &axis) const {
    return hasExactSizes ? static_cast<double>(axis.size) / static_cast<double>(axis.length)
                         : axis.scale;
  }

  void requireCount(StringRef name, size_t count, size_t perAxis = 1) const {
    if (count != perAxis * named.size())
      node.fail(name + " has " + Twine(count) + " entries for " + Twine(named.size()) + " axes");
  }

  static int64_t sizeOf(float length) {
    return static_cast<int64_t>(std::fmin(std::fmax(length, 0), static_cast<double>(unbounded)));
  }

  void setScales(ArrayRef<Number> scales) {
    requireCount("scales", scales.size());
    for (auto [place, scale] : llvm::zip_equal(named, scales)) {
      if (!(scale > 0))
        node.fail("a scale is not above 0");
      Axis &axis = axes[place];
      axis.scale = static_cast<float>(scale);
      // A whole factor stays exact, however long the axis is.
      axis.size = scale == std::trunc(scale) ? productOf({axis.length, sizeOf(axis.scale)})
                                             : sizeOf(axis.scale * static_cast<float>(axis.length));
    }
  }

  void setSizes(ArrayRef<int64_t> sizes, StringRef policy) {
    requireCount("sizes", sizes.size());
    SmallVector<float> scales;
    for (auto [place, size] : llvm::zip_equal(named, sizes)) {
      Axis &axis = axes[place];
      axis.size = size;
      if (axis.length > 0)
        axis.scale = static_cast<float>(size) / static_cast<float>(axis.length);
      scales.push_back(axis.scale);
    }
    hasExactSizes = policy == "stretch";
    if (hasExactSizes)
      return;
    float scale = policy == "not_larger" ? *llvm::min_element(scales) : *llvm::max_element(scales);
    for (int64_t place : named) {
      axes[place].scale = scale;
      axes[place].size = sizeOf(std::round(scale * static_cast<float>(axes[place].length)));
    }
  }

  void setRegion(ArrayRef<Number> bounds) {
    requireCount("roi", bounds.size(), 2);
    for (auto [i, place] : llvm::enumerate(named)) {
      axes[place].start = static_cast<float>(bounds[i]);
      axes[place].end = static_cast<float>(bounds[named.size() + i]);
    }
  }

  double nearest(const Axis &axis, int64_t result) const {
    // Beyond this, f32 cannot tell neighbours apart.
    bool isShort = std::max(axis.length, axis.size) < 1 << 22;
    double position = isShort ? positionIn(axis, coordinates, result, axis.scale)
                              : positionIn(axis, coordinates, result, exactScale(axis));
    if (isOld ? axis.scale < 1 : rounding == "ceil")
      return std::ceil(position);
    // ONNX Runtime takes a position that rounding has moved by this little for a tie.
    constexpr double reach = 0.5 + 1e-6;
    if (rounding == "round_prefer_floor")
      return std::ceil(position - reach);
    return std::floor(rounding == "floor" ? position : position + reach);
  }

  Tensor isInside(Tensor result, int64_t place) const {
    const Axis &axis = axes[place];
    Shape flags;
    for (int64_t i : llvm::seq(axis.size)) {
      float position = positionIn(axis, coordinates, i, axis.scale);
      flags.push_back(position >= 0 && position <= static_cast<float>(axis.length - 1));
    }
    return spread(node.b.table(flags, {axis.size}, node.b.builder.getI1Type()), result, place);
  }

  Node &node;
  Tensor x;
  bool isOld, hasExactSizes = false;
  SmallVector<Axis> axes;
  /// The axes that the node's lists are for.
  Shape named;
  StringRef coordinates = "asymmetric", rounding = "floor";
};

} // namespace

void addResizing(Rules &rules) {
  rules.add("Resize", [](Node &node) { return Resize(node, node.opset < 11).build(); });
  rules.add("Upsample", [](Node &node) { return Resize(node, /*isOld=*/true).build(); });
}

} // namespace faltung::onnx::reading
