#include "api/Graph.h"

#include "graph/ArgumentTypes.h"
#include "graph/FoldPadding.h"
#include "stablehlo/Dialect.h"
#include "stablehlo/EntryAttributes.h"
#include "stablehlo/RuntimeTypes.h"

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

} // namespace

Graph::Graph()
    : context(MLIRContext::Threading::DISABLED), builder(&context),
      b(builder, builder.getUnknownLoc()) {
  static std::atomic<uint32_t> graphCount{0};
  identity = ++graphCount;

  DialectRegistry registry;
  stablehlo::registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);

  module = ModuleOp::create(b.loc);
  builder.setInsertionPointToEnd(module->getBody());
  function = func::FuncOp::create(builder, b.loc, "main", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
}

void Graph::setLocation(const char *file, unsigned line, unsigned column, const char *scope) {
  b.loc = builder.getUnknownLoc();
  if (file)
    b.loc = FileLineColLoc::get(&context, file, line, column);
  if (scope && *scope)
    b.loc = NameLoc::get(builder.getStringAttr(scope), b.loc);
}

void Graph::fail(const Twine &message) const {
  throw runtime::Error(prefixOf(b.loc) + message.str());
}

void Graph::attempt(function_ref<void()> steps) {
  std::optional<runtime::Error> error;
  llvm::handleAllErrors(b.attempt(steps), [&](const llvm::StringError &mistake) {
    bool isAtLimit = mistake.convertToErrorCode() == stablehlo::TensorBuilder::beyondLimit;
    error.emplace(prefixOf(b.loc) + mistake.getMessage(),
                  isAtLimit ? runtime::ErrorKind::Limit : runtime::ErrorKind::Invalid);
  });
  if (error)
    throw std::move(*error);
}

stablehlo::Tensor Graph::valueOf(faltung_value handle) {
  uint32_t index = handle;
  if (handle >> 32 != identity || index >= handles.size())
    fail("a value does not come from this builder");
  return {b, handles.begin()[index].first};
}

stablehlo::Tensor Graph::optionalValueOf(faltung_value handle) {
  return handle == 0 ? stablehlo::Tensor() : valueOf(handle);
}

SmallVector<Value> Graph::valuesOf(const faltung_value *list, size_t count) {
  if (count > 0)
    runtime::requirePointer(list, "values");
  return llvm::map_to_vector(ArrayRef(list, count),
                             [&](faltung_value handle) -> Value { return valueOf(handle); });
}

faltung_value Graph::handleOf(Value value) {
  return handles.insert({value, uint64_t{identity} << 32 | handles.size()}).first->second;
}

Type Graph::elementType(int32_t code) {
  if (code < FALTUNG_BOOL || code > FALTUNG_COMPLEX128)
    fail(Twine(code) + " is not an element type");
  return stablehlo::mlirTypeOf(static_cast<runtime::ElementType>(code), context);
}

Type Graph::optionalElementType(int32_t code) {
  return code == FALTUNG_SAME_TYPE ? Type() : elementType(code);
}

Value Graph::addArgument(StringRef name, Type type, bool isWeight) {
  NamedAttrList attributes;
  if (isWeight)
    attributes.set(graph::argumentTypeAttributeName, builder.getStringAttr("parameter"));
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
      builder.getNamedAttr(graph::argumentTypeAttributeName, builder.getStringAttr("constant")));
}

void Graph::addCheck(Value condition, StringRef message, StringRef kind) {
  if (condition.getType() != RankedTensorType::get({}, builder.getI1Type()))
    fail("check: the condition must be a scalar i1, but is " +
         stablehlo::describe(stablehlo::tensorTypeOf(condition)));
  if (kind != "index" && kind != "value")
    fail("check: the kind is '" + kind + "', but must be index or value");
  checks.emplace_back(
      condition, stablehlo::attributesOfCheck(builder, placeOfCheck(b.loc) + message.str(), kind));
}

std::string Graph::print(ValueRange given, const char *const *names) {
  SmallVector<Value> results(given);
  SmallVector<DictionaryAttr> resultAttributes;
  for (size_t index : llvm::seq(given.size())) {
    NamedAttrList attributes;
    if (names && names[index])
      attributes.set(stablehlo::nameAttribute, builder.getStringAttr(names[index]));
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

  // The caller may yet use what is unused now.
  OwningOpRef<ModuleOp> finished = module->clone();
  // Here too, since what is exported or legalized meets no pipeline.
  (void)graph::foldPadding(*finished);
  stablehlo::eraseUnusedMovement(*finished);
  std::string text;
  llvm::raw_string_ostream stream(text);
  finished->print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return text;
}

faltung_error *build(faltung_builder *builder, faltung_value *result,
                     function_ref<Value(Graph &)> body) {
  return catchErrors([&] {
    runtime::requirePointer(builder, "builder");
    runtime::requirePointer(result, "result");
    builder->attempt([&] { *result = builder->handleOf(body(*builder)); });
  });
}

} // namespace faltung::api
