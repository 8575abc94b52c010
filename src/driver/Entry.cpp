#include "driver/Entry.h"

#include "graph/ArgumentTypes.h"
#include "runtime/Descriptions.h"
#include "stablehlo/EntryAttributes.h"
#include "stablehlo/RuntimeTypes.h"
#include "stablehlo/Types.h"

#include "mlir/IR/SymbolTable.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung {
namespace {

std::optional<runtime::TensorType> convertType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return std::nullopt;
  std::optional<runtime::ElementType> element = stablehlo::runtimeTypeOf(tensor.getElementType());
  if (!element)
    return std::nullopt;
  return runtime::TensorType{*element, tensor.getShape().vec()};
}

std::string nameOfArgument(func::FuncOp function, unsigned index) {
  for (StringRef attribute : {nameAttribute.data(), "jax.arg_info", "ttir.name"})
    if (auto name = function.getArgAttrOfType<StringAttr>(index, attribute))
      return name.str();
  auto name = dyn_cast<NameLoc>(function.getArgument(index).getLoc());
  return name ? name.getName().str() : "";
}

std::string nameOfResult(func::FuncOp function, unsigned index) {
  for (StringRef attribute : {nameAttribute.data(), "jax.result_info"})
    if (auto name = function.getResultAttrOfType<StringAttr>(index, attribute))
      return name.str();
  return "";
}

FailureOr<runtime::Check> readCheck(func::FuncOp function, unsigned index) {
  auto refuse = [&] {
    return emitError(function.getLoc())
           << "result " << index << " of @" << function.getName() << " is a check, so ";
  };
  auto message = function.getResultAttrOfType<StringAttr>(index, checkAttribute);
  auto kind = function.getResultAttrOfType<StringAttr>(index, checkKindAttribute);
  if (!message || !kind || (kind != "index" && kind != "value"))
    return refuse() << "it needs faltung.check = \"MESSAGE\" and faltung.check_kind = \"index\" or "
                       "\"value\"";
  Type type = function.getResultTypes()[index];
  if (convertType(type) != runtime::TensorType{runtime::ElementType::Bool, {}})
    return refuse() << "it must be i1[], not " << stablehlo::describe(type);
  if (index + 1 < function.getNumResults() && !function.getResultAttr(index + 1, checkAttribute))
    return refuse() << "it must come after all results that are not";
  return runtime::Check{message.str(), kind == "index"};
}

} // namespace

FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> candidates;
  std::vector<std::string> names;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == (name.empty() ? "main" : name))
      return function;
    candidates.push_back(function);
    names.push_back(function.getName().str());
  }
  if (candidates.empty())
    return emitError(module.getLoc(), "the model has no function with a body");
  if (!name.empty())
    return emitError(module.getLoc()) << "the model has no function '" << name
                                      << "'; it has: " << runtime::describeList(names, 30);

  if (llvm::any_of(candidates, [](func::FuncOp function) { return function.isPublic(); }))
    llvm::erase_if(candidates, [](func::FuncOp function) { return !function.isPublic(); });
  if (candidates.size() > 1) {
    SymbolTableCollection tables;
    SymbolUserMap users(tables, module);
    llvm::erase_if(candidates, [&](func::FuncOp function) { return !users.useEmpty(function); });
  }
  if (candidates.size() == 1)
    return candidates.front();
  return emitError(module.getLoc())
         << "the model has no function 'main'; choose with --entry among: "
         << runtime::describeList(names, 30);
}

LogicalResult selectEntry(ModuleOp module, StringRef name) {
  FailureOr<func::FuncOp> entry = findEntry(module, name);
  if (failed(entry))
    return failure();
  for (auto function : module.getOps<func::FuncOp>())
    function.setVisibility(function == *entry ? SymbolTable::Visibility::Public
                                              : SymbolTable::Visibility::Private);
  return success();
}

FailureOr<runtime::Signature> readSignature(func::FuncOp function) {
  bool isValid = true;
  auto convert = [&](Type type, StringRef role, unsigned index) {
    std::optional<runtime::TensorType> converted = convertType(type);
    if (!converted) {
      emitError(function.getLoc())
          << role << " " << index << " of @" << function.getName() << " has the type "
          << stablehlo::describe(type) << ", which is not supported";
      isValid = false;
    }
    return converted.value_or(runtime::TensorType());
  };

  runtime::Signature signature{.entry = function.getName().str(),
                               .namesResults = function->hasAttr(namesResultsAttribute)};
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    FailureOr<runtime::ArgumentType> argumentType = graph::getArgumentType(function, index);
    if (failed(argumentType))
      return failure();
    signature.arguments.push_back(
        {nameOfArgument(function, index), convert(type, "argument", index), *argumentType});
  }
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    if (!function.getResultAttr(index, checkAttribute))
      signature.results.push_back({nameOfResult(function, index), convert(type, "result", index)});
    else if (FailureOr<runtime::Check> check = readCheck(function, index); succeeded(check))
      signature.checks.push_back(std::move(*check));
    else
      isValid = false;
  }
  if (!isValid)
    return failure();
  return signature;
}

} // namespace faltung
