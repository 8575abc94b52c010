#include "Fit.h"

#include <cmath>
#include <random>

using namespace faltung::cpu;

namespace faltung::fit {
namespace {

/// Beside the spread of log(estimate / time) within layers: that between them, which matters only
/// where the planner weighs one layer against another, and the distance from the CPU's own costs.
constexpr double betweenLayers = 0.1, staying = 5e-5;
/// A plan counts with this power of its speed beside the fastest, since slow ones need only be
/// known as slow.
constexpr double favouring = 4;
/// Figures move by factors, so one that is zero starts from here.
constexpr double nearlyZero = 0.05;

double findFastest(const Trials &layer) {
  return llvm::min_element(layer.seconds, llvm::less_second())->second;
}

CpuDescription withCosts(CpuDescription cpu, const CoreCosts &costs) {
  cpu.costs = costs;
  return cpu;
}

struct Spread {
  void add(double value, double weight) {
    weights += weight;
    sum += weight * value;
    squares += weight * value * value;
  }
  double mean() const { return sum / weights; }
  double variance() const { return squares / weights - mean() * mean(); }

  double weights = 0, sum = 0, squares = 0;
};

double rate(llvm::ArrayRef<Trials> layers, const CoreCosts &costs, const CoreCosts &own) {
  Spread between, variances;
  for (const Trials &layer : layers) {
    Spread within;
    CpuDescription cpu = withCosts(layer.cpu, costs);
    double fastest = findFastest(layer);
    for (const auto &[plan, seconds] : layer.seconds)
      within.add(
          std::log(estimateCycles(layer.problem, ConvLayout(layer.problem.geometry, plan), cpu) /
                   seconds),
          std::pow(fastest / seconds, favouring));
    between.add(within.mean(), 1);
    variances.add(within.variance(), 1);
  }
  double distance = 0;
  for (auto [name, member] : getCostFields())
    distance += std::pow(std::log((costs.*member + nearlyZero) / (own.*member + nearlyZero)), 2);
  return variances.mean() + betweenLayers * between.variance() + staying * distance;
}

double scale(double figure, double factor) {
  return std::max((figure + nearlyZero) * factor - nearlyZero, figure / 4);
}

} // namespace

CoreCosts fitCosts(llvm::ArrayRef<Trials> layers, const CoreCosts &own) {
  CoreCosts fitted = own;
  double least = rate(layers, fitted, own);
  // One figure at a time, in ever smaller steps. The estimate has corners, and so no useful
  // gradient.
  for (double step : {2.0, 1.4, 1.15, 1.05}) {
    for (double before = INFINITY; least < before * 0.9999;) {
      before = least;
      for (auto [name, member] : getCostFields()) {
        for (double factor : {step, 1 / step}) {
          double known = std::exchange(fitted.*member, scale(fitted.*member, factor));
          if (double loss = rate(layers, fitted, own); loss < least)
            least = loss;
          else
            fitted.*member = known;
        }
      }
    }
  }
  return fitted;
}

double findRegret(const Trials &layer, const CoreCosts &costs) {
  CpuDescription cpu = withCosts(layer.cpu, costs);
  auto rating = [&](const ConvPlan &plan) {
    return ratePlan(layer.problem, ConvLayout(layer.problem.geometry, plan), cpu);
  };
  auto chosen = llvm::min_element(
      layer.seconds, [&](auto &a, auto &b) { return rating(a.first) < rating(b.first); });
  return chosen->second / findFastest(layer);
}

CoreCosts perturbCosts(CoreCosts costs, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::lognormal_distribution<> factor(0, 0.7);
  for (auto [name, member] : getCostFields())
    costs.*member = scale(costs.*member, factor(random));
  return costs;
}

} // namespace faltung::fit
