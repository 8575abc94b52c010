// Asking PyTorch about hundreds of tensors takes a tenth of a small model's call. Comparing the
// bytes of the C++ objects behind them takes far less, and needs neither their layout nor a link to
// PyTorch.
#include "TensorHeaders.h"

#include <algorithm>
#include <malloc.h>
#include <vector>

namespace nb = nanobind;

namespace faltung::python {
namespace {

using Word = uintptr_t;

struct Words {
  const Word *begin = nullptr;
  size_t count = 0;

  const Word *end() const { return begin + count; }
  bool has(Word word) const { return std::find(begin, end(), word) != end(); }

  void prefetch() const {
    constexpr size_t wordsPerLine = 8;
    for (size_t word = 0; count > 0 && word < count + wordsPerLine - 1; word += wordsPerLine)
      __builtin_prefetch(begin + word);
  }
};

/// Where a Python object has its pointer to the C++ one.
Words payloadOf(const PyObject *object) { return {reinterpret_cast<const Word *>(object + 1), 2}; }

/// A null address has none.
Words wordsAt(Word address) {
  auto *block = reinterpret_cast<Word *>(address); // NOLINT(performance-no-int-to-ptr)
  return {block, malloc_usable_size(block) / sizeof(Word)};
}

/// Without the table of virtual functions and the reference counts, which come first.
Words fieldsAt(Word address) {
  constexpr size_t skipped = 2;
  Words all = wordsAt(address);
  return {all.begin + skipped, all.count - skipped};
}

nb::list listFields(Word address) {
  nb::list fields;
  Words words = fieldsAt(address);
  std::for_each(words.begin, words.end(), [&](Word word) { fields.append(word); });
  return fields;
}

class TensorHeaders {
public:
  TensorHeaders(const nb::list &tensors, const nb::list &parts) {
    for (size_t i = 0; i < tensors.size(); ++i)
      headers.push_back(copy(nb::handle(tensors[i]).ptr(), parts[i]));
  }

  nb::list findDoubtful(const nb::list &tensors) const {
    if (tensors.size() != headers.size())
      throw nb::value_error("the number of tensors has changed");
    nb::list places;
    for (size_t i = 0; i < headers.size(); ++i) {
      // A model's call has pushed them out of the caches. A prefetch of freed memory is harmless.
      constexpr size_t distance = 6;
      if (size_t ahead = i + distance; ahead < headers.size()) {
        __builtin_prefetch(PyList_GET_ITEM(tensors.ptr(), ahead));
        headers[ahead].tensor.prefetch();
        headers[ahead].storage.prefetch();
        headers[ahead].autograd.prefetch();
      }
      if (!isUnchanged(PyList_GET_ITEM(tensors.ptr(), i), headers[i]))
        places.append(i);
    }
    return places;
  }

  bool holdFor(const nb::list &tensors) const { return findDoubtful(tensors).empty(); }

private:
  struct Header {
    /// Null if there is no copy.
    const PyTypeObject *type = nullptr;
    Words tensor, storage, autograd;
    size_t firstCopy = 0;
  };

  Header copy(const PyObject *object, nb::handle parts) {
    if (parts.is_none())
      return {};
    auto tensor = nb::cast<Word>(parts[0]), storage = nb::cast<Word>(parts[1]);
    if (!payloadOf(object).has(tensor) || !fieldsAt(tensor).has(storage))
      return {};
    Word autograd = fieldsAt(tensor).begin[nb::cast<size_t>(parts[2])];
    Header header{object->ob_type, fieldsAt(tensor), fieldsAt(storage), wordsAt(autograd),
                  copies.size()};
    for (Words words : {payloadOf(object), header.tensor, header.storage, header.autograd})
      copies.insert(copies.end(), words.begin, words.end());
    return header;
  }

  /// A part is read only after its owner, and so once it is known to be alive.
  bool isUnchanged(const PyObject *object, const Header &header) const {
    if (object->ob_type != header.type)
      return false;
    const Word *copy = copies.data() + header.firstCopy;
    for (Words words : {payloadOf(object), header.tensor, header.storage, header.autograd}) {
      if (!std::equal(words.begin, words.end(), copy))
        return false;
      copy += words.count;
    }
    return true;
  }

  std::vector<Header> headers;
  std::vector<Word> copies;
};

} // namespace

void defineTensorHeaders(nb::module_ &module) {
  module.def("list_tensor_fields", listFields);
  nb::class_<TensorHeaders>(module, "TensorHeaders")
      .def(nb::init<const nb::list &, const nb::list &>())
      .def("find_doubtful", &TensorHeaders::findDoubtful)
      .def("hold_for", &TensorHeaders::holdFor);
}

} // namespace faltung::python
