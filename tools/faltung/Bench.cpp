#include "Commands.h"
#include "Console.h"
#include "Execution.h"
#include "JsonText.h"
#include "OpenModel.h"
#include "PeakRate.h"
#include "SpareMemory.h"
#include "Totals.h"
#include "runtime/Descriptions.h"
#include "support/Locations.h"
#include "support/Median.h"
#include "support/Table.h"
#include "targets/Report.h"
#include "tensor_files/RandomTensor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>

using namespace faltung::runtime;
using llvm::formatv;
using llvm::StringRef;

namespace faltung::tool {
namespace {

struct BenchOptions : ModelOptions {
  int runs = 0;
  double seconds = 1;
  bool asJson = false;
  bool profile = false;
};

class Stopwatch {
public:
  /// The seconds since the last lap.
  double lap() {
    auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(start, now)).count();
  }

private:
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

struct LayerTime {
  /// One for each call.
  std::vector<double> seconds;
  /// In one call; more than one inside a loop.
  int64_t dispatches = 0;
};

struct Measurement {
  double compile = 0, prepare = 0, firstCall = 0;
  std::vector<double> calls;
  std::vector<LayerTime> layers;
  /// Of one call, with each layer counted as often as it ran.
  double flops = 0;
  double peakRate = 0;
};

ArgumentValues loadOrDraw(const OpenedModel &opened, bool weights,
                          const std::function<Tensor(const Tensor &)> &keep) {
  const Size &size = opened.sizes.front();
  ArgumentValues values = size.pick(opened.load(weights, keep));
  for (auto [index, argument] : llvm::enumerate(size.signature().arguments))
    if (argument.isWeight() == weights && !values[index])
      values[index] = keep(tensor_files::randomTensor(argument.type, index,
                                                      tensor_files::deviationFor(argument.type)));
  return values;
}

void timeCalls(const Execution &execution, const CodeVariant &variant, const BenchOptions &options,
               Measurement &result) {
  std::vector<LayerTime> &layers = result.layers;
  layers.resize(variant.layers.size());
  auto isLayer = [&](int64_t layer) { return layer >= 0 && layer < std::ssize(layers); };
  CallOptions firstOptions = showingProgress("timing the first call");
  firstOptions.ignoresChecks = true;
  firstOptions.afterDispatch = [&](int64_t layer, double /*seconds*/) {
    if (!isLayer(layer))
      return;
    ++layers[layer].dispatches;
    result.flops += static_cast<double>(variant.layers[layer].flops);
  };
  Stopwatch watch;
  execution.run(firstOptions);
  result.firstCall = watch.lap();

  showStatus("timing");
  CallOptions callOptions{.ignoresChecks = true};
  if (options.profile)
    callOptions.afterDispatch = [&](int64_t layer, double seconds) {
      if (isLayer(layer))
        layers[layer].seconds.back() += seconds;
    };
  constexpr int64_t fewestRuns = 3, mostRuns = 100'000;
  double total = 0;
  for (int64_t done = 0;
       options.runs > 0 ? done < options.runs
                        : done < fewestRuns || (total < options.seconds && done < mostRuns);
       ++done) {
    if (options.profile)
      for (LayerTime &layer : layers)
        layer.seconds.push_back(0);
    // Following a short call's progress would show in its time.
    if (result.firstCall > 1)
      callOptions.onProgress =
          showingProgress("timing call " + std::to_string(done + 1)).onProgress;
    watch.lap();
    execution.run(callOptions);
    total += result.calls.emplace_back(watch.lap());
  }
}

struct LayerFigures {
  size_t index;
  double seconds;
  double rate;
  double flops;
};

std::vector<LayerFigures> profileOf(const CodeVariant &variant, const Measurement &result) {
  std::vector<LayerFigures> figures;
  for (auto [index, layer] : llvm::enumerate(result.layers)) {
    if (layer.seconds.empty() || layer.dispatches == 0)
      continue;
    double seconds = median(layer.seconds);
    double flops =
        static_cast<double>(variant.layers[index].flops) * static_cast<double>(layer.dispatches);
    figures.push_back({index, seconds, seconds > 0 ? flops / seconds : 0, flops});
  }
  return figures;
}

struct Totals {
  std::vector<Total> byAlgorithm, byModule;
};

Totals totalsOf(const CodeVariant &variant, const Measurement &result) {
  std::vector<Total> algorithms, modules;
  for (const LayerFigures &figures : profileOf(variant, result)) {
    const Layer &layer = variant.layers[figures.index];
    // Without its sizes and short cuts.
    StringRef algorithm =
        StringRef(layer.algorithm).take_until([](char c) { return c == ',' || llvm::isDigit(c); });
    algorithms.push_back({algorithm.rtrim().str(), 1, figures.seconds, figures.flops});
    modules.push_back({parseLocation(layer.location).scope, 1, figures.seconds, figures.flops});
  }
  return {sumByName(algorithms), sumByModule(modules)};
}

Json totalsToJson(const std::vector<Total> &totals) {
  Json::array_t rows;
  for (const Total &total : totals)
    rows.push_back({{"name", total.name},
                    {"layers", total.layers},
                    {"seconds", total.seconds},
                    {"flops", countToJson(total.flops)}});
  return rows;
}

std::string toJson(const Model &model, const Measurement &result) {
  double typical = median(result.calls);
  Json object{{"cpu", model.variant().cpu},
              {"threads", model.threads()},
              {"compile_seconds", result.compile},
              {"prepare_seconds", result.prepare},
              {"first_call_seconds", result.firstCall},
              {"runs", result.calls.size()},
              {"median_seconds", typical},
              {"min_seconds", *llvm::min_element(result.calls)},
              {"max_seconds", *llvm::max_element(result.calls)},
              {"flops", countToJson(result.flops)},
              {"gflops_per_second", result.flops / typical * 1e-9},
              {"peak_memory_bytes", model.memory().peak}};
  if (result.peakRate == 0)
    return formatReport(object);
  Json::array_t layers;
  for (const LayerFigures &figures : profileOf(model.variant(), result)) {
    Json layer = layerToJson(model.variant().layers[figures.index]);
    layer["dispatches"] = result.layers[figures.index].dispatches;
    layer["seconds"] = figures.seconds;
    layer["gflops_per_second"] = figures.rate * 1e-9;
    layer["share_of_peak"] = figures.rate / result.peakRate;
    layers.push_back(std::move(layer));
  }
  object["peak_gflops_per_second"] = result.peakRate * 1e-9;
  object["layers"] = std::move(layers);
  Totals totals = totalsOf(model.variant(), result);
  object["by_algorithm"] = totalsToJson(totals.byAlgorithm);
  object["by_module"] = totalsToJson(totals.byModule);
  return formatReport(object);
}

std::string describeSeconds(double seconds) {
  if (seconds < 1e-4)
    return formatv("{0:f2} us", seconds * 1e6);
  return seconds < 10 ? formatv("{0:f3} ms", seconds * 1e3).str()
                      : formatv("{0:f2} s", seconds).str();
}

/// Only the first input and the first result, if all would take much room.
std::string shortenName(StringRef name) {
  constexpr size_t longestName = 64;
  auto [inputs, results] = name.split(" -> ");
  auto firstOf = [](StringRef list) {
    auto [first, others] = list.split(", ");
    return first.str() + (others.empty() ? "" : ", ...");
  };
  return name.size() <= longestName || results.empty()
             ? name.str()
             : firstOf(inputs) + " -> " + firstOf(results);
}

/// Without the file's folders.
std::string shortenLocation(StringRef location) {
  return location.substr(StringRef(parseLocation(location).place).rfind('/') + 1).str();
}

std::string describeTotals(const std::string &kind, const std::vector<Total> &totals, double call) {
  Table table("rrrrl");
  table.addRow({"ms", "of call", "GFLOP/s", "layers", kind});
  for (const Total &total : totals)
    table.addRow({formatv("{0:f3}", total.seconds * 1e3), formatv("{0:p1}", total.seconds / call),
                  total.flops > 0 && total.seconds > 0
                      ? formatv("{0:f1}", total.flops / total.seconds * 1e-9).str()
                      : "",
                  std::to_string(total.layers), total.name.empty() ? "(none)" : total.name});
  return "totals by " + kind + ":\n" + table.str();
}

std::string describeProfile(const CodeVariant &variant, const Measurement &result) {
  Table table("rrrrrlll");
  table.addRow({"#", "ms", "of call", "GFLOP/s", "of peak", "layer", "algorithm", "location"});
  double call = median(result.calls);
  for (const auto &[index, seconds, rate, flops] : profileOf(variant, result)) {
    const Layer &layer = variant.layers[index];
    table.addRow({std::to_string(index), formatv("{0:f3}", seconds * 1e3),
                  formatv("{0:p1}", seconds / call),
                  rate > 0 ? formatv("{0:f1}", rate * 1e-9).str() : "",
                  rate > 0 ? formatv("{0:p0}", rate / result.peakRate).str() : "",
                  describeRepeats(result.layers[index].dispatches) + shortenName(layer.name),
                  layer.algorithm, shortenLocation(layer.location)});
  }
  return table.str() + formatv("measured peak: {0:f1} GFLOP/s; FLOPs are the direct method's, so "
                               "Winograd can pass it\n",
                               result.peakRate * 1e-9)
                           .str();
}

std::string toText(const Model &model, const Measurement &result) {
  double typical = median(result.calls);
  std::string text = result.peakRate > 0 ? describeProfile(model.variant(), result) : "";
  text +=
      formatv("{0}, {1} thread{2}, peak memory {3}\n", printable(model.variant().cpu),
              model.threads(), model.threads() == 1 ? "" : "s", describeBytes(model.memory().peak));
  text +=
      formatv("compile or load {0}, prepare {1}, first call {2}\n", describeSeconds(result.compile),
              describeSeconds(result.prepare), describeSeconds(result.firstCall));
  text += formatv("median {0} of {1} calls (min {2}, max {3}), {4} at {5:f1} GFLOP/s\n",
                  describeSeconds(typical), result.calls.size(),
                  describeSeconds(*llvm::min_element(result.calls)),
                  describeSeconds(*llvm::max_element(result.calls)), describeFlops(result.flops),
                  result.flops / typical * 1e-9);
  if (result.peakRate == 0)
    return text;
  Totals totals = totalsOf(model.variant(), result);
  return text + describeTotals("algorithm", totals.byAlgorithm, typical) +
         describeTotals("module", totals.byModule, typical);
}

void bench(const BenchOptions &options) {
  Measurement result;
  Stopwatch watch;
  OpenedModel opened = openModel(openFile(options), options, Needed::Nothing);
  auto model =
      std::make_shared<const Model>(opened.sizes.front().artifact, loadOptionsOf(options.settings));
  result.compile = watch.lap();

  SpareMemory memory(*model, loadOptionsOf(options.settings));
  ArgumentValues weights =
      loadOrDraw(opened, /*weights=*/true, std::bind_front(&SpareMemory::keepWeight, &memory));
  watch.lap();
  Instance instance(model, std::move(weights), showingProgress("preparing the weights"));
  result.prepare = watch.lap();
  timeCalls(Execution(instance, loadOrDraw(opened, /*weights=*/false, std::identity())),
            model->variant(), options, result);
  if (options.profile)
    result.peakRate = measurePeakFlopRate(model->threads());
  printResult(options.asJson ? toJson(*model, result) : toText(*model, result));
}

} // namespace

void addBenchCommand(CommandLine &commandLine) {
  auto options = std::make_shared<BenchOptions>();
  Subcommand command =
      commandLine.add("bench", "Time a model, on seeded random values for what is not given");
  options->declare(command);
  command.number("--seconds", "SECONDS", options->seconds,
                 "How long to go on timing, for at least 3 calls (default: 1)");
  command.integer("--runs", options->runs, 1, 1'000'000, "Time exactly this many calls instead");
  command.flag("--profile", options->profile,
               "Print each layer's time, algorithm and share of the measured peak, and totals");
  command.flag("--json", options->asJson, "Print JSON");
  command.example("faltung bench model.mlir --argument-types 'main=parameter*2,input' --profile");
  command.action([options] { bench(*options); });
}

} // namespace faltung::tool
