// The builder and its ops, for builder.py.
#include "Parts.h"

#include <nanobind/stl/vector.h>

#include <list>
#include <span>

using namespace nanobind::literals;

namespace faltung::python {

/// A dict with every field of the struct but its size.
template <>
class Argument<const faltung_convolution *> {
public:
  explicit Argument(nb::handle fields) {
    auto list = [&](const char *name) -> faltung_ints { return lists.emplace_back(fields[name]); };
    convolution = {.struct_size = sizeof convolution,
                   .input_layout = list("input_layout"),
                   .filter_layout = list("filter_layout"),
                   .output_layout = list("output_layout"),
                   .strides = list("strides"),
                   .padding = list("padding"),
                   .input_dilations = list("input_dilations"),
                   .filter_dilations = list("filter_dilations"),
                   .reversal = list("reversal"),
                   .feature_groups = integerOf(fields["feature_groups"]),
                   .batch_groups = integerOf(fields["batch_groups"]),
                   .element_type = Argument<int32_t>(fields["element_type"])};
  }
  operator const faltung_convolution *() const { return &convolution; }

private:
  std::list<Ints> lists;
  faltung_convolution convolution;
};

namespace {

using Values = std::vector<faltung_value>;
using ElementType = Argument<faltung_element_type>;

nb::tuple tupleOf(faltung_ints list) {
  nb::list numbers;
  for (int64_t number : std::span(list.data, list.size))
    numbers.append(number);
  return nb::tuple(numbers);
}

nb::tuple inferShape(nb::handle convolution, nb::handle inputShape, nb::handle filterShape) {
  Ints input(inputShape);
  std::vector<int64_t> shape(faltung_ints(input).size);
  // An empty vector has no address to give.
  shape.reserve(1);
  check(faltung_convolution_infer_shape(Argument<const faltung_convolution *>(convolution), input,
                                        Ints(filterShape), shape.data()));
  return tupleOf({shape.data(), shape.size()});
}

nb::bytes finish(Builder &self, const Values &results, const nb::list &names) {
  std::vector<Text> texts;
  texts.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i)
    texts.emplace_back(names[i]);
  std::vector<const char *> pointers(texts.begin(), texts.end());
  faltung_bytes *text = nullptr;
  check(faltung_builder_finish_named(self.handle.get(), results.data(), pointers.data(),
                                     results.size(), &text));
  return takeBytes(text);
}

} // namespace

Builder::Builder() : handle(nullptr, faltung_builder_free) {
  faltung_builder *created = nullptr;
  check(faltung_builder_create(&created));
  handle.reset(created);
}

nb::tuple Builder::describe(faltung_value value) const {
  faltung_element_type element{};
  faltung_ints shape{};
  check(faltung_builder_type_of(handle.get(), value, &element, &shape));
  return nb::make_tuple(value, static_cast<int>(element), tupleOf(shape));
}

nb::class_<Builder> defineBuilder(nb::module_ &module) {
  module.def("convolution_infer_shape", inferShape);

  nb::class_<Builder> builder(module, "Builder");
  builder.def(nb::init()).def("finish", finish);
  builder.def(
      "set_location",
      [](Builder &self, nb::handle file, nb::handle line, nb::handle scope) {
        check(faltung_builder_set_location(self.handle.get(), Text(file), Argument<uint32_t>(line),
                                           0, Text(scope)));
      },
      "file"_a.none(), "line"_a, "scope"_a.none());
  builder.def(
      "check", [](Builder &self, faltung_value condition, nb::handle message, nb::handle kind) {
        check(faltung_builder_check(self.handle.get(), condition, Text(message), Text(kind)));
      });
  builder.def("mark_constant", [](Builder &self, faltung_value argument) {
    check(faltung_builder_mark_constant(self.handle.get(), argument));
  });

  // These take a pointer and a count.
  builder.def("constant",
              [](Builder &self, nb::handle type, nb::handle shape, const nb::bytes &data) {
                return self.add(faltung_builder_constant, ElementType(type), Ints(shape),
                                data.data(), data.size());
              });
  builder.def("elementwise", [](Builder &self, nb::handle op, const Values &operands) {
    return self.add(faltung_builder_elementwise, Text(op), operands.data(), operands.size());
  });
  builder.def("concatenate", [](Builder &self, const Values &parts, nb::handle axis) {
    return self.add(faltung_builder_concatenate, parts.data(), parts.size(), integerOf(axis));
  });

  defineOp(builder, "argument", faltung_builder_argument);
  defineOp(builder, "iota", faltung_builder_iota);
  defineOp(builder, "compare", faltung_builder_compare);
  defineOp(builder, "convert", faltung_builder_convert);
  defineOp(builder, "bitcast", faltung_builder_bitcast);
  defineOp(builder, "broadcast", faltung_builder_broadcast);
  defineOp(builder, "reshape", faltung_builder_reshape);
  defineOp(builder, "transpose", faltung_builder_transpose);
  defineOp(builder, "reverse", faltung_builder_reverse);
  defineOp(builder, "slice", faltung_builder_slice);
  defineOp(builder, "pad", faltung_builder_pad);
  defineOp(builder, "gather", faltung_builder_gather);
  defineOp(builder, "scatter", faltung_builder_scatter);
  defineOp(builder, "argsort", faltung_builder_argsort);
  defineOp(builder, "top_k", faltung_builder_top_k);
  defineOp(builder, "reduce", faltung_builder_reduce);
  defineOp(builder, "reduce_window", faltung_builder_reduce_window);
  defineOp(builder, "dot_general", faltung_builder_dot_general);
  defineOp(builder, "precise_dot_general", faltung_builder_precise_dot_general);
  defineOp(builder, "convolution", faltung_builder_convolution);
  return builder;
}

} // namespace faltung::python
