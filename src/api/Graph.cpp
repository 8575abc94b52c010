#include "api/Graph.h"

#include "graph/FoldPadding.h"
#include "stablehlo/Constraints.h"
#include "stablehlo/Dialect.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace faltung::api {
namespace {

/// "file:line:column: error: in scope: "
std::string prefixOf(Location location) {
  std::string prefix;
  llvm::raw_string_ostream stream(prefix);
  if (auto place = location->findInstanceOf<FileLineColLoc>()) {
    stream << place.getFilename().getValue() << ":" << place.getLine();
    if (place.getColumn() > 0)
      stream << ":" << place.getColumn();
    stream << ": ";
  }
  stream << "error: ";
  if (auto scope = dyn_cast<NameLoc>(location))
    stream << "in " << scope.getName().getValue() << ": ";
  return prefix;
}

/// "file:line: in scope: ". A saved model holds it, so the file's folder is left out.
std::string placeOfCheck(Location location) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (auto place = location->findInstanceOf<FileLineColLoc>())
    stream << llvm::sys::path::filename(place.getFilename()) << ":" << place.getLine() << ": ";
  if (auto scope = dyn_cast<NameLoc>(location))
    stream << "in " << scope.getName().getValue() << ": ";
  return text;
}

bool isValidShape(ArrayRef<int64_t> shape) {
  return runtime::TensorType{runtime::ElementType::F64, shape.vec()}.isValid();
}

size_t arityOf(RegisteredOperationName op) {
  if (op.hasTrait<OpTrait::OneOperand>())
    return 1;
  return op.hasTrait<OpTrait::NOperands<2>::Impl>() ? 2 : 3;
}

} // namespace

Graph::Graph()
    : context(MLIRContext::Threading::DISABLED), builder(&context),
      location(builder.getUnknownLoc()) {
  static std::atomic<uint32_t> graphCount{0};
  identity = ++graphCount;

  DialectRegistry registry;
  stablehlo::registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    diagnostics = prefixOf(location) + diagnostic.str();
    for (const Diagnostic &note : diagnostic.getNotes())
      diagnostics += "\nnote: " + note.str();
  });

  module = ModuleOp::create(location);
  builder.setInsertionPointToEnd(module->getBody());
  function = func::FuncOp::create(builder, location, "main", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
}

void Graph::setLocation(const char *file, unsigned line, unsigned column, const char *scope) {
  location = builder.getUnknownLoc();
  if (file)
    location = FileLineColLoc::get(&context, file, line, column);
  if (scope && *scope)
    location = NameLoc::get(builder.getStringAttr(scope), location);
}

void Graph::fail(const Twine &message) { throw runtime::Error(prefixOf(location) + message.str()); }

void Graph::throwDiagnostics() { throw runtime::Error(std::exchange(diagnostics, {})); }

Value Graph::valueOf(faltung_value handle) {
  uint32_t index = handle;
  if (handle >> 32 != identity || index >= values.size())
    fail("a value does not come from this builder");
  return values[index];
}

SmallVector<Value> Graph::valuesOf(const faltung_value *handles, size_t count) {
  if (count > 0)
    runtime::requirePointer(handles, "values");
  return llvm::map_to_vector(ArrayRef(handles, count),
                             [&](faltung_value handle) { return valueOf(handle); });
}

faltung_value Graph::handleOf(Value value) {
  values.push_back(value);
  return uint64_t{identity} << 32 | (values.size() - 1);
}

Type Graph::elementType(int32_t code) {
  if (code >= FALTUNG_I8 && code <= FALTUNG_I64)
    return builder.getIntegerType(8 << (code - FALTUNG_I8));
  if (code >= FALTUNG_U8 && code <= FALTUNG_U64)
    return builder.getIntegerType(8 << (code - FALTUNG_U8), /*isSigned=*/false);
  switch (code) {
  case FALTUNG_BOOL:
    return builder.getI1Type();
  case FALTUNG_F16:
    return builder.getF16Type();
  case FALTUNG_BF16:
    return builder.getBF16Type();
  case FALTUNG_F32:
    return builder.getF32Type();
  case FALTUNG_F64:
    return builder.getF64Type();
  case FALTUNG_COMPLEX64:
    return ComplexType::get(builder.getF32Type());
  case FALTUNG_COMPLEX128:
    return ComplexType::get(builder.getF64Type());
  default:
    fail(Twine(code) + " is not an element type");
  }
}

RankedTensorType Graph::tensorType(Type element, faltung_ints shape) {
  ArrayRef<int64_t> sizes = listOf(shape);
  for (int64_t size : sizes)
    if (size < 0)
      fail("a shape has the negative size " + Twine(size));
  auto type = RankedTensorType::get(sizes, element);
  if (!isValidShape(sizes))
    fail(stablehlo::describe(type) + " is too large");
  return type;
}

NamedAttribute Graph::list(StringRef name, ArrayRef<int64_t> entries) {
  return builder.getNamedAttr(name, builder.getDenseI64ArrayAttr(entries));
}

NamedAttribute Graph::integer(StringRef name, int64_t value) {
  return builder.getNamedAttr(name, builder.getI64IntegerAttr(value));
}

StringRef Graph::findElementwise(StringRef mnemonic, size_t arity) {
  auto op = RegisteredOperationName::lookup(("stablehlo." + mnemonic).str(), &context);
  if (!op)
    op = RegisteredOperationName::lookup(("chlo." + mnemonic).str(), &context);
  bool isElementwise =
      op && op->hasInterface<InferTypeOpInterface>() &&
      (op->hasTrait<OpTrait::Elementwise>() || mnemonic == "select" || mnemonic == "clamp");
  if (!isElementwise || mnemonic == "compare" || mnemonic == "reduce_precision" ||
      mnemonic == "uniform_dequantize")
    fail("there is no elementwise op '" + mnemonic + "' without attributes");
  if (arity != arityOf(*op))
    fail(mnemonic + ": takes " + Twine(arityOf(*op)) + " operands, but got " + Twine(arity));
  return op->getStringRef();
}

void Graph::fillBody(Region &body, const Op &op) {
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&body);
  for (Value operand : ArrayRef(op.operands).take_front(op.resultCount)) {
    Type scalar = RankedTensorType::get({}, getElementTypeOrSelf(operand));
    block->addArguments({scalar, scalar}, {location, location});
  }
  Value left = block->getArgument(0), right = block->getArgument(1), result = right;
  if (op.comparator)
    result = op.comparator(left, right);
  else if (StringRef combiner = op.combiner.value_or(""); !combiner.empty())
    result = add({.name = findElementwise(combiner, 2), .operands = {left, right}});
  builder.create(location, builder.getStringAttr("stablehlo.return"), result);
}

Value Graph::add(const Op &op) {
  OperationState state(location, op.name);
  state.addOperands(op.operands);
  state.addAttributes(op.attributes);
  state.types.append(op.resultCount,
                     op.type ? op.type : RankedTensorType::get({}, builder.getI1Type()));
  if (op.combiner || op.comparator)
    state.addRegion();
  Operation *created = builder.create(state);
  llvm::scope_exit undo([&] { created->erase(); });
  for (Region &body : created->getRegions())
    fillBody(body, op);

  if (!op.type) {
    SmallVector<Type> inferred;
    if (failed(cast<InferTypeOpInterface>(created).inferReturnTypes(
            &context, location, created->getOperands(), created->getRawDictionaryAttrs(),
            created->getPropertiesStorage(), created->getRegions(), inferred)))
      throwDiagnostics();
    for (auto [result, inferredType] : llvm::zip_equal(created->getResults(), inferred)) {
      auto type = cast<RankedTensorType>(inferredType);
      if (!isValidShape(type.getShape()))
        fail("the result, " + stablehlo::describe(type) + ", is too large");
      result.setType(op.element ? type.clone(op.element) : type);
    }
  }
  if (failed(verify(created)))
    throwDiagnostics();
  undo.release();
  return created->getResults().back();
}

Value Graph::addArgument(StringRef name, Type type, bool isWeight) {
  NamedAttrList attributes;
  if (isWeight)
    attributes.set("faltung.argument_type", builder.getStringAttr("parameter"));
  argumentAttributes.push_back(attributes.getDictionary(&context));
  Location place = name.empty() ? Location(builder.getUnknownLoc())
                                : Location(NameLoc::get(builder.getStringAttr(name)));
  return function.front().addArgument(type, place);
}

void Graph::markConstant(Value argument) {
  auto found = dyn_cast<BlockArgument>(argument);
  if (!found)
    fail("mark_constant: the value is not an argument");
  argumentAttributes[found.getArgNumber()] = builder.getDictionaryAttr(
      builder.getNamedAttr("faltung.argument_type", builder.getStringAttr("constant")));
}

void Graph::addCheck(Value condition, StringRef message, StringRef kind) {
  if (condition.getType() != RankedTensorType::get({}, builder.getI1Type()))
    fail("check: the condition must be a scalar i1, but is " +
         stablehlo::describe(stablehlo::tensorTypeOf(condition)));
  if (kind != "index" && kind != "value")
    fail("check: the kind is '" + kind + "', but must be index or value");
  NamedAttrList attributes;
  attributes.set("faltung.check", builder.getStringAttr(placeOfCheck(location) + message));
  attributes.set("faltung.check_kind", builder.getStringAttr(kind));
  checks.emplace_back(condition, attributes.getDictionary(&context));
}

std::string Graph::print(ValueRange given, const char *const *names) {
  SmallVector<Value> results(given);
  SmallVector<DictionaryAttr> resultAttributes;
  for (size_t index : llvm::seq(given.size())) {
    NamedAttrList attributes;
    if (names && names[index])
      attributes.set("faltung.name", builder.getStringAttr(names[index]));
    resultAttributes.push_back(attributes.getDictionary(&context));
  }
  llvm::append_range(results, llvm::make_first_range(checks));
  llvm::append_range(resultAttributes, llvm::make_second_range(checks));

  auto terminator = func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  llvm::scope_exit reopen([&] { terminator.erase(); });
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), terminator.getOperandTypes()));
  function.setAllArgAttrs(argumentAttributes);
  function.setAllResultAttrs(resultAttributes);
  // Here too, since what is exported or legalized meets no pipeline.
  (void)graph::foldPadding(*module);

  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return text;
}

faltung_error *build(faltung_builder *builder, faltung_value *result,
                     function_ref<Value(Graph &)> body) {
  return catchErrors([&] {
    runtime::requirePointer(builder, "builder");
    runtime::requirePointer(result, "result");
    *result = builder->handleOf(body(*builder));
  });
}

faltung_error *buildOp(faltung_builder *builder, faltung_value *result,
                       function_ref<Graph::Op(Graph &)> describe) {
  return build(builder, result, [&](Graph &graph) { return graph.add(describe(graph)); });
}

} // namespace faltung::api
