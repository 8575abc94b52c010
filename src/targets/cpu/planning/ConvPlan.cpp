#include "targets/cpu/planning/ConvPlan.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr std::array<StringLiteral, 5> algorithmNames = {"direct", "winograd", "depthwise",
                                                         "inner-product", "sliding"};

constexpr std::array<std::pair<StringLiteral, int64_t ConvPlan::*>, 7> sizes = {{
    {"input_block", &ConvPlan::inputBlock},
    {"output_block", &ConvPlan::outputBlock},
    {"rows", &ConvPlan::rows},
    {"columns", &ConvPlan::columns},
    {"direct_rows", &ConvPlan::directRows},
    {"lanes", &ConvPlan::lanes},
    {"unroll", &ConvPlan::unroll},
}};

constexpr std::array<std::pair<StringLiteral, SmallVector<int64_t, 4> ConvPlan::*>, 2> lists = {
    {{"tile", &ConvPlan::tile}, {"block", &ConvPlan::block}}};

constexpr std::array<std::pair<StringLiteral, bool ConvPlan::*>, 6> flags = {{
    {"planar_patch", &ConvPlan::hasPlanarPatch},
    {"reads_in_place", &ConvPlan::readsInPlace},
    {"writes_from_registers", &ConvPlan::writesFromRegisters},
    {"transforms_filter_late", &ConvPlan::transformsFilterLate},
    {"streams_filter", &ConvPlan::streamsFilter},
    {"streams_scratch", &ConvPlan::streamsScratch},
}};

std::string describeShortCuts(const ConvPlan &plan) {
  return std::string(plan.readsInPlace ? ", reads in place" : "") +
         (plan.hasPlanarPatch ? ", planar patch" : "") +
         (plan.writesFromRegisters ? ", writes from registers" : "") +
         (plan.transformsFilterLate ? ", transforms filter late" : "");
}

} // namespace

DictionaryAttr ConvPlan::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  NamedAttrList fields;
  fields.append("algorithm", builder.getStringAttr(algorithmNames[static_cast<int>(algorithm)]));
  for (auto [name, member] : sizes)
    fields.append(name, builder.getI64IntegerAttr(this->*member));
  for (auto [name, member] : lists)
    fields.append(name, builder.getDenseI64ArrayAttr(this->*member));
  for (auto [name, member] : flags)
    if (this->*member)
      fields.append(name, builder.getUnitAttr());
  return fields.getDictionary(context);
}

std::optional<ConvPlan> ConvPlan::fromAttribute(DictionaryAttr attribute, size_t axes) {
  ConvPlan plan;
  auto algorithm = attribute.getAs<StringAttr>("algorithm");
  const auto *known = llvm::find(algorithmNames, algorithm ? algorithm.getValue() : "");
  if (known == algorithmNames.end())
    return std::nullopt;
  plan.algorithm = static_cast<Algorithm>(known - algorithmNames.begin());
  for (auto [name, member] : sizes) {
    auto size = attribute.getAs<IntegerAttr>(name);
    if (!size || size.getInt() < 1)
      return std::nullopt;
    plan.*member = size.getInt();
  }
  for (auto [name, member] : lists) {
    auto list = attribute.getAs<DenseI64ArrayAttr>(name);
    if (!list || list.asArrayRef().size() != axes || *llvm::min_element(list.asArrayRef()) < 1)
      return std::nullopt;
    (plan.*member).assign(list.asArrayRef());
  }
  for (auto [name, member] : flags)
    plan.*member = attribute.contains(name);
  return plan;
}

std::string ConvPlan::describe() const {
  std::string text = algorithmNames[static_cast<int>(algorithm)].str();
  if (algorithm == Algorithm::Winograd) {
    auto spatial = ArrayRef(tile).drop_while([](int64_t size) { return size == 1; });
    text += llvm::formatv(" {0:$[x]}", llvm::make_range(spatial.begin(), spatial.end()));
  }
  return text + llvm::formatv(", {0}x{1}", rows, columns).str() + describeShortCuts(*this);
}

std::string ConvPlan::describeMethod() const {
  return algorithmNames[static_cast<size_t>(algorithm)].str() + describeShortCuts(*this);
}

} // namespace faltung::cpu
