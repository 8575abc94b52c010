// Each call of a compiled model looks at thousands of Python objects, which is too slow in Python.
#include "Contents.h"

namespace nb = nanobind;

namespace faltung::python {
namespace {

template <typename Visit>
bool visitItems(nb::handle container, const Visit &visit) {
  if (PyDict_Check(container.ptr())) {
    PyObject *key = nullptr, *value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(container.ptr(), &position, &key, &value);)
      if (!visit(key) || !visit(value))
        return false;
    return true;
  }
  for (nb::handle item : container)
    if (!visit(item))
      return false;
  return true;
}

/// `places` has owners and keys in turn. Where `find` fails, the list itself stands for no value.
template <typename Visit>
bool visitPlaces(const nb::list &places, binaryfunc find, const Visit &visit) {
  for (size_t i = 0; i + 1 < places.size(); i += 2) {
    nb::object value = nb::steal(find(places[i].ptr(), places[i + 1].ptr()));
    if (!value.is_valid())
      PyErr_Clear();
    if (!visit(value.is_valid() ? nb::handle(value) : nb::handle(places)))
      return false;
  }
  return true;
}

/// Stops when `visit` returns false.
template <typename Visit>
bool visitContents(const nb::list &containers, const nb::list &entries, const nb::list &attributes,
                   const Visit &visit) {
  // The container marks its own end, so that an item that moves to the next one shows.
  for (nb::handle container : containers)
    if (!visitItems(container, visit) || !visit(container))
      return false;
  return visitPlaces(entries, PyObject_GetItem, visit) &&
         visitPlaces(attributes, PyObject_GenericGetAttr, visit);
}

nb::list listContents(const nb::list &containers, const nb::list &entries,
                      const nb::list &attributes) {
  nb::list contents;
  visitContents(containers, entries, attributes, [&](nb::handle item) {
    contents.append(item);
    return true;
  });
  return contents;
}

bool hasContents(const nb::list &containers, const nb::list &entries, const nb::list &attributes,
                 const nb::tuple &contents) {
  size_t next = 0, count = contents.size();
  auto isNext = [&](nb::handle item) { return next < count && contents[next++].is(item); };
  return visitContents(containers, entries, attributes, isNext) && next == count;
}

} // namespace

void defineContents(nb::module_ &module) {
  module.def("list_contents", listContents);
  module.def("has_contents", hasContents);
}

} // namespace faltung::python
