#include "kernel/indexing/IndexSpace.h"

#include "support/Invariant.h"

#include "support/SortStably.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using llvm::divideFloorSigned;

namespace faltung::kernel {
namespace {

/// The last dimension that an expression uses. Terms are kept in this order, which is that of the
/// loops around them, so that partial sums are loop invariant.
int lastDimension(AffineExpr expr) {
  if (auto binary = dyn_cast<AffineBinaryOpExpr>(expr))
    return std::max(lastDimension(binary.getLHS()), lastDimension(binary.getRHS()));
  auto dimension = dyn_cast<AffineDimExpr>(expr);
  return dimension ? static_cast<int>(dimension.getPosition()) : -1;
}

bool comesBefore(const IndexForm::Term &a, const IndexForm::Term &b) {
  return std::tuple(lastDimension(a.digit.source), -a.digit.divisor, a.digit.modulus) <
         std::tuple(lastDimension(b.digit.source), -b.digit.divisor, b.digit.modulus);
}

/// Whether the digit can be cut into a high part and a low part below `base`.
bool splitsAt(const Digit &digit, int64_t base) {
  return digit.modulus % base == 0 && digit.divisor <= unbounded / base;
}

} // namespace

Interval Interval::unknown() { return {-unbounded, unbounded}; }

SmallVector<int64_t> rowMajorStrides(ArrayRef<int64_t> extents) {
  SmallVector<int64_t> strides(extents.size(), 1);
  for (size_t axis = extents.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * extents[axis - 1];
  return strides;
}

IndexSpace::IndexSpace(MLIRContext *context, ArrayRef<int64_t> extents) : context(context) {
  for (int64_t extent : extents)
    ranges.push_back(Interval::below(std::max<int64_t>(extent, 1)));
}

AffineExpr IndexSpace::addDimension(Interval range) {
  ranges.push_back(range);
  return dimension(ranges.size() - 1);
}

AffineExpr IndexSpace::dimension(unsigned position) const {
  return getAffineDimExpr(position, context);
}

AffineExpr IndexSpace::constant(int64_t value) const {
  return getAffineConstantExpr(value, context);
}

IndexForm IndexSpace::formOf(AffineExpr expr) {
  if (!isa<AffineBinaryOpExpr>(expr))
    return parse(expr);
  if (auto known = forms.find(expr); known != forms.end())
    return known->second;
  IndexForm form = parse(expr);
  forms[expr] = form;
  return form;
}

IndexForm IndexSpace::parse(AffineExpr expr) {
  if (auto value = dyn_cast<AffineConstantExpr>(expr))
    return {{}, value.getValue()};
  if (auto dimension = dyn_cast<AffineDimExpr>(expr)) {
    invariant(dimension.getPosition() < size(), "an index uses only the dimensions of its space");
    Interval range = ranges[dimension.getPosition()];
    return range.isPoint() ? IndexForm{{}, range.least} : IndexForm{{{{expr}, 1}}, 0};
  }
  auto binary = cast<AffineBinaryOpExpr>(expr);
  IndexForm left = formOf(binary.getLHS());
  IndexForm right = formOf(binary.getRHS());
  IndexForm result;
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    accumulate(left, right, 1);
    return left;
  case AffineExprKind::Mul:
    if (!right.terms.empty())
      std::swap(left, right);
    accumulate(result, left, right.offset);
    return result;
  case AffineExprKind::Mod:
    return divide(left, right.offset).remainder;
  case AffineExprKind::CeilDiv:
    left.offset += right.offset - 1;
    return divide(left, right.offset).quotient;
  default:
    return divide(left, right.offset).quotient;
  }
}

IndexForm IndexSpace::formOf(Digit digit) {
  if (digit.modulus == 1)
    return {};
  Interval whole = rangeOf(Digit{digit.source, digit.divisor, 0});
  if (whole.isPoint())
    return {{}, digit.modulus ? llvm::mod(whole.least, digit.modulus) : whole.least};
  if (whole.least >= 0 && whole.most < digit.modulus)
    digit.modulus = 0;
  return digit.isWhole() ? formOf(digit.source) : IndexForm{{{digit, 1}}, 0};
}

AffineExpr IndexSpace::exprOf(const IndexForm &form) const {
  // MLIR would drop the steps that do nothing, but only after it has uniqued their constants.
  AffineExpr sum;
  for (const auto &[digit, scale] : form.terms) {
    AffineExpr part = digit.divisor == 1 ? digit.source : digit.source.floorDiv(digit.divisor);
    part = digit.modulus ? part % digit.modulus : part;
    part = scale == 1 ? part : part * scale;
    sum = sum ? sum + part : part;
  }
  if (!sum)
    return constant(form.offset);
  return form.offset ? sum + form.offset : sum;
}

Interval IndexSpace::rangeOf(const Digit &digit) {
  if (digit.modulus)
    return Interval::below(digit.modulus);
  auto dimension = dyn_cast<AffineDimExpr>(digit.source);
  Interval range = dimension ? ranges[dimension.getPosition()] : rangeOf(digit.source);
  auto divided = [&](int64_t bound) {
    return std::abs(bound) == unbounded ? bound : divideFloorSigned(bound, digit.divisor);
  };
  return {divided(range.least), divided(range.most)};
}

Interval IndexSpace::rangeOf(const IndexForm &form) {
  __int128 least = form.offset;
  __int128 most = form.offset;
  for (const auto &[digit, scale] : form.terms) {
    Interval range = rangeOf(digit);
    if (range.least == -unbounded || range.most == unbounded)
      return Interval::unknown();
    least += static_cast<__int128>(scale) * (scale > 0 ? range.least : range.most);
    most += static_cast<__int128>(scale) * (scale > 0 ? range.most : range.least);
  }
  return {saturate(least), saturate(most)};
}

void IndexSpace::accumulate(IndexForm &sum, const IndexForm &addend, int64_t scale) {
  sum.offset += addend.offset * scale;
  for (const IndexForm::Term &term : addend.terms) {
    auto *same = llvm::find_if(sum.terms, [&](auto &other) { return other.digit == term.digit; });
    if (same != sum.terms.end())
      same->scale += term.scale * scale;
    else
      sum.terms.push_back({term.digit, term.scale * scale});
  }
  llvm::erase_if(sum.terms, [](auto &term) { return term.scale == 0; });
  if (!joinDigits(sum))
    sortStably(sum.terms, comesBefore);
}

bool IndexSpace::joinDigits(IndexForm &form) {
  for (auto [low, lowScale] : form.terms) {
    for (auto [high, highScale] : form.terms) {
      if (!low.modulus || high.source != low.source || high.divisor != low.divisor * low.modulus ||
          highScale != lowScale * low.modulus)
        continue;
      llvm::erase_if(form.terms,
                     [&](auto &term) { return term.digit == low || term.digit == high; });
      accumulate(form, formOf(Digit{low.source, low.divisor, low.modulus * high.modulus}),
                 lowScale);
      return true;
    }
  }
  return false;
}

std::optional<IndexSpace::Division> IndexSpace::divideExactly(const IndexForm &form,
                                                              int64_t divisor, bool splitDigits) {
  Division result;
  result.remainder.offset = form.offset;
  for (const auto &[digit, scale] : form.terms) {
    int64_t base = scale > 0 && divisor % scale == 0 ? divisor / scale : 0;
    if (scale % divisor == 0) {
      result.quotient.terms.push_back({digit, scale / divisor});
    } else if (splitDigits && base && splitsAt(digit, base)) {
      accumulate(result.quotient,
                 formOf(Digit{digit.source, digit.divisor * base, digit.modulus / base}), 1);
      accumulate(result.remainder, formOf(Digit{digit.source, digit.divisor, base}), scale);
    } else {
      result.remainder.terms.push_back({digit, scale});
    }
  }
  Interval rest = rangeOf(result.remainder);
  int64_t whole = divideFloorSigned(rest.least, divisor);
  if (whole != divideFloorSigned(rest.most, divisor))
    return std::nullopt;
  accumulate(result.quotient, {{}, whole}, 1);
  accumulate(result.remainder, {{}, whole}, -divisor);
  return result;
}

IndexSpace::Division IndexSpace::divide(const IndexForm &form, int64_t divisor) {
  invariant(divisor > 0, "an index is divided only by a positive constant");
  for (bool splitDigits : {false, true})
    if (std::optional<Division> exact = divideExactly(form, divisor, splitDigits))
      return *exact;

  // `(16 * a + lane) floordiv 48` is `a floordiv 3`: divide by a factor first.
  for (const IndexForm::Term &term : form.terms) {
    int64_t factor = std::gcd(divisor, term.scale);
    if (factor == 1 || factor == divisor)
      continue;
    if (std::optional<Division> first = divideExactly(form, factor, false)) {
      Division second = divide(first->quotient, divisor / factor);
      accumulate(first->remainder, second.remainder, factor);
      return {second.quotient, first->remainder};
    }
  }
  AffineExpr source = exprOf(form);
  return {formOf(Digit{source, divisor, 0}), formOf(Digit{source, 1, divisor})};
}

std::optional<int64_t> IndexSpace::strideOf(AffineExpr expr, AffineExpr dimension) {
  unsigned position = cast<AffineDimExpr>(dimension).getPosition();
  int64_t stride = 0;
  for (const auto &[digit, scale] : formOf(expr).terms) {
    if (digit == Digit{dimension})
      stride = scale;
    else if (digit.source.isFunctionOfDim(position))
      return std::nullopt;
  }
  return stride;
}

AffineExpr IndexSpace::linearize(ArrayRef<AffineExpr> indices, ArrayRef<int64_t> extents) {
  IndexForm sum;
  for (auto [index, stride] : llvm::zip_equal(indices, rowMajorStrides(extents)))
    accumulate(sum, formOf(index), stride);
  return exprOf(sum);
}

SmallVector<AffineExpr> IndexSpace::delinearize(AffineExpr position, ArrayRef<int64_t> extents) {
  SmallVector<AffineExpr> indices(extents.size(), constant(0));
  IndexForm rest = formOf(position);
  // The outermost axis that is longer than one takes what is left, with no modulus.
  size_t first = llvm::find_if(extents, [](int64_t size) { return size > 1; }) - extents.begin();
  for (size_t axis = extents.size(); axis > first + 1; --axis) {
    Division step = divide(rest, std::max<int64_t>(extents[axis - 1], 1));
    indices[axis - 1] = exprOf(step.remainder);
    rest = step.quotient;
  }
  if (first < extents.size())
    indices[first] = exprOf(rest);
  return indices;
}

} // namespace faltung::kernel
