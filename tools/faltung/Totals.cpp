#include "Totals.h"

#include "support/SortStably.h"

#include <map>

using llvm::ArrayRef;
using llvm::StringRef;

namespace faltung::tool {
namespace {

constexpr size_t mostModules = 16;
/// A module with less of the time is not cut.
constexpr double leastCutShare = 0.1;

/// The module, or its part, that the path leads through. The whole model's name is empty.
StringRef partOf(StringRef module, StringRef path) {
  return path.substr(0, path.find('.', module.empty() ? 0 : module.size() + 1));
}

} // namespace

std::vector<Total> sumByName(ArrayRef<Total> layers) {
  std::map<std::string, size_t> places;
  std::vector<Total> totals;
  for (const Total &layer : layers) {
    auto [place, isNew] = places.emplace(layer.name, totals.size());
    Total &total = isNew ? totals.emplace_back(Total{layer.name, 0}) : totals[place->second];
    total.layers += layer.layers;
    total.seconds += layer.seconds;
    total.flops += layer.flops;
  }
  sortStably(totals, [](const Total &a, const Total &b) { return a.seconds > b.seconds; });
  return totals;
}

std::vector<Total> sumByModule(ArrayRef<Total> layers) {
  std::vector<Total> cut = layers;
  double whole = 0;
  for (Total &layer : cut) {
    layer.name = partOf("", layer.name).str();
    whole += layer.seconds;
  }
  auto cutFurther = [&](const Total &module) {
    std::vector<Total> deeper = cut;
    bool isDeeper = false;
    for (auto [layer, original] : llvm::zip_equal(deeper, layers)) {
      if (layer.name != module.name)
        continue;
      layer.name = partOf(module.name, original.name).str();
      isDeeper |= layer.name != module.name;
    }
    if (!isDeeper || module.seconds < leastCutShare * whole ||
        sumByName(deeper).size() > mostModules)
      return false;
    cut = std::move(deeper);
    return true;
  };
  while (llvm::any_of(sumByName(cut), cutFurther)) {
  }
  return sumByName(cut);
}

} // namespace faltung::tool
