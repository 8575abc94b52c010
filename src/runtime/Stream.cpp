#include "runtime/Stream.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/PushProgress.h"

#include <algorithm>
#include <cstring>

namespace faltung::runtime {
namespace {

/// A dense tensor as blocks, each of which has `length` rows along the streamed axis.
template <typename Byte>
struct Rows {
  Rows(Byte *data, const TensorType &type, const StreamPort &port, int64_t length)
      : data(data), length(length), rowBytes(byteSizeOf(type.element)) {
    for (int64_t axis = 0; axis < std::ssize(type.shape); ++axis)
      if (axis != port.dimension)
        (axis < port.dimension ? blocks : rowBytes) *= type.shape[axis];
  }
  Byte *at(int64_t block, int64_t row) const { return data + (block * length + row) * rowBytes; }

  Byte *data;
  int64_t length;
  int64_t rowBytes;
  int64_t blocks = 1;
};

/// The two may overlap if no row moves to a higher address.
template <typename Byte>
void moveRows(const Rows<std::byte> &to, int64_t toRow, const Rows<Byte> &from, int64_t fromRow,
              int64_t count) {
  for (int64_t block = 0; block < to.blocks && count * to.rowBytes > 0; ++block)
    std::memmove(to.at(block, toRow), from.at(block, fromRow), count * to.rowBytes);
}

void clearRowsFrom(const Rows<std::byte> &rows, int64_t row) {
  for (int64_t block = 0; block < rows.blocks; ++block)
    std::fill(rows.at(block, row), rows.at(block, rows.length), std::byte{0});
}

/// The position at which a step starts.
int64_t startOf(const StreamPort &port, int64_t step) { return port.first + step * port.slab; }

/// About how many steps a stream has left once its last full slab is in.
int64_t lagOf(const StreamLayout &layout) {
  int64_t lag = 0;
  for (const StreamPort &result : layout.results)
    lag = std::max(lag, -result.first / result.slab);
  return lag + 1;
}

const StreamLayout &layoutOf(const Instance &instance) {
  const std::optional<StreamLayout> &layout = instance.model().signature().stream;
  if (!layout)
    throw Error("the model was not compiled as a stream");
  return *layout;
}

} // namespace

TensorType withLength(TensorType type, const StreamPort &port, int64_t length) {
  type.shape[port.dimension] = length;
  return type;
}

PieceSink joinPieces(const Signature &signature,
                     std::function<std::byte *(size_t, TensorType)> allocate) {
  std::vector<std::optional<Rows<std::byte>>> joined(signature.results.size());
  return [&signature, allocate = std::move(allocate), joined](const Piece &piece) mutable {
    const TensorType &type = signature.results[piece.result].type;
    const StreamPort &port = signature.stream->results[piece.result];
    std::optional<Rows<std::byte>> &whole = joined[piece.result];
    int64_t rest = piece.length + piece.following;
    if (!whole)
      whole.emplace(allocate(piece.result, withLength(type, port, rest)), type, port, rest);
    moveRows(*whole, whole->length - rest, Rows(piece.bytes.data(), type, port, piece.length), 0,
             piece.length);
  };
}

Stream::Stream(const Instance &instance, std::span<const void *const> inputs)
    : instance(instance), layout(layoutOf(instance)),
      slab(Tensor::allocate(instance.model().signature().arguments[layout.argument].type)),
      state(instance.model().variant().memory.state) {
  const Signature &signature = instance.model().signature();
  for (size_t position = 0; position < signature.arguments.size(); ++position) {
    const Argument &argument = signature.arguments[position];
    if (argument.isWeight())
      continue;
    if (position == layout.argument) {
      inputPointers.push_back(slab.data());
      continue;
    }
    const void *given = inputs[inputPointers.size()];
    if (!given && argument.type.elementCount() > 0)
      throw Error("the buffer for " + describeArgument(signature, position) + " is null");
    inputPointers.push_back(
        wholeInputs.emplace_back(Tensor::borrow(argument.type, given).copy()).data());
  }
  for (const Result &result : signature.results)
    resultPointers.push_back(results.emplace_back(Tensor::allocate(result.type)).mutableData());
  restart();
}

void Stream::push(const void *frames, int64_t length, const PieceSink &sink,
                  const CallOptions &options) {
  advance(frames, length, /*isLast=*/false, sink, options);
}

void Stream::finish(const void *frames, int64_t length, const PieceSink &sink,
                    const CallOptions &options) {
  try {
    advance(frames, length, /*isLast=*/true, sink, options);
  } catch (...) {
    restart();
    throw;
  }
  restart();
}

void Stream::advance(const void *frames, int64_t length, bool isLast, const PieceSink &sink,
                     const CallOptions &options) {
  if (course.hasFailed)
    throw Error("an earlier push has failed, so the rest of this input's results is lost\nnote: "
                "after a flush the stream takes a new input");
  if (length >= openLength - course.received)
    throw Error("the input of a stream must have fewer than 2^40 frames");
  if (course.received + length == 0)
    return;
  const StreamPort &input = layout.input;
  const int64_t before = course.received, total = course.received += length;
  Rows pushed(static_cast<const std::byte *>(frames), slab.type(), input, length);
  Rows waiting(slab.mutableData(), slab.type(), input, input.slab);

  // It stays so if anything below throws.
  course.hasFailed = true;
  const int64_t fullSteps = (total - input.first) / input.slab;
  PushProgress progress(options, fullSteps - course.steps + (isLast ? lagOf(layout) : 0));
  std::vector<int64_t> ends;
  ends.reserve(results.size());
  for (const StreamPort &result : layout.results)
    ends.push_back(std::max<int64_t>(startOf(result, fullSteps), 0));
  while (true) {
    int64_t start = startOf(input, course.steps), end = start + input.slab;
    int64_t from = std::max(start, before), to = std::min(end, total);
    moveRows(waiting, from - start, pushed, from - before, to - from);
    if (end > total && !isLast)
      break;
    clearRowsFrom(waiting, start < 0 ? 0 : std::max<int64_t>(to - start, 0));
    std::vector<int64_t> lengths = step(isLast ? total : openLength, progress.forSteps());
    if (isLast)
      ends = std::move(lengths);
    deliver(ends, sink);
    if (isLast && end >= total && course.given == ends)
      break;
  }
  progress.finish();
  course.hasFailed = false;
}

std::vector<int64_t> Stream::step(int64_t inputLength, const CallOptions &options) {
  if (course.steps == 0)
    std::memset(state.data(), 0, instance.model().variant().memory.state);
  std::vector<int64_t> lengths(results.size());
  instance.step(inputPointers, resultPointers,
                {course.steps++, inputLength, lengths.data(), state.data()}, options);
  if (inputLength != openLength && std::ranges::any_of(lengths, [](int64_t n) { return n < 0; }))
    throw Error("the input has ended at the length " + std::to_string(inputLength) +
                " along axis " + std::to_string(layout.input.dimension) +
                ", which the model does not take");
  return lengths;
}

void Stream::deliver(const std::vector<int64_t> &ends, const PieceSink &sink) {
  for (size_t i = 0; i < results.size(); ++i) {
    const StreamPort &port = layout.results[i];
    int64_t start = startOf(port, course.steps - 1), from = course.given[i];
    if (from > ends[i] || from < std::min(start, ends[i]))
      throw Error("the steps of a stream do not make up its result", ErrorKind::Internal);
    int64_t length = std::min(start + port.slab, ends[i]) - from;
    if (length <= 0)
      continue;
    std::byte *data = results[i].mutableData();
    Rows piece(data, results[i].type(), port, length);
    if (length < port.slab)
      moveRows(piece, 0, Rows(data, results[i].type(), port, port.slab), from - start, length);
    course.given[i] += length;
    sink({i, from, length, ends[i] - course.given[i], {data, piece.at(piece.blocks, 0)}});
  }
}

void Stream::restart() { course = {.given = std::vector<int64_t>(results.size())}; }

} // namespace faltung::runtime
