#include "runtime/Pieces.h"

#include "runtime/Encoding.h"
#include "runtime/WorkerPool.h"

#include <algorithm>
#include <unordered_map>

namespace faltung::runtime {
namespace {

/// By name. Guarded by lockAgainstFork, and never destroyed, since an instance may be later.
auto &allShared() {
  static auto &shared = *new std::unordered_map<std::string, std::weak_ptr<const std::byte>>;
  return shared;
}

std::string nameOf(const PreparedPiece &piece, const WeightNames &names) {
  if (names.empty() || piece.key.empty())
    return {};
  Encoder name;
  name.string(piece.key);
  name.u64(piece.bytes);
  for (size_t weight : piece.weights) {
    if (names[weight].empty())
      return {};
    name.string(names[weight]);
  }
  return name.bytes();
}

/// The parts lie side by side in one block, so that all have huge pages and none is rounded up to
/// one. Each gives back its own pages when it goes.
std::vector<std::shared_ptr<std::byte>> allocateTogether(std::span<const int64_t> sizes) {
  int64_t total = 0;
  for (int64_t size : sizes)
    total = sumOfBytes({total, roundUp(size, FALTUNG_BLOCK_ALIGNMENT)});
  auto block = std::make_shared<MemoryBlock>(total);
  std::vector<std::shared_ptr<std::byte>> parts;
  std::byte *next = block->data();
  for (int64_t size : sizes) {
    // A weak pointer keeps the deleter, which must not keep the block.
    parts.emplace_back(next, [block, size](std::byte *part) mutable {
      std::exchange(block, nullptr)->discard(part, size);
    });
    next += roundUp(size, FALTUNG_BLOCK_ALIGNMENT);
  }
  return parts;
}

std::vector<std::shared_ptr<const InputFile>> filesOf(const ArgumentValues &weights) {
  std::vector<std::shared_ptr<const InputFile>> files;
  for (const std::optional<Tensor> &weight : weights)
    if (weight && weight->file() && std::ranges::find(files, weight->file()) == files.end())
      files.push_back(weight->file());
  return files;
}

} // namespace

std::string newWeightName() {
  static std::atomic<uint64_t> serial{0};
  return "weight " + std::to_string(serial++);
}

Pieces::Pieces(const Model &model, const WeightNames &names, std::span<const size_t> lendable)
    : model(&model) {
  const std::vector<Argument> &arguments = model.signature().arguments;
  if (!names.empty() && names.size() != arguments.size())
    throw Error("the model has " + std::to_string(arguments.size()) + " arguments, but got " +
                std::to_string(names.size()) + " names");
  for (const PreparedPiece &piece : model.pieces())
    slots.push_back({nameOf(piece, names), piece.bytes});
  for (size_t i = 0; i < arguments.size(); ++i) {
    isNeeded.push_back(arguments[i].isWeight() && (names.empty() || names[i].empty()));
    bool isRead = model.variant().argumentUses[i].run;
    if (!arguments[i].isWeight() || (isRead && std::ranges::count(lendable, i) != 0)) {
      given.push_back(i);
    } else if (isRead) {
      PreparedPiece copy{arguments[i].type.byteSize(), "copy", {i}};
      slots.push_back({nameOf(copy, names), copy.bytes, i});
    }
  }

  auto lock = lockAgainstFork();
  for (size_t i = 0; i < slots.size(); ++i) {
    Slot &slot = slots[i];
    if (auto found = allShared().find(slot.name); found != allShared().end())
      slot.data = found->second.lock();
    if (slot.data)
      continue;
    if (slot.argument)
      isNeeded[*slot.argument] = true;
    else
      for (size_t weight : model.pieces()[i].weights)
        isNeeded[weight] = true;
  }
}

void Pieces::complete(const ArgumentValues &weights, const CallOptions &options) {
  std::vector<int64_t> sizes;
  for (Slot &slot : slots) {
    if (!slot.data && slot.argument && weights[*slot.argument]->ownsData()) {
      auto owner = std::make_shared<const Tensor>(*weights[*slot.argument]);
      slot.data = {owner, owner->data()};
    }
    sizes.push_back(slot.data ? 0 : slot.bytes);
  }
  std::vector<std::shared_ptr<std::byte>> places = allocateTogether(sizes);
  prepare(weights, places, options);
  for (size_t i = 0; i < slots.size(); ++i)
    if (!slots[i].data && slots[i].argument)
      weights[*slots[i].argument]->copyTo(places[i].get());
  for (const auto &file : filesOf(weights))
    file->requireUnchanged();

  for (size_t i = 0; i < slots.size(); ++i)
    if (!slots[i].data)
      slots[i].data = std::move(places[i]);
  publish();
}

void Pieces::prepare(const ArgumentValues &weights,
                     std::span<const std::shared_ptr<std::byte>> places,
                     const CallOptions &options) const {
  std::span<const PreparedPiece> pieces = model->pieces();
  if (std::ranges::all_of(std::span(slots).first(pieces.size()),
                          [](const Slot &slot) { return slot.data != nullptr; }))
    return;

  Preparation work{.isSkipped = std::vector<bool>(model->variant().layers.size(), true)};
  // The way to a missing piece may lead through the place of one that others are reading. It gets
  // a stand-in, which takes no memory unless that happens.
  std::vector<MemoryBlock> standIns;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (slots[i].data) {
      work.pieces.push_back(standIns.emplace_back(pieces[i].bytes).data());
      continue;
    }
    work.pieces.push_back(places[i].get());
    work.wanted = {places.front().get(), places[i].get() + pieces[i].bytes};
    for (size_t layer : pieces[i].layers)
      work.isSkipped[layer] = false;
  }
  for (const std::optional<Tensor> &weight : weights)
    work.arguments.push_back(weight ? const_cast<std::byte *>(weight->data()) : nullptr);

  // Weights and their prepared forms are never all in memory together.
  CallOptions releasing = options;
  releasing.afterDispatch = [&, files = filesOf(weights)](int64_t layer, double seconds) {
    for (const auto &file : files)
      file->releasePages();
    if (options.afterDispatch)
      options.afterDispatch(layer, seconds);
  };
  model->prepare(work, releasing);
}

void Pieces::publish() {
  // Those that another thread was quicker to make are freed once the lock is no longer held.
  std::vector<std::shared_ptr<const std::byte>> seconds;
  auto lock = lockAgainstFork();
  std::erase_if(allShared(), [](const auto &entry) { return entry.second.expired(); });
  for (Slot &slot : slots) {
    if (slot.name.empty())
      continue;
    std::weak_ptr<const std::byte> &shared = allShared()[slot.name];
    if (std::shared_ptr<const std::byte> first = shared.lock())
      seconds.push_back(std::exchange(slot.data, first));
    else
      shared = slot.data;
  }
}

std::map<std::string, int64_t> Pieces::sharedBytes() const {
  std::map<std::string, int64_t> bytes;
  for (const Slot &slot : slots)
    if (!slot.name.empty())
      bytes.emplace(slot.name, slot.bytes);
  return bytes;
}

std::vector<void *> Pieces::preparedPointers() const {
  std::vector<void *> pointers;
  for (const Slot &slot : std::span(slots).first(model->pieces().size()))
    pointers.push_back(const_cast<std::byte *>(slot.data.get()));
  return pointers;
}

std::vector<void *> Pieces::argumentPointers() const {
  std::vector<void *> pointers(isNeeded.size());
  for (const Slot &slot : slots)
    if (slot.argument)
      pointers[*slot.argument] = const_cast<std::byte *>(slot.data.get());
  return pointers;
}

} // namespace faltung::runtime
