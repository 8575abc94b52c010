#include "Arrays.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/Stream.h"

#include <algorithm>

namespace nb = nanobind;
using namespace faltung::runtime;

namespace faltung::python {
namespace {

nb::dlpack::dtype dtypeOf(ElementType element) {
  using Code = nb::dlpack::dtype_code;
  Code code = element == ElementType::Bool   ? Code::Bool
              : element == ElementType::BF16 ? Code::Bfloat
              : isComplex(element)           ? Code::Complex
              : isFloat(element)             ? Code::Float
              : element >= ElementType::U8   ? Code::UInt
                                             : Code::Int;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * byteSizeOf(element)), 1};
}

nb::dlpack::dtype numpyDtypeOf(ElementType element) {
  return dtypeOf(element == ElementType::BF16 ? ElementType::U16 : element);
}

} // namespace

Array importArray(nb::handle object, const Signature &signature, size_t position) {
  TensorType type = signature.arguments[position].type;
  Array array;
  bool isArray = nb::try_cast(object, array, /*convert=*/false);
  if (const std::optional<StreamLayout> &stream = signature.stream;
      isArray && stream && stream->argument == position && array.ndim() == type.shape.size())
    type = withLength(type, stream->input, array.shape_ptr()[stream->input.dimension]);
  if (!isArray ||
      (array.dtype() != dtypeOf(type.element) && array.dtype() != numpyDtypeOf(type.element)) ||
      !std::ranges::equal(std::span(array.shape_ptr(), array.ndim()), type.shape))
    throw Error(describeArgument(signature, position) + " must be a dense " + type.str() +
                " in the CPU's memory");
  return array;
}

nb::ndarray<nb::array_api> exportArray(void *data, const TensorType &type, nb::handle owner,
                                       bool forNumpy) {
  std::vector<size_t> shape(type.shape.begin(), type.shape.end());
  return {data,
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          forNumpy ? numpyDtypeOf(type.element) : dtypeOf(type.element),
          nb::device::cpu::value};
}

} // namespace faltung::python
