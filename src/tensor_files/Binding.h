#pragma once

#include "runtime/Program.h"
#include "tensor_files/TensorFile.h"

namespace faltung::tensor_files {

using NoteSink = std::function<void(const std::string &)>;

/// The files that a user has given for a model's arguments.
struct GivenFiles {
  /// Each is FILE or NAME=FILE.
  std::vector<std::string> inputs;
  std::vector<std::string> weights;

  std::vector<std::string> paths() const;
};

/// Which tensor in which file each argument gets. Mistakes that show in headers are reported when
/// it is made, before anything is compiled or loaded.
class Binding {
public:
  /// Extents of `signature` may be negative, for dynamic. `stored` is empty, or holds the weights
  /// that an artifact brings, which only a tensor with their name replaces. Files of weights must
  /// replace all its parameters.
  Binding(runtime::Signature signature, const GivenFiles &files, runtime::ArgumentValues stored,
          NoteSink note);

  /// The entry that an argument is bound to, or null.
  const Entry *entryOf(size_t argument) const {
    return entries[argument] ? &*entries[argument] : nullptr;
  }
  bool hasValue(size_t argument) const { return entries[argument] || stored[argument]; }
  /// The arguments that are bound by `weights`.
  const std::vector<size_t> &weightArguments() const { return boundAsWeights; }

  /// Throws, listing them, if arguments have no value.
  void requireAll() const;
  /// The same for the weights, if any is given: those marked so, and those named like a given one.
  void requireWholeWeights() const;

  /// The values of the weights, or of the inputs, of `compiled`, converted to its types. Each that
  /// is read goes through `keep`, if that is given, before the next one is.
  runtime::ArgumentValues
  load(const runtime::Signature &compiled, bool weights,
       const std::function<runtime::Tensor(const runtime::Tensor &)> &keep = {}) const;

private:
  class Matcher;
  void require(const std::function<bool(size_t)> &isNeeded) const;
  void refuseMixingWithStored() const;

  runtime::Signature signature;
  runtime::ArgumentValues stored;
  NoteSink note;
  std::vector<std::optional<Entry>> entries;
  std::vector<size_t> boundAsWeights;
  std::vector<std::string> unusedEntries;
};

/// The argument that a user means by `name`. Throws unless there is exactly one.
size_t findArgument(const runtime::Signature &signature, const std::string &name);

} // namespace faltung::tensor_files
