// Pushes an input of any length through a model that was compiled as one step of a stream.
#pragma once

#include "runtime/Instance.h"

namespace faltung::runtime {

/// What a step is given as the length of an input that has not ended.
inline constexpr int64_t openLength = int64_t{1} << 40;

/// `type` with `length` along the axis of `port`.
TensorType withLength(TensorType type, const StreamPort &port, int64_t length);

/// The next positions of one result, as a dense tensor.
struct Piece {
  size_t result;
  int64_t start;
  int64_t length;
  /// How many more positions of this result the same call is going to give.
  int64_t following;
  std::span<const std::byte> bytes;
};

/// A piece is valid until this returns. If it throws, the call ends with that exception.
using PieceSink = std::function<void(const Piece &)>;

/// A sink for one call, which joins the pieces of each result. It asks `allocate` once for the
/// memory of each result that has any. `signature` must outlive it.
PieceSink joinPieces(const Signature &signature,
                     std::function<std::byte *(size_t result, TensorType type)> allocate);

/// All that is kept of one input between pushes. Its memory is fixed when it is made. It is for one
/// thread at a time, and an instance may have any number.
class Stream {
public:
  /// `inputs` is as for Instance::run. The streamed one is ignored, and the others are copied.
  /// `instance` must outlive the stream.
  Stream(const Instance &instance, std::span<const void *const> inputs);

  /// `frames` is the input with `length` along the axis. Gives `sink` what these complete. Once a
  /// step has failed the state is lost, so every later push fails until the input is ended.
  void push(const void *frames, int64_t length, const PieceSink &sink, const CallOptions &options);

  /// The same for the last frames, which may be none: it gives the rest of the results. Whether or
  /// not that fails, the next push starts a new input.
  void finish(const void *frames, int64_t length, const PieceSink &sink,
              const CallOptions &options);

private:
  /// How far the current input has come.
  struct Course {
    int64_t steps = 0;
    /// The frames of the input so far.
    int64_t received = 0;
    /// For each result, the positions that sinks have had.
    std::vector<int64_t> given;
    bool hasFailed = false;
  };

  void advance(const void *frames, int64_t length, bool isLast, const PieceSink &sink,
               const CallOptions &options);
  /// Runs the next step on `slab`, and gives the lengths of the results for that of the input.
  std::vector<int64_t> step(int64_t inputLength, const CallOptions &options);
  /// Gives what the latest step has made of each result, up to its place in `ends`.
  void deliver(const std::vector<int64_t> &ends, const PieceSink &sink);
  void restart();

  const Instance &instance;
  const StreamLayout &layout;
  /// The frames that wait for the next step.
  Tensor slab;
  std::vector<Tensor> wholeInputs, results;
  std::vector<const void *> inputPointers;
  std::vector<void *> resultPointers;
  MemoryBlock state;
  Course course;
};

} // namespace faltung::runtime
