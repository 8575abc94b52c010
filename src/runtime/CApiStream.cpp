// The functions of faltung/runtime.h that run a stream.
#include "runtime/CApiHandles.h"
#include "runtime/CApiSizes.h"
#include "runtime/Descriptions.h"
#include "runtime/Stream.h"

using namespace faltung::runtime;

struct faltung_stream {
  const Signature &signature;
  Stream stream;
  PieceSink sink;
};

namespace {

void checkFrames(const Signature &signature, const faltung_buffer &frames, int64_t length) {
  const StreamLayout &layout = *signature.stream;
  TensorType type = withLength(signature.arguments[layout.argument].type, layout.input, length);
  if (!type.isValid())
    throw Error("the length of a push cannot be " + std::to_string(length));
  if (frames.size != static_cast<size_t>(type.byteSize()))
    throw Error("a push of " + type.str() + " takes " + std::to_string(type.byteSize()) +
                " bytes, but its buffer has " + std::to_string(frames.size));
  if (frames.size > 0)
    requirePointer(frames.data, "frames.data");
}

} // namespace

faltung_error *faltung_stream_create(const faltung_instance *instance, const faltung_buffer *inputs,
                                     size_t input_count, faltung_piece_sink sink, void *user_data,
                                     faltung_stream **stream) {
  return catchErrors([&] {
    clearOutput(stream, "stream");
    requirePointer(instance, "instance");
    requirePointer(reinterpret_cast<const void *>(sink), "sink");
    const LoadedSizes &loaded = *instance->loaded;
    std::span<const faltung_tensor_info> infos = loaded.tensors(0, FALTUNG_INPUT);
    std::vector<const void *> pointers(infos.size());
    if (input_count > 0 || infos.size() > 1)
      loaded.checkCount(FALTUNG_INPUT, inputs, input_count);
    for (size_t i = 0; i < input_count; ++i) {
      if (infos[i].stream_axis >= 0)
        continue;
      loaded.checkBytes(0, FALTUNG_INPUT, i, inputs[i]);
      pointers[i] = inputs[i].data;
    }
    *stream = new faltung_stream{
        loaded.sizes.signature(), Stream(instance->instances.front(), pointers),
        [=](const Piece &piece) {
          faltung_piece given{piece.result, piece.start, piece.length, piece.bytes.data(),
                              piece.bytes.size()};
          if (sink(user_data, &given) != 0)
            throw Error("the stream's sink has stopped the call", ErrorKind::Cancelled);
        }};
  });
}

faltung_error *faltung_stream_push(faltung_stream *stream, faltung_buffer frames, int64_t length,
                                   const faltung_cancellation *cancellation) {
  return catchErrors([&] {
    requirePointer(stream, "stream");
    checkFrames(stream->signature, frames, length);
    stream->stream.push(frames.data, length, stream->sink, optionsWith(cancellation));
  });
}

faltung_error *faltung_stream_flush(faltung_stream *stream,
                                    const faltung_cancellation *cancellation) {
  return catchErrors([&] {
    requirePointer(stream, "stream");
    stream->stream.finish(nullptr, 0, stream->sink, optionsWith(cancellation));
  });
}

void faltung_stream_free(faltung_stream *stream) { delete stream; }
