#include "targets/triton/kernels/Indices.h"

#include "support/Integers.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {
namespace {

/// Unlike `.to`, this takes the plain number that the interpreter makes of a loop's variable.
std::string widened(const std::string &index) { return spell("tl.cast({}, tl.int64)", index); }

std::string narrowed(const std::string &index) { return spell("tl.cast({}, tl.int32)", index); }

} // namespace

std::string BlockSize::count(int64_t extent) const {
  return llvm::isDigit(text.front()) ? llvm::itostr(divideUp(extent, most))
                                     : spell("(({0} + {1}) // {1})", extent - 1, text);
}

AffineExpr Indices::addVariable(Term term) {
  variables.push_back(std::move(term));
  return space.simplify(space.addDimension(variables.back().range));
}

AffineExpr Indices::addCounter(const std::string &name, int64_t extent) {
  Interval range = Interval::below(extent);
  return addVariable({.text = isNarrow(range) ? name : widened(name), .range = range});
}

std::string Indices::takeFromProgram(StringRef stem, const std::string &count) {
  if (count == "1")
    return "0";
  std::string digit = text.assign(stem, program + " % " + count);
  program += " // " + count;
  return digit;
}

AffineExpr Indices::takeFromProgram(StringRef stem, int64_t count) {
  return addCounter(takeFromProgram(stem, llvm::itostr(count)), count);
}

Lanes Indices::addLanes(StringRef stem, Axes axis, const BlockSize &size, const std::string &block,
                        int64_t extent, int64_t reach) {
  Term term{.axes = axis, .range = Interval::below(extent)};
  std::string lanes =
      spell("tl.arange(0, {})[{}]", size.text, axis == rowAxis ? ":, None" : "None, :");
  if (block != "0")
    lanes = spell("{} * {} + {}", isNarrow({0, std::max(extent, reach)}) ? block : widened(block),
                  size.text, lanes);
  term.text = text.assign(stem, lanes);
  if (extent % size.most != 0 || reach > extent)
    term.valid = {text.assign("is_" + stem.str(), spell("{} < {}", term.text, extent)), axis};
  return {addVariable(term), term.valid};
}

Term Indices::materialize(const Digit &digit) {
  auto dimension = dyn_cast<AffineDimExpr>(digit.source);
  Term term = dimension ? variables[dimension.getPosition()] : materialize(digit.source);
  if (digit.isWhole())
    return term;
  // Triton's own division rounds toward zero.
  bool isSigned = term.range.least < 0;
  if (digit.divisor != 1)
    term.text =
        text.let("i", spell(isSigned ? "floor_div({}, {})" : "{} // {}", term.text, digit.divisor));
  if (digit.modulus)
    term.text =
        text.let("i", spell(isSigned ? "floor_mod({}, {})" : "{} % {}", term.text, digit.modulus));
  bool wasNarrow = isNarrow(term.range);
  term.range = space.rangeOf(digit);
  if (!wasNarrow && isNarrow(term.range))
    term.text = text.let("i", narrowed(term.text));
  return term;
}

/// The text may need brackets.
Term Indices::addUp(const IndexForm &form) {
  Term sum{.range = space.rangeOf(space.exprOf(form)), .isLiteral = form.terms.empty()};
  auto digits =
      llvm::map_to_vector(form.terms, [&](auto &term) { return materialize(term.digit); });
  int64_t bound = std::abs(form.offset);
  for (auto [digit, term] : llvm::zip_equal(digits, form.terms)) {
    int64_t magnitude = std::max(-digit.range.least, digit.range.most);
    bound = saturate(__int128{bound} + productOf({magnitude, std::abs(term.scale)}));
  }
  bool isWide = !isNarrow({0, bound});

  auto add = [&](int64_t sign, const std::string &part) {
    sum.text += (sum.text.empty() ? (sign < 0 ? "-" : "") : sign < 0 ? " - " : " + ") + part;
  };
  for (auto [digit, term] : llvm::zip_equal(digits, form.terms)) {
    std::string part = isWide && isNarrow(digit.range) ? widened(digit.text) : digit.text;
    add(term.scale,
        std::abs(term.scale) == 1 ? part : spell("{} * {}", part, std::abs(term.scale)));
    sum.dependOn(digit);
  }
  if (form.offset != 0 || sum.isLiteral)
    add(form.offset, llvm::itostr(std::abs(form.offset)));
  if (sum.isLiteral && isWide)
    return {.text = spell("tl.full((), {}, tl.int64)", sum.text), .range = sum.range};
  if (isWide && isNarrow(sum.range))
    sum.text = narrowed(sum.text);
  return sum;
}

Term Indices::materialize(AffineExpr index) {
  IndexForm form = space.formOf(index);
  if (form.terms.size() == 1 && form.terms.front().scale == 1 && form.offset == 0)
    return materialize(form.terms.front().digit);
  Term sum = addUp(form);
  if (!sum.isLiteral)
    sum.text = text.let("i", sum.text);
  return sum;
}

Term Indices::point(StringRef pointer, AffineExpr address) {
  IndexForm form = space.formOf(address);
  std::array<IndexForm, 4> parts;
  parts[noAxes].offset = form.offset;
  for (const IndexForm::Term &term : form.terms)
    parts[materialize(term.digit).axes].terms.push_back(term);

  Term place{.text = pointer.str()};
  for (Axes axes : {rowAxis, columnAxis, bothAxes, noAxes}) {
    if (parts[axes].terms.empty() && parts[axes].offset == 0)
      continue;
    Term part = addUp(parts[axes]);
    bool isSum = parts[axes].terms.size() + (parts[axes].offset != 0) > 1;
    place.text += spell(isSum ? " + ({})" : " + {}", part.text);
    place.dependOn(part);
  }
  return place;
}

AffineExpr Indices::clamp(AffineExpr index, int64_t most) {
  Interval range = space.rangeOf(index);
  if (isWithin(index, most + 1))
    return index;
  if (range.isPoint() || most == 0)
    return space.constant(std::clamp<int64_t>(range.least, 0, most));
  Term term = materialize(index);
  std::string clamped = spell("tl.minimum(tl.maximum({}, 0), {})", widened(term.text), most);
  term.range = {0, most};
  term.text = text.let("i", isNarrow(term.range) ? narrowed(clamped) : clamped);
  return addVariable(term);
}

bool Indices::isWithin(AffineExpr index, int64_t extent) {
  Interval range = space.rangeOf(index);
  return range.least >= 0 && range.most < extent;
}

Mask Indices::within(AffineExpr index, int64_t extent) {
  if (isWithin(index, extent))
    return {};
  Term term = materialize(index);
  if (term.isLiteral)
    return {text.let("inside", "tl.full((), 0, tl.int1)"), noAxes};
  std::string test = term.range.least >= 0 ? spell("{} < {}", term.text, extent)
                     : term.range.most < extent
                         ? spell("{} >= 0", term.text)
                         : spell("({0} >= 0) & ({0} < {1})", term.text, extent);
  return term.valid & Mask(text.let("inside", truthOf(test, term.axes)), term.axes);
}

} // namespace faltung::triton
