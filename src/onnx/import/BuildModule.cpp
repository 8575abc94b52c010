#include "onnx/import/BuildModule.h"

#include "graph/ArgumentTypes.h"
#include "graph/FoldPadding.h"
#include "graph/InlineCalls.h"
#include "onnx/DataTypes.h"
#include "onnx/import/Importer.h"
#include "stablehlo/Dialect.h"
#include "stablehlo/EntryAttributes.h"
#include "stablehlo/RuntimeTypes.h"
#include "support/Invariant.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

DictionaryAttr textsOf(Builder &builder, ArrayRef<std::pair<StringRef, StringRef>> entries) {
  NamedAttrList list;
  for (auto [name, text] : entries)
    list.set(name, builder.getStringAttr(text));
  return list.getDictionary(builder.getContext());
}

LogicalResult checkResult(const proto::ValueInfo &output, Value result, Location file) {
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type)
    return emitError(file) << "the output '" << output.name() << "' is a sequence, not a tensor";
  int32_t declared = output.type().tensor_type().elem_type();
  if (declared != 0 && declared != dataTypeOf(type.getElementType()))
    return emitError(file) << "the output '" << output.name() << "' is declared as "
                           << nameOfDataType(declared) << ", but the graph gives "
                           << describe(type);
  return success();
}

void setArguments(func::FuncOp function, ArrayRef<runtime::Argument> inputs,
                  ArrayRef<const StoredTensor *> weights) {
  Builder builder(function.getContext());
  SmallVector<DictionaryAttr> attributes;
  for (const runtime::Argument &input : inputs)
    attributes.push_back(textsOf(builder, {{nameAttribute, input.name}}));
  for (const StoredTensor *weight : weights)
    attributes.push_back(textsOf(builder, {{nameAttribute, weight->name},
                                           {graph::argumentTypeAttributeName,
                                            isParameter(*weight) ? "parameter" : "constant"}}));
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), function.getResultTypes()));
  function.setAllArgAttrs(attributes);
}

void setResults(func::FuncOp function, const proto::Graph &graph, SmallVector<Value> results,
                ArrayRef<Check> checks) {
  auto builder = OpBuilder::atBlockEnd(&function.front());
  SmallVector<DictionaryAttr> attributes;
  for (const proto::ValueInfo &output : graph.output())
    attributes.push_back(textsOf(builder, {{nameAttribute, output.name()}}));
  for (const Check &check : checks) {
    results.push_back(check.holds);
    attributes.push_back(attributesOfCheck(builder, check.message, check.kind));
  }
  func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), ValueRange(results).getTypes()));
  function.setAllResultAttrs(attributes);
  function->setAttr(namesResultsAttribute, builder.getUnitAttr());
}

Weights weightsOf(size_t inputCount, ArrayRef<const StoredTensor *> stored) {
  Weights weights{.keys = std::vector<std::string>(inputCount)};
  runtime::ArgumentValues values(inputCount);
  for (const StoredTensor *weight : stored) {
    weights.keys.push_back(weight->name);
    values.push_back(weight->value);
  }
  weights.load = [values](const runtime::Signature &) { return values; };
  return weights;
}

} // namespace

FailureOr<Model> buildModule(const Contents &contents, ArrayRef<runtime::Argument> inputs,
                             ArrayRef<std::optional<runtime::TensorType>> types, Location file) {
  MLIRContext &context = *file.getContext();
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  for (StringRef dialect : registry.getDialectNames())
    context.getOrLoadDialect(dialect);

  OpBuilder builder(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  builder.setInsertionPointToEnd(module->getBody());
  auto function =
      func::FuncOp::create(builder, module->getLoc(), "main", builder.getFunctionType({}, {}));
  Block &body = *function.addEntryBlock();
  builder.setInsertionPointToEnd(&body);

  Scope scope{.opset = contents.opset};
  for (auto [input, type] : llvm::zip_equal(inputs, types)) {
    Named &named = scope.names[input.name];
    if (type)
      named.value = body.addArgument(
          RankedTensorType::get(type->shape, mlirTypeOf(type->element, context)), module->getLoc());
  }
  const proto::Graph &graph = contents.model.graph();
  Importer importer(contents, builder, file);
  SmallVector<Value> results = importer.importGraph(graph, scope);
  if (failed(importer.faults.emit()) || llvm::is_contained(types, std::nullopt))
    return failure();
  for (auto [output, result] : llvm::zip_equal(graph.output(), results))
    if (failed(checkResult(output, result, file)))
      return failure();

  setResults(function, graph, results, importer.checks);
  importer.weights.replaceFrozen();
  // Here too, since what is legalized meets no pipeline.
  (void)graph::foldPadding(*module);
  graph::eraseDeadOps(*module);
  SmallVector<const StoredTensor *> weights = importer.weights.eraseUnused();
  setArguments(function, inputs, weights);
  invariant(succeeded(verify(*module)), "an imported module is valid");
  return Model{.module = std::move(module), .weights = weightsOf(inputs.size(), weights)};
}

} // namespace faltung::onnx::reading
