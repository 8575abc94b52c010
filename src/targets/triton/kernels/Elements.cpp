#include "targets/triton/kernels/Elements.h"

#include "kernel/ir/KernelOps.h"
#include "support/Invariant.h"
#include "targets/PythonText.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

#include <charconv>

using namespace mlir;
using faltung::kernel::Interval;

namespace faltung::triton {
namespace {

using Kind = arith::AtomicRMWKind;

unsigned widthOf(Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }

std::string unsignedType(Type type) {
  return type.isInteger(1) ? "tl.int1" : spell("tl.uint{}", widthOf(type));
}

/// The fewest digits that Python reads as this number.
std::string digitsOf(double value, bool isSingle) {
  std::array<char, 32> digits{};
  std::to_chars(digits.begin(), digits.end(), static_cast<float>(value));
  if (!isSingle || static_cast<float>(std::strtod(digits.data(), nullptr)) != value)
    *std::to_chars(digits.begin(), digits.end(), value).ptr = 0;
  std::string text = digits.data();
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

Term floatTerm(const APFloat &value, Type type) {
  // Triton would round or lose the others.
  bool isPlain = !kernel::isHalfFloat(type) && !value.isNaN() && !value.isNegZero() &&
                 !value.isDenormal() && !value.isLargest() && !value.isSmallestNormalized();
  if (!isPlain)
    return {spell("tl.full((), {}, tl.int{}).to({}, bitcast=True)",
                  value.bitcastToAPInt().getSExtValue(), widthOf(type), tritonType(type))};
  Term literal{.isLiteral = true};
  literal.text = value.isInfinity() ? spell("float(\"{}inf\")", value.isNegative() ? "-" : "")
                                    : digitsOf(value.convertToDouble(), type.isF32());
  return type.isF32() ? literal : Term{typedText(literal, type)};
}

/// A formula in which {0} and {1} are the operands.
struct Formula {
  enum Operands : uint8_t {
    /// One of them may be a literal, and indices may differ in width.
    Loose,
    Typed,
    /// The result is unsigned too, unless it is a test or has another type.
    Unsigned,
  };
  std::string text;
  Operands operands = Typed;
};

Formula compareIntegers(arith::CmpIOp op) {
  constexpr std::array signs = {"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  bool isUnsigned = op.getPredicate() >= arith::CmpIPredicate::ult;
  return {std::string("{0} ") + signs[static_cast<size_t>(op.getPredicate())] + " {1}",
          isUnsigned ? Formula::Unsigned : Formula::Loose};
}

Formula compareFloats(arith::CmpFOp op) {
  // In the order of the predicates. Python's are ordered, but for `!=`.
  constexpr std::array formulas = {"({0} < {1}) & ({0} > {1})",
                                   "{0} == {1}",
                                   "{0} > {1}",
                                   "{0} >= {1}",
                                   "{0} < {1}",
                                   "{0} <= {1}",
                                   "({0} < {1}) | ({0} > {1})",
                                   "({0} <= {1}) | ({0} > {1})",
                                   "~(({0} < {1}) | ({0} > {1}))",
                                   "~({0} <= {1})",
                                   "~({0} < {1})",
                                   "~({0} >= {1})",
                                   "~({0} > {1})",
                                   "{0} != {1}",
                                   "~(({0} <= {1}) | ({0} > {1}))",
                                   "~(({0} < {1}) & ({0} > {1}))"};
  return {formulas[static_cast<size_t>(op.getPredicate())], Formula::Loose};
}

/// A quotient is rounded as IEEE says, since a `floor` may follow. That of a sigmoid need not be.
Formula divideFloats(arith::DivFOp op) {
  auto sum = op.getRhs().getDefiningOp<arith::AddFOp>();
  bool isSigmoid = sum && llvm::any_of(sum->getOperands(),
                                       [](Value x) { return x.getDefiningOp<math::ExpOp>(); });
  if (isSigmoid || op.getType().isF64())
    return {"{0} / {1}", Formula::Loose};
  return {"tl.div_rn({0}, {1})"};
}

Formula convert(Operation *op) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  std::string type = tritonType(to), plain = "{0}.to(" + type + ")";
  if (isa<arith::BitcastOp>(op))
    return {"{0}.to(" + type + ", bitcast=True)"};
  if (kernel::isHalfFloat(from))
    return {to.isF32() ? "widen({0})" : "widen({0}).to(" + type + ")"};
  if (kernel::isHalfFloat(to))
    return {"narrow({0}.to(tl.float32), " + type + ")"};
  if (to.isInteger(1))
    return {"({0} & 1) != 0"};
  if (isa<arith::FPToUIOp>(op))
    return {"{0}.to(" + unsignedType(to) + ").to(" + type + ")"};
  if (isa<arith::IndexCastOp>(op))
    return {"tl.cast({0}, " + type + ")", Formula::Loose};
  return {plain, isa<arith::ExtUIOp, arith::UIToFPOp>(op) ? Formula::Unsigned : Formula::Typed};
}

Formula findPlainFormula(Operation *op) {
  Type type = op->getResult(0).getType();
  StringRef name = op->getName().stripDialect();
  // Two narrow indices may have a wide product.
  auto infix = type.isIndex() ? Formula::Typed : Formula::Loose;
  bool isSingle = type.isF32();
  Formula found =
      llvm::StringSwitch<Formula>(name)
          .Cases({"addf", "addi"}, {"{0} + {1}", infix})
          .Cases({"subf", "subi"}, {"{0} - {1}", infix})
          .Cases({"mulf", "muli"}, {"{0} * {1}", infix})
          .Case("andi", {"{0} & {1}", infix})
          .Case("ori", {"{0} | {1}", infix})
          .Case("xori", {"{0} ^ {1}", infix})
          .Case("divsi", {"{0} // {1}"})
          .Case("remsi", {"{0} % {1}"})
          .Case("shli", {"{0} << {1}"})
          .Case("shrsi", {"{0} >> {1}"})
          .Case("divui", {"{0} // {1}", Formula::Unsigned})
          .Case("remui", {"{0} % {1}", Formula::Unsigned})
          .Case("shrui", {"{0} >> {1}", Formula::Unsigned})
          .Case("maxsi", {"tl.maximum({0}, {1})", Formula::Loose})
          .Case("minsi", {"tl.minimum({0}, {1})", Formula::Loose})
          .Case("maxui", {"tl.maximum({0}, {1})", Formula::Unsigned})
          .Case("minui", {"tl.minimum({0}, {1})", Formula::Unsigned})
          .Case("maximumf", {"maximum({0}, {1})", Formula::Loose})
          .Case("minimumf", {"minimum({0}, {1})", Formula::Loose})
          .Case("ctpop", {"count_ones({0}.to(tl.uint64))", Formula::Unsigned})
          .Case("ctlz", {llvm::utostr(widthOf(type)) + " - count_digits({0}.to(tl.uint64))",
                         Formula::Unsigned})
          // `0 - x` would lose the sign of zero.
          .Case("negf", {"{0} * -1.0"})
          .Cases({"absf", "absi"}, {"tl.abs({0})"})
          .Case("exp", {isSingle ? "tl.exp({0})" : "libdevice.exp({0})"})
          .Case("sqrt", {isSingle ? "tl.sqrt_rn({0})" : "libdevice.sqrt({0})"})
          .Case("remf", {"libdevice.fmod({0}, {1})"})
          .Case("powf", {"libdevice.pow({0}, {1})"})
          .Case("roundeven", {"libdevice.rint({0})"})
          .Default({});
  if (!found.text.empty())
    return found;
  invariant(isa<math::MathDialect>(op->getDialect()), "the Triton target can write " + name);
  return {("libdevice." + name + (op->getNumOperands() == 1 ? "({0})" : "({0}, {1})")).str()};
}

Formula findFormula(Operation *op) {
  if (isa<CastOpInterface>(op))
    return convert(op);
  invariant(llvm::none_of(op->getOperandTypes(), kernel::isHalfFloat),
            "arithmetic on 16-bit floats is widened");
  return llvm::TypeSwitch<Operation *, Formula>(op)
      .Case(compareIntegers)
      .Case(compareFloats)
      .Case(divideFloats)
      .Default(findPlainFormula);
}

/// Clamps are what keeps an address narrow, and what shows that it needs no mask.
Interval rangeOfResult(Operation *op, ArrayRef<Term> operands) {
  Interval a = operands.front().range, b = operands.back().range;
  if (isa<arith::MinSIOp>(op))
    return {std::min(a.least, b.least), std::min(a.most, b.most)};
  if (isa<arith::MaxSIOp>(op))
    return {std::max(a.least, b.least), std::max(a.most, b.most)};
  if (isa<arith::MinUIOp>(op) && b.least >= 0)
    return {0, b.most};
  if (isa<arith::ExtSIOp, arith::IndexCastOp, arith::TruncIOp>(op) && isNarrow(a) &&
      widthOf(op->getResult(0).getType()) >= 32)
    return a;
  return Interval::unknown();
}

/// Gives an index the width that its range calls for.
Term name(KernelText &text, Term result, Type type, bool isWide) {
  if (type.isIndex() && isWide && isNarrow(result.range))
    result.text = spell("({}).to(tl.int32)", result.text);
  result.text = text.let("v", result.text);
  return result;
}

} // namespace

std::string tritonType(Type type) {
  return "tl." + (type.isIndex() ? "int64" : type.isInteger(1) ? "int1" : elementName(type));
}

Term constantTerm(TypedAttr value) {
  Type type = value.getType();
  if (auto number = dyn_cast<FloatAttr>(value))
    return floatTerm(number.getValue(), type);
  APInt bits = cast<IntegerAttr>(value).getValue();
  int64_t number = type.isInteger(1) ? bits.getBoolValue() : bits.getSExtValue();
  Term term{.text = llvm::itostr(number), .isLiteral = true};
  if (isNarrow({number, number}))
    term.range = {number, number};
  // Triton takes a literal for an int32.
  if (widthOf(type) >= 32 && isNarrow(term.range))
    return term;
  return {.text = typedText(term, type), .range = term.range};
}

std::string typedText(const Term &term, Type type) {
  if (term.isLiteral)
    return spell("tl.full((), {}, {})", term.text, tritonType(type));
  return type.isIndex() && isNarrow(term.range) ? spell("tl.cast({}, tl.int64)", term.text)
                                                : term.text;
}

StringRef zeroText(Type type) { return isa<FloatType>(type) ? "0.0" : "0"; }

Term writeSelect(KernelText &text, const Term &condition, const Term &ifTrue, const Term &ifFalse,
                 Type type) {
  bool needsType = ifTrue.isLiteral && ifFalse.isLiteral;
  Term result{.text = spell("tl.where({}, {}, {})", condition.text,
                            needsType ? typedText(ifTrue, type) : ifTrue.text, ifFalse.text),
              .range = {std::min(ifTrue.range.least, ifFalse.range.least),
                        std::max(ifTrue.range.most, ifFalse.range.most)}};
  for (const Term *operand : {&condition, &ifTrue, &ifFalse})
    result.dependOn(*operand);
  return name(text, result, type, needsType);
}

Term writeElementOp(KernelText &text, Operation *op, ArrayRef<Term> operands) {
  Type from = op->getOperand(0).getType(), type = op->getResult(0).getType();
  if (isa<arith::SelectOp>(op))
    return writeSelect(text, operands[0], operands[1], operands[2], type);

  Formula formula = findFormula(op);
  bool isLoose =
      formula.operands == Formula::Loose && !llvm::all_of(operands, std::mem_fn(&Term::isLiteral));
  bool isWide = !isLoose || !from.isIndex();
  Term result{.range = rangeOfResult(op, operands)};
  SmallVector<std::string> texts;
  for (const Term &operand : operands) {
    texts.push_back(isLoose ? operand.text : typedText(operand, from));
    if (formula.operands == Formula::Unsigned)
      texts.back() += ".to(" + unsignedType(from) + ")";
    isWide |= !isNarrow(operand.range);
    result.dependOn(operand);
  }
  result.text =
      llvm::formatv(/*Validate=*/false, formula.text.c_str(), texts.front(), texts.back());
  if (formula.operands == Formula::Unsigned && type == from)
    result.text = spell("({}).to({})", result.text, tritonType(type));
  if (type.isInteger(1) && (from != type || isa<arith::CmpIOp>(op)))
    result.text = truthOf(result.text, result.axes);
  return name(text, result, type, isWide);
}

static bool isUnsigned(Kind kind) { return kind == Kind::maxu || kind == Kind::minu; }

std::string Combiner::identity() const {
  OpBuilder builder(type.getContext());
  TypedAttr value = arith::getIdentityValueAttr(kind, type, builder, builder.getUnknownLoc());
  return admit(constantTerm(value), {});
}

std::string Combiner::admit(const Term &value, const Mask &mask) const {
  std::string text = typedText(value, type);
  if (isUnsigned(kind))
    text += ".to(" + unsignedType(type) + ")";
  return mask.isFull() ? text : spell("tl.where({}, {}, {})", mask.text(), text, identity());
}

std::string Combiner::combine(const std::string &one, const std::string &other) const {
  const char *formula = llvm::StringSwitch<const char *>(arith::stringifyAtomicRMWKind(kind))
                            .StartsWith("add", "{} + {}")
                            .StartsWith("mul", "{} * {}")
                            .Case("maximumf", "maximum({}, {})")
                            .Case("minimumf", "minimum({}, {})")
                            .StartsWith("max", "tl.maximum({}, {})")
                            .StartsWith("min", "tl.minimum({}, {})")
                            .Case("andi", "{} & {}")
                            .Case("ori", "{} | {}")
                            .Default("{} ^ {}");
  return spell(formula, one, other);
}

std::string Combiner::fold(const std::string &tile, Axes axis) const {
  return spell("fold({}, {}, \"{}\")", tile, axis == rowAxis ? 0 : 1,
               arith::stringifyAtomicRMWKind(kind));
}

} // namespace faltung::triton
