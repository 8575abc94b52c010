#pragma once

#include "runtime/Model.h"

namespace faltung::runtime {

/// A place for each argument, or empty. To give two weights one name, anywhere in the process and
/// at any time, is to promise that their bytes are equal. Nothing is shared that is made from a
/// weight whose name is empty.
using WeightNames = std::vector<std::string>;

/// A name that no weight has had.
std::string newWeightName();

/// What an instance keeps of its weights: the pieces that `prepare` makes, and copies of those that
/// `run` reads. All instances in the process, of any model, hold one copy of each that is made in
/// the same way from weights of the same names. It goes with the last that holds it.
class Pieces {
public:
  /// Takes hold of those that exist, so the instances that have them may go before the rest is
  /// made. It is of use only while `model` lives.
  /// Of the weights at the positions `lendable`, no copy is made for `run`.
  Pieces(const Model &model, const WeightNames &names, std::span<const size_t> lendable = {});

  bool isFor(const Model &other) const { return model == &other; }
  /// Whether `complete` must be given the weight at this position.
  bool needs(size_t argument) const { return isNeeded[argument]; }

  /// The positions of the arguments that each call gives: the inputs, and lent weights.
  const std::vector<size_t> &givenInCalls() const { return given; }

  /// Makes those that are missing. Others find them only once all are whole, so a failure leaves
  /// nothing behind. Threads that lack a piece at the same time each make it, and keep the first.
  void complete(const ArgumentValues &weights, const CallOptions &options);

  /// The bytes of those that others can share, by what they are shared under.
  std::map<std::string, int64_t> sharedBytes() const;

  /// One for each of the model's pieces.
  std::vector<void *> preparedPointers() const;
  /// One for each argument, which is null unless it is a weight that was copied for `run`.
  std::vector<void *> argumentPointers() const;

private:
  struct Slot {
    /// Empty if it is not shared.
    std::string name;
    int64_t bytes = 0;
    /// Set if it is a copy of the weight at this position.
    std::optional<size_t> argument = std::nullopt;
    std::shared_ptr<const std::byte> data = nullptr;
  };

  void prepare(const ArgumentValues &weights, std::span<const std::shared_ptr<std::byte>> places,
               const CallOptions &options) const;
  void publish();

  const Model *model;
  /// The model's pieces, and then the copies.
  std::vector<Slot> slots;
  std::vector<bool> isNeeded;
  std::vector<size_t> given;
};

} // namespace faltung::runtime
