// The part of Node.h that reads attributes.
#include "onnx/DataTypes.h"
#include "onnx/import/Importer.h"
#include "runtime/Descriptions.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using Kind = faltung::onnx::proto::Attribute;

namespace faltung::onnx::reading {

bool Node::has(StringRef attribute) const { return bound.attributes.contains(attribute); }

const proto::Attribute *Node::find(StringRef name, int32_t kind, bool isNeeded) {
  askedAttributes.insert(name);
  if (!has(name)) {
    if (isNeeded)
      fail("the attribute '" + name + "' is missing");
    return nullptr;
  }
  const proto::Attribute *attribute = bound.attributes.at(name);
  if (attribute->type() != kind)
    fail("the attribute '" + name + "' must be of the kind " +
         Kind::Kind_Name(static_cast<Kind::Kind>(kind)));
  return attribute;
}

int64_t Node::integer(StringRef name, std::optional<int64_t> byDefault) {
  const proto::Attribute *found = find(name, Kind::INT, !byDefault);
  return found ? found->i() : byDefault.value_or(0);
}

double Node::real(StringRef name, std::optional<double> byDefault) {
  const proto::Attribute *found = find(name, Kind::FLOAT, !byDefault);
  return found ? found->f() : byDefault.value_or(0);
}

StringRef Node::text(StringRef name, std::optional<StringRef> byDefault) {
  const proto::Attribute *found = find(name, Kind::STRING, !byDefault);
  return found ? found->s() : byDefault.value_or("");
}

StringRef Node::choice(StringRef name, ArrayRef<StringRef> choices) {
  StringRef given = text(name, choices.front());
  if (!llvm::is_contained(choices, given))
    fail(name + " is '" + runtime::printable(given) + "', but must be one of " +
         llvm::join(choices, ", "));
  return given;
}

Shape Node::integers(StringRef name) {
  const proto::Attribute *found = find(name, Kind::INTS, /*isNeeded=*/false);
  return found ? Shape(found->ints().begin(), found->ints().end()) : Shape();
}

SmallVector<double> Node::reals(StringRef name) {
  const proto::Attribute *found = find(name, Kind::FLOATS, /*isNeeded=*/false);
  return found ? llvm::to_vector_of<double>(found->floats()) : SmallVector<double>();
}

SmallVector<StringRef> Node::texts(StringRef name) {
  const proto::Attribute *found = find(name, Kind::STRINGS, /*isNeeded=*/false);
  return found ? llvm::to_vector_of<StringRef>(found->strings()) : SmallVector<StringRef>();
}

Tensor Node::tensor(StringRef name) {
  const proto::Attribute &found = *find(name, Kind::TENSOR, /*isNeeded=*/true);
  if (!found.has_t())
    fail("the attribute '" + name + "' holds no tensor");
  return importer.weights.valueOf(b, importer.contents.tensors.at(&found.t()));
}

Type Node::elementType(StringRef name, Type byDefault) {
  if (byDefault && !has(name))
    return byDefault;
  int64_t dataType = integer(name);
  Type type = typeOf(dataType, *b.builder.getContext());
  if (!type || isa<ComplexType>(type))
    fail("the type " + nameOfDataType(dataType) + " is not supported");
  return type;
}

} // namespace faltung::onnx::reading
