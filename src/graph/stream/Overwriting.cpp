#include "graph/stream/Overwriting.h"

using namespace mlir;

namespace faltung::graph {
namespace {

/// The whole tensors that the flow uses up, reading each along one axis and at one rate.
SmallVector<Track> findSources(const Flow &flow, size_t last, const Stages &stages) {
  llvm::MapVector<Value, Track> sources;
  DenseSet<Value> unfit;
  for (const Track &track : flow.tracks) {
    for (Value whole : track.cone->wholes)
      unfit.insert_range(stages.rootsOf(whole));
    for (const Cone::Node &node : track.cone->nodes) {
      Value value = node.value;
      if (!stages.producerOf(value) || flow.trackOf.contains(value) || stages.isResult(value) ||
          stages.readersOf(value).back() > last)
        continue;
      Track own{.values = {value},
                .axis = node.axis,
                .length = node.length,
                .rate = track.rate.times(node.rate).value_or(Rate())};
      const Track &first = sources.try_emplace(value, own).first->second;
      if (first.axis != own.axis || first.rate != own.rate)
        unfit.insert(value);
    }
  }
  sources.remove_if([&](const auto &source) { return unfit.contains(source.first); });
  return llvm::to_vector(llvm::make_second_range(sources));
}

} // namespace

std::optional<Flow> withOverwriting(const Flow &flow, size_t last, const Stages &stages,
                                    const Layouts &layouts) {
  auto keptAs = [&](const Track &track) {
    Form form = layouts.channelsLast(track.values.front(), track.axis);
    return std::tuple(form.typeOf(track.values.front(), track.length), form.dimension(),
                      track.rate);
  };
  SmallVector<Track> unused = findSources(flow, last, stages);
  std::vector<Track> sinks = flow.tracks;
  Flow result;
  for (Track &sink : sinks) {
    if (!sink.escapes || sink.isTotal() || stages.isResult(sink.values.front()))
      continue;
    Track *source = llvm::find_if(unused, [&](Track &t) { return keptAs(t) == keptAs(sink); });
    if (source == unused.end())
      continue;
    sink.overwrites = source->values.front();
    result.tracks.push_back(*source);
    unused.erase(source);
  }
  if (result.tracks.empty())
    return std::nullopt;
  llvm::append_range(result.tracks, sinks);
  return result.link() ? std::optional(std::move(result)) : std::nullopt;
}

} // namespace faltung::graph
