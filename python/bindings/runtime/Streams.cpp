#include "Streams.h"

#include "Arrays.h"
#include "BoundModel.h"
#include "Calls.h"
#include "runtime/Error.h"
#include "runtime/Stream.h"

namespace nb = nanobind;
using namespace nb::literals;
using namespace faltung::runtime;

namespace faltung::python {
namespace {

Stream makeStream(const BoundModel &bound, const nb::list &wholeInputs) {
  const Signature &signature = bound.instance.model().signature();
  if (!signature.stream || wholeInputs.size() + 1 != bound.inputs.size())
    throw Error("the model is no stream with " + std::to_string(wholeInputs.size()) +
                " whole inputs");
  std::vector<Array> arrays;
  std::vector<const void *> pointers;
  for (size_t position : bound.inputs) {
    if (position == signature.stream->argument) {
      pointers.push_back(nullptr);
      continue;
    }
    arrays.push_back(importArray(wholeInputs[arrays.size()], signature, position));
    pointers.push_back(arrays.back().data());
  }
  return {bound.instance, pointers};
}

/// What one push gives of a result. Users keep many of these, so none is rounded up to huge pages.
struct JoinedResult {
  TensorType type;
  std::unique_ptr<std::byte[]> data;

  void allocate() { data = std::make_unique_for_overwrite<std::byte[]>(type.byteSize()); }
};

class PythonStream {
public:
  PythonStream(const BoundModel &bound, const nb::list &wholeInputs)
      : signature(bound.instance.model().signature()), stream(makeStream(bound, wholeInputs)) {}

  nb::list push(nb::handle frames, bool isLast);

private:
  const Signature &signature;
  Stream stream;
  /// Guarded by the GIL.
  bool isRunning = false;
};

nb::list PythonStream::push(nb::handle frames, bool isLast) {
  const StreamLayout &layout = *signature.stream;
  Array array = frames.is_none() ? Array() : importArray(frames, signature, layout.argument);
  int64_t length = frames.is_none() ? 0 : array.shape_ptr()[layout.input.dimension];
  std::vector<JoinedResult> joined;
  for (size_t i = 0; i < signature.results.size(); ++i)
    joined.emplace_back(withLength(signature.results[i].type, layout.results[i], 0)).allocate();
  PieceSink sink = joinPieces(signature, [&](size_t result, TensorType type) {
    joined[result].type = std::move(type);
    joined[result].allocate();
    return joined[result].data.get();
  });

  if (std::exchange(isRunning, true))
    throw Error("a stream is for one thread at a time; its new() gives another");
  {
    std::unique_ptr<bool, void (*)(bool *)> ending(&isRunning, [](bool *flag) { *flag = false; });
    runAttended(
        [&](const CallOptions &options) {
          if (isLast)
            stream.finish(array.data(), length, sink, options);
          else
            stream.push(array.data(), length, sink, options);
        },
        currentProgressCallback());
  }

  nb::list results;
  for (JoinedResult &result : joined) {
    nb::capsule owner(result.data.get(),
                      [](void *data) noexcept { delete[] static_cast<std::byte *>(data); });
    results.append(exportArray(result.data.release(), result.type, owner, /*forNumpy=*/true));
  }
  return results;
}

} // namespace

nb::object describeStream(const Signature &signature) {
  if (!signature.stream)
    return nb::none();
  nb::list axes;
  for (const StreamPort &port : signature.stream->results)
    axes.append(port.dimension);
  return nb::make_tuple(signature.stream->argument, signature.stream->input.dimension,
                        nb::tuple(axes));
}

void defineStream(nb::module_ &module) {
  nb::class_<PythonStream>(module, "Stream")
      .def(nb::init<const BoundModel &, const nb::list &>(), nb::keep_alive<1, 2>())
      .def("push", &PythonStream::push, "frames"_a.none(), "is_last"_a);
}

} // namespace faltung::python
