// One model at several sizes of its inputs, which is what a file holds.
#pragma once

#include "runtime/Artifact.h"

#include <span>

namespace faltung::runtime {

using Shape = std::vector<int64_t>;

struct Size {
  /// Its weights have a place for each argument.
  std::shared_ptr<const Artifact> artifact;
  /// For each of its arguments, the position in the signature that all sizes have in common.
  std::vector<size_t> places;

  const Signature &signature() const { return artifact->program.signature; }
  std::vector<TensorType> inputTypes() const;
  std::vector<TensorType> resultTypes() const;
  /// `weights` is for the common signature.
  Artifact withWeights(const ArgumentValues &weights) const {
    return {artifact->program, pick(weights), artifact->source};
  }

  /// What its arguments get, of a list that has something for each in the common signature.
  template <typename Value>
  std::vector<Value> pick(const std::vector<Value> &common) const {
    std::vector<Value> own;
    own.reserve(places.size());
    for (size_t place : places)
      own.push_back(common.at(place));
    return own;
  }
};

/// The sizes differ in the extents of their inputs, and so in those of their results. Each may also
/// take weights that others do not, such as a table of positions. The first is the one for whoever
/// does not choose.
class Sizes {
public:
  explicit Sizes(Artifact first);

  /// Throws, with nothing changed, unless it is another size of the same model. Of its weights it
  /// keeps only the new ones: those for which no earlier size has the same name, type and bytes.
  void add(Artifact artifact);

  std::span<const Size> all() const { return sizes; }
  /// These throw if there is no such size.
  void requireSize(size_t index) const;
  const Size &at(size_t index) const;
  const Artifact &first() const { return *sizes.front().artifact; }

  /// That of the first size, followed by the weights that only others take. An input's extent is
  /// negative where sizes differ in it.
  const Signature &signature() const { return common; }
  /// A place for each argument of that signature.
  const ArgumentValues &weights() const { return stored; }

  /// The indices of the sizes whose inputs have these shapes, where they are given. If there is
  /// none, the error lists the sizes.
  std::vector<size_t> find(const std::vector<std::optional<Shape>> &inputs) const;

private:
  void requireSameModel(const Size &size) const;

  std::vector<Size> sizes;
  Signature common;
  ArgumentValues stored;
};

/// Each of `sizes` with other weights.
Sizes withWeights(std::span<const Size> sizes, const ArgumentValues &weights);

/// Such as "f32[1,3,8,8]", or "(f32[1,80], i32[1])" for any other number than one.
std::string describeTypes(std::span<const TensorType> types);

} // namespace faltung::runtime
