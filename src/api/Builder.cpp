// A builder's life, its function's signature, and its constants.
#include "api/Graph.h"
#include "stablehlo/RuntimeTypes.h"

using namespace mlir;
using namespace faltung;
using namespace faltung::api;
using runtime::requirePointer;

namespace {

DenseElementsAttr elementsOf(RankedTensorType type, ArrayRef<char> bytes) {
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  SmallVector<bool> flags(llvm::map_range(bytes, [](char byte) { return byte != 0; }));
  return DenseElementsAttr::get(type, flags);
}

} // namespace

faltung_error *faltung_builder_create(faltung_builder **builder) {
  return catchErrors([&] {
    requirePointer(static_cast<const void *>(builder), "builder");
    *builder = nullptr;
    *builder = new faltung_builder;
  });
}

void faltung_builder_free(faltung_builder *builder) {
  runtime::ForkDelay delay;
  delete builder;
}

faltung_error *faltung_builder_set_location(faltung_builder *builder, const char *file,
                                            uint32_t line, uint32_t column, const char *scope) {
  return catchErrors([&] {
    requirePointer(builder, "builder");
    builder->setLocation(file, line, column, scope);
  });
}

faltung_error *faltung_builder_type_of(faltung_builder *builder, faltung_value value,
                                       faltung_element_type *element_type, faltung_ints *shape) {
  return catchErrors([&] {
    requirePointer(builder, "builder");
    requirePointer(element_type, "element_type");
    requirePointer(shape, "shape");
    RankedTensorType type = stablehlo::tensorTypeOf(builder->valueOf(value));
    *element_type =
        static_cast<faltung_element_type>(stablehlo::runtimeTypeOf(type.getElementType()).value());
    *shape = {type.getShape().data(), type.getShape().size()};
  });
}

faltung_error *faltung_builder_finish(faltung_builder *builder, const faltung_value *results,
                                      size_t result_count, faltung_bytes **text) {
  return faltung_builder_finish_named(builder, results, nullptr, result_count, text);
}

faltung_error *faltung_builder_finish_named(faltung_builder *builder, const faltung_value *results,
                                            const char *const *names, size_t result_count,
                                            faltung_bytes **text) {
  return produceBytes(text, [&](const auto & /*warn*/) {
    requirePointer(builder, "builder");
    return builder->print(builder->valuesOf(results, result_count), names);
  });
}

faltung_error *faltung_builder_check(faltung_builder *builder, faltung_value condition,
                                     const char *message, const char *kind) {
  return catchErrors([&] {
    requirePointer(builder, "builder");
    requirePointer(message, "message");
    requirePointer(kind, "kind");
    builder->addCheck(builder->valueOf(condition), message, kind);
  });
}

faltung_error *faltung_builder_argument(faltung_builder *builder, const char *name,
                                        faltung_role role, faltung_element_type element_type,
                                        faltung_ints shape, faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    if (role != FALTUNG_INPUT && role != FALTUNG_WEIGHT)
      graph.fail("an argument's role must be FALTUNG_INPUT or FALTUNG_WEIGHT");
    Type type = graph.b.tensorType(listOf(shape), graph.elementType(element_type));
    return graph.addArgument(name ? name : "", type, role == FALTUNG_WEIGHT);
  });
}

faltung_error *faltung_builder_mark_constant(faltung_builder *builder, faltung_value argument) {
  return catchErrors([&] {
    requirePointer(builder, "builder");
    builder->markConstant(builder->valueOf(argument));
  });
}

faltung_error *faltung_builder_constant(faltung_builder *builder, faltung_element_type element_type,
                                        faltung_ints shape, const void *data, size_t byte_size,
                                        faltung_value *result) {
  return build(builder, result, [&](Graph &graph) {
    RankedTensorType type = graph.b.tensorType(listOf(shape), graph.elementType(element_type));
    size_t elementBytes = byteSizeOf(static_cast<runtime::ElementType>(element_type));
    size_t allBytes = elementBytes * type.getNumElements();
    if (byte_size != allBytes && byte_size != elementBytes)
      graph.fail("constant: " + stablehlo::describe(type) + " takes " + Twine(allBytes) +
                 " bytes, or " + Twine(elementBytes) + " for one value, but got " +
                 Twine(byte_size));
    if (byte_size > 0)
      requirePointer(data, "data");
    ArrayRef bytes(static_cast<const char *>(data), std::min(byte_size, allBytes));
    return graph.b.constant(elementsOf(type, bytes));
  });
}
