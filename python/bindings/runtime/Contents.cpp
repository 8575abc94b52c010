// Each call of a compiled model looks at thousands of Python objects, which is too slow in Python.
#include "Contents.h"

#include <algorithm>

namespace nb = nanobind;

namespace faltung::python {
namespace {

/// Does not touch the item, as a reference to it would.
PyObject *itemOf(const nb::list &list, size_t position) {
  return PyList_GET_ITEM(list.ptr(), position);
}

/// A model's call has pushed all these objects out of the caches, so waiting for each would be
/// slow.
void prefetchAfter(const nb::list &objects, size_t position) {
  constexpr size_t distance = 8, lineBytes = 64, keyLines = 8;
  if (position + 2 * distance >= objects.size())
    return;
  __builtin_prefetch(itemOf(objects, position + 2 * distance));
  PyObject *nearer = itemOf(objects, position + distance);
  if (PyDict_Check(nearer) && PyDict_GET_SIZE(nearer) != 0) {
    const auto *table = reinterpret_cast<const PyDictObject *>(nearer);
    __builtin_prefetch(table->ma_values);
    for (size_t line = 0; line < keyLines; ++line)
      __builtin_prefetch(reinterpret_cast<const char *>(table->ma_keys) + line * lineBytes);
  }
}

template <typename Visit>
bool visitItems(nb::handle container, const Visit &visit) {
  if (PyDict_Check(container.ptr())) {
    PyObject *key = nullptr, *value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(container.ptr(), &position, &key, &value);)
      if (!visit(key) || !visit(value))
        return false;
    return true;
  }
  // An iterator would touch each item, to count a reference.
  if (PyList_CheckExact(container.ptr())) {
    PyObject **items = PySequence_Fast_ITEMS(container.ptr());
    return std::all_of(items, items + PyList_GET_SIZE(container.ptr()), visit);
  }
  if (PySet_CheckExact(container.ptr())) {
    const auto *set = reinterpret_cast<const PySetObject *>(container.ptr());
    auto isFree = [](const setentry &entry) { return !entry.key || entry.hash == -1; };
    return std::all_of(set->table, set->table + set->mask + 1,
                       [&](const setentry &entry) { return isFree(entry) || visit(entry.key); });
  }
  for (nb::handle item : container)
    if (!visit(item))
      return false;
  return true;
}

/// Null if there is none. `holder` gets the reference, where one is made.
PyObject *findEntry(PyObject *owner, PyObject *key, nb::object &holder) {
  holder = nb::steal(PyObject_GetItem(owner, key));
  return holder.ptr();
}

PyObject *findAttribute(PyObject *owner, PyObject *name, nb::object &holder) {
  // Nearly all are one of these, which are many times quicker to read than to look up.
  static PyObject *const className = PyUnicode_InternFromString("__class__");
  static PyObject *const codeName = PyUnicode_InternFromString("__code__");
  static PyObject *const cellName = PyUnicode_InternFromString("cell_contents");
  if (name == className)
    return reinterpret_cast<PyObject *>(Py_TYPE(owner));
  if (name == codeName && PyFunction_Check(owner))
    return PyFunction_GET_CODE(owner);
  if (name == cellName && PyCell_Check(owner))
    return PyCell_GET(owner);
  holder = nb::steal(PyObject_GenericGetAttr(owner, name));
  return holder.ptr();
}

/// `places` has owners and keys in turn. Where `find` fails, the list itself stands for no value.
template <typename Find, typename Visit>
bool visitPlaces(const nb::list &places, const Find &find, const Visit &visit) {
  // All at once, since finding a value takes too long for the waits to overlap.
  for (size_t i = 0; i < places.size(); i += 2)
    __builtin_prefetch(itemOf(places, i));
  for (size_t i = 0; i + 1 < places.size(); i += 2) {
    nb::object holder;
    PyObject *value = find(itemOf(places, i), itemOf(places, i + 1), holder);
    if (!value)
      PyErr_Clear();
    if (!visit(value ? value : places.ptr()))
      return false;
  }
  return true;
}

/// Stops when `visit` returns false.
template <typename Visit>
bool visitContents(const nb::list &containers, const nb::list &entries, const nb::list &attributes,
                   const Visit &visit) {
  // The container marks its own end, so that an item that moves to the next one shows.
  for (size_t i = 0; i < containers.size(); ++i) {
    prefetchAfter(containers, i);
    nb::handle container = itemOf(containers, i);
    if (!visitItems(container, visit) || !visit(container))
      return false;
  }
  return visitPlaces(entries, findEntry, visit) && visitPlaces(attributes, findAttribute, visit);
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
  // Only addresses are compared, so that the items themselves are never read.
  size_t next = 0, count = contents.size();
  auto isNext = [&](nb::handle item) {
    size_t position = next++;
    return position < count && PyTuple_GET_ITEM(contents.ptr(), position) == item.ptr();
  };
  return visitContents(containers, entries, attributes, isNext) && next == count;
}

/// A number that grows when any of them changes, or 0 if this Python does not tell.
uint64_t findLastChange([[maybe_unused]] const nb::list &dicts) {
  uint64_t last = 0;
  // Each change gives a dict the next number of one counter. Later versions have deprecated that.
#if PY_VERSION_HEX < 0x030C0000
  for (size_t i = 0; i < dicts.size(); ++i) {
    constexpr size_t distance = 24;
    __builtin_prefetch(itemOf(dicts, std::min(i + distance, dicts.size() - 1)));
    if (!PyDict_Check(itemOf(dicts, i)))
      throw nb::type_error("only a dict knows its last change");
    last = std::max(last, reinterpret_cast<PyDictObject *>(itemOf(dicts, i))->ma_version_tag);
  }
#endif
  return last;
}

/// It is given the objects each time, since the collector would not see references from here.
class ChangeGate {
public:
  bool passes(const nb::list &dicts, nb::handle check) {
    uint64_t change = findLastChange(dicts);
    if (change != 0 && change == changeWhenPassed)
      return true;
    if (!nb::cast<bool>(check()))
      return false;
    changeWhenPassed = change;
    return true;
  }

private:
  uint64_t changeWhenPassed = 0;
};

} // namespace

void defineContents(nb::module_ &module) {
  module.def("list_contents", listContents);
  module.def("has_contents", hasContents);
  nb::class_<ChangeGate>(module, "ChangeGate").def(nb::init()).def("passes", &ChangeGate::passes);
}

} // namespace faltung::python
