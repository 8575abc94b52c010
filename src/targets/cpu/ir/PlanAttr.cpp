#include "targets/cpu/ir/PlanAttr.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

using Sizes = SmallVector<int64_t, 4>;

template <typename T>
using Field = std::pair<StringLiteral, T ConvPlan::*>;

constexpr Field<Sizes> lists[] = {{"tile", &ConvPlan::tile},
                                  {"pattern", &ConvPlan::pattern},
                                  {"block", &ConvPlan::block},
                                  {"usual_block", &ConvPlan::usualBlock}};

constexpr Field<int64_t> sizes[] = {
    {"input_block", &ConvPlan::inputBlock},
    {"output_block", &ConvPlan::outputBlock},
    {"rows", &ConvPlan::rows},
    {"short_rows", &ConvPlan::shortRows},
    {"columns", &ConvPlan::columns},
    {"direct_rows", &ConvPlan::directRows},
    {"lanes", &ConvPlan::lanes},
    {"unroll", &ConvPlan::unroll},
    {"sparse_columns", &ConvPlan::sparseColumns},
    {"sparse_depth", &ConvPlan::sparseDepth},
    {"uncached_from", &ConvPlan::uncachedFrom},
};

constexpr Field<bool> flags[] = {
    {"planar_patch", &ConvPlan::hasPlanarPatch},
    {"reads_in_place", &ConvPlan::readsInPlace},
    {"writes_from_registers", &ConvPlan::writesFromRegisters},
    {"finishes_rows", &ConvPlan::finishesRows},
    {"pairs_channels", &ConvPlan::pairsChannels},
    {"transforms_filter_late", &ConvPlan::transformsFilterLate},
    {"reads_filter_in_place", &ConvPlan::readsFilterInPlace},
    {"streams_filter", &ConvPlan::streamsFilter},
    {"streams_scratch", &ConvPlan::streamsScratch},
    {"streams_tiles", &ConvPlan::streamsTiles},
    {"streams_input", &ConvPlan::streamsInput},
    {"streams_results", &ConvPlan::streamsResults},
    {"looks_ahead", &ConvPlan::looksAhead},
    {"owns_results", &ConvPlan::ownsResults},
};

template <typename T, size_t count>
T *findField(ConvPlan &plan, const Field<T> (&fields)[count], StringRef name) {
  const auto *field = llvm::find_if(fields, [&](auto &known) { return known.first == name; });
  return field == std::end(fields) ? nullptr : &(plan.*field->second);
}

ParseResult parseSize(AsmParser &parser, int64_t &size) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseInteger(size))
    return failure();
  return size < 1 ? parser.emitError(loc, "the sizes of a plan are positive")
                  : ParseResult::success();
}

ParseResult parseField(AsmParser &parser, ConvPlan &plan) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  if (bool *flag = findField(plan, flags, name)) {
    *flag = true;
    return success();
  }
  if (int64_t *size = findField(plan, sizes, name))
    return failure(parser.parseEqual() || parseSize(parser, *size));
  if (Sizes *list = findField(plan, lists, name))
    return failure(parser.parseEqual() ||
                   parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
                     return parseSize(parser, list->emplace_back());
                   }));
  return parser.emitError(loc) << "a plan has no field '" << name << "'";
}

} // namespace

static llvm::hash_code hash_value(const ConvPlan &plan) {
  return llvm::hash_combine(plan.algorithm, ArrayRef(plan.tile), ArrayRef(plan.block),
                            plan.inputBlock, plan.outputBlock);
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  std::string name;
  if (parser.parseLess() || parser.parseKeywordOrString(&name))
    return {};
  std::optional<Algorithm> algorithm = symbolizeAlgorithm(name);
  if (!algorithm) {
    parser.emitError(loc) << "there is no algorithm '" << name << "'";
    return {};
  }
  ConvPlan plan{.algorithm = *algorithm};
  while (succeeded(parser.parseOptionalComma()))
    if (parseField(parser, plan))
      return {};
  return parser.parseGreater() ? Attribute() : get(parser.getContext(), plan);
}

void PlanAttr::print(AsmPrinter &printer) const {
  const ConvPlan &plan = getPlan();
  printer << '<';
  printer.printKeywordOrString(stringifyAlgorithm(plan.algorithm));
  for (auto [name, member] : lists)
    if (!(plan.*member).empty())
      printer << ", " << name << " = [" << ArrayRef(plan.*member) << ']';
  for (auto [name, member] : sizes)
    if (plan.*member != 1)
      printer << ", " << name << " = " << plan.*member;
  for (auto [name, member] : flags)
    if (plan.*member)
      printer << ", " << name;
  printer << '>';
}

void encodePlan(const ConvPlan &plan, runtime::Encoder &out) {
  out.u64(static_cast<uint64_t>(plan.algorithm));
  for (auto [name, member] : lists) {
    out.u64((plan.*member).size());
    for (int64_t size : plan.*member)
      out.u64(size);
  }
  for (auto [name, member] : sizes)
    out.u64(plan.*member);
  for (auto [name, member] : flags)
    out.u64(plan.*member);
}

ConvPlan decodePlan(runtime::Decoder &in) {
  ConvPlan plan{.algorithm = static_cast<Algorithm>(in.u64())};
  for (auto [name, member] : lists)
    for (uint64_t count = in.u64(); count > 0; --count)
      (plan.*member).push_back(static_cast<int64_t>(in.u64()));
  for (auto [name, member] : sizes)
    plan.*member = static_cast<int64_t>(in.u64());
  for (auto [name, member] : flags)
    plan.*member = in.u64() != 0;
  return plan;
}

} // namespace faltung::cpu

#include "targets/cpu/ir/CpuDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "targets/cpu/ir/PlanAttr.cpp.inc"

void faltung::cpu::CpuDialect::registerAttributes() { addAttributes<PlanAttr>(); }
