#include "onnx/import/DecodeTensor.h"

#include "onnx/DataTypes.h"
#include "onnx/Schema.pb.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "stablehlo/Limits.h"

#include <bit>

using namespace faltung::runtime;

namespace faltung::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "as ONNX's data is");

void requireAmount(const TensorType &type, uint64_t wanted, uint64_t found, const char *unit) {
  if (found != wanted)
    throw Error(type.str() + " takes " + std::to_string(wanted) + " " + unit + ", but it has " +
                std::to_string(found));
}

Tensor fromExternalFile(const proto::Tensor &tensor, const TensorType &type, ExternalFiles &files) {
  std::string location;
  uint64_t offset = 0, length = type.byteSize();
  for (const proto::Entry &entry : tensor.external_data()) {
    if (entry.key() == "location")
      location = entry.value();
    else if ((entry.key() == "offset" || entry.key() == "length") &&
             llvm::StringRef(entry.value())
                 .getAsInteger(10, entry.key() == "offset" ? offset : length))
      throw Error("its " + entry.key() + " is '" + printable(entry.value()) + "', not a number");
  }
  requireAmount(type, type.byteSize(), length, "bytes");
  std::shared_ptr<const InputFile> file = files.open(location);
  std::string_view bytes = file->bytes();
  if (offset > bytes.size() || length > bytes.size() - offset)
    throw Error("its " + std::to_string(length) + " bytes start at " + std::to_string(offset) +
                " of '" + printable(location) + "', which has only " +
                std::to_string(bytes.size()) + "; that file is cut off, or is another model's");
  return length == 0 ? Tensor::allocate(type) : Tensor::inFile(type, file, bytes.data() + offset);
}

/// An element is the low bytes of its entry.
template <typename Entry>
Tensor fromList(google::protobuf::RepeatedField<Entry> &stored, const TensorType &type) {
  google::protobuf::RepeatedField<Entry> list = std::move(stored);
  requireAmount(type, type.elementCount(), list.size(), "values");
  Tensor result = Tensor::allocate(type);
  int64_t width = byteSizeOf(type.element);
  for (std::byte *place = result.mutableData(); Entry entry : list)
    place = std::copy_n(reinterpret_cast<const std::byte *>(&entry), width, place);
  return result;
}

} // namespace

std::optional<Tensor> decodeTensor(proto::Tensor &tensor, ExternalFiles &files) {
  std::optional<ElementType> element = elementTypeOf(tensor.data_type());
  if (!element || isComplex(*element))
    return std::nullopt;
  TensorType type{*element, {tensor.dims().begin(), tensor.dims().end()}};
  if (llvm::any_of(type.shape, [](int64_t size) { return size < 0; }))
    throw Error("its shape has a negative size");
  if (std::string objection = stablehlo::objectionTo(type.shape); !objection.empty())
    throw Error("it is too large: " + objection);

  if (tensor.data_location() == proto::Tensor::EXTERNAL)
    return fromExternalFile(tensor, type, files);
  if (!tensor.raw_data().empty()) {
    requireAmount(type, type.byteSize(), tensor.raw_data().size(), "bytes");
    constexpr int64_t smallestSpilled = 64 << 10;
    auto bytes = InputFile::fromBytes(tensor.name(), std::move(*tensor.mutable_raw_data()));
    if (files.origin.spills && type.byteSize() >= smallestSpilled)
      bytes = InputFile::onDisk("a temporary file", bytes->bytes());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the type gives the size.
    return Tensor::inFile(type, bytes, bytes->bytes().data());
  }
  switch (*element) {
  case ElementType::F32:
    return fromList(*tensor.mutable_float_data(), type);
  case ElementType::F64:
    return fromList(*tensor.mutable_double_data(), type);
  case ElementType::I64:
    return fromList(*tensor.mutable_int64_data(), type);
  case ElementType::U32:
  case ElementType::U64:
    return fromList(*tensor.mutable_uint64_data(), type);
  default:
    return fromList(*tensor.mutable_int32_data(), type);
  }
}

} // namespace faltung::onnx
