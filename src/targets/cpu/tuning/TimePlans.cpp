#include "targets/cpu/tuning/TimePlans.h"

#include "graph/ArgumentTypes.h"
#include "kernel/fusion/SimplifyRegions.h"
#include "runtime/Instance.h"
#include "runtime/SystemLimits.h"
#include "support/Integers.h"
#include "support/RunPipeline.h"
#include "targets/cpu/Pipeline.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "targets/cpu/schedule/Storage.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cmath>
#include <deque>
#include <numbers>

using namespace mlir;
using faltung::kernel::ConvOp;

namespace faltung::cpu {
namespace {

/// The first round touches new memory. More follow until the plans have had `usualSeconds` each, on
/// average, but a slow layer stops early.
constexpr int64_t fewestRounds = 2, usualRounds = 6, mostRounds = 400;
constexpr double usualSeconds = 0.04, mostSeconds = 1;
/// A plan that is this much slower than another is not run again.
constexpr double hopelessRatio = 1.5;
constexpr int64_t mostCopies = 16;

/// The convolution as a model of its own.
class Specimen {
public:
  Specimen(ConvOp conv, bool isFilterPrepared) : conv(conv) {
    SetVector<Value> read, readByFilter;
    getUsedValuesDefinedAbove(conv.getFilter(), readByFilter);
    getUsedValuesDefinedAbove(conv->getRegions(), read);
    read.insert_range(conv->getOperands());
    for (Value value : read) {
      if (!isa<TensorType>(value.getType()) ||
          (value.getDefiningOp<arith::ConstantOp>() && !holdsFloats(value))) {
        constants.push_back(value.getDefiningOp());
        continue;
      }
      arguments.push_back(value);
      areFilters.push_back(readByFilter.contains(value));
      signature.arguments.push_back({.type = bytesOf(value),
                                     .argumentType = areFilters.back() && isFilterPrepared
                                                         ? runtime::ArgumentType::Parameter
                                                         : runtime::ArgumentType::Input});
    }
    for (Value result : conv->getResults())
      signature.results.push_back({.type = bytesOf(result)});
  }

  int64_t countBytes() const {
    int64_t bytes = 0;
    for (ValueRange values : {ValueRange(arguments), ValueRange(conv->getResults())})
      for (Type type : values.getTypes())
        bytes = runtime::sumOfBytes({bytes, getTensorBytes(type)});
    return bytes;
  }

  FailureOr<runtime::Program> compile(const ConvPlan &plan, Store &store) const {
    OwningOpRef<ModuleOp> module = write();
    applyPlan(kernel::collectOps<ConvOp>(*module).front(), plan);
    if (failed(
            runPipeline(*module, [&](OpPassManager &passes) { buildHostPipeline(passes, store); })))
      return failure();
    FailureOr<runtime::CodeVariant> code = emitCode(*module, store);
    if (failed(code))
      return failure();
    return runtime::Program{signature, {std::move(*code)}};
  }

  /// Nothing here may send Winograd's guard to direct sums. So weights are no whole numbers, and
  /// other floats, which may be variances, are near 1. Integers, which may be indices, are 0.
  runtime::ArgumentValues makeUpArguments() const {
    runtime::ArgumentValues values;
    for (auto [value, argument, isFilter] :
         llvm::zip_equal(arguments, signature.arguments, areFilters)) {
      std::string pattern(patternLength, '\0');
      if (auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value))) {
        pattern.clear();
        for (int64_t count = 0; count < patternLength; ++count) {
          double fraction = std::fmod(static_cast<double>(count) * std::numbers::phi, 1.0);
          double number = isFilter ? (fraction - 0.5) / 10 : (fraction + 1) / 2;
          APInt bits = FloatAttr::get(type, number).getValue().bitcastToAPInt();
          pattern.append(reinterpret_cast<const char *>(bits.getRawData()), type.getWidth() / 8);
        }
      }
      auto tensor = runtime::Tensor::allocate(argument.type);
      fill(tensor, pattern);
      values.emplace_back(std::move(tensor));
    }
    return values;
  }

  runtime::Signature signature;

private:
  /// A prime, so that neighbouring positions differ.
  static constexpr int64_t patternLength = 1021;

  static bool holdsFloats(Value tensor) { return isa<FloatType>(getElementTypeOrSelf(tensor)); }
  static runtime::TensorType bytesOf(Value tensor) {
    return {runtime::ElementType::U8, {getTensorBytes(tensor.getType())}};
  }
  static void fill(runtime::Tensor &tensor, std::string_view pattern) {
    for (size_t done = 0, size = tensor.bytes().size(); done < size; done += pattern.size())
      std::memcpy(tensor.mutableData() + done, pattern.data(),
                  std::min(pattern.size(), size - done));
  }

  OwningOpRef<ModuleOp> write() const {
    Location loc = conv->getLoc();
    OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
    auto builder = OpBuilder::atBlockEnd(module->getBody());
    auto main = func::FuncOp::create(
        builder, loc, "main",
        builder.getFunctionType(ValueRange(arguments), conv->getResultTypes()));
    graph::setArgumentTypes(main,
                            llvm::map_to_vector(signature.arguments, [](const auto &argument) {
                              return std::optional(argument.argumentType);
                            }));
    builder.setInsertionPointToStart(main.addEntryBlock());
    IRMapping values;
    values.map(arguments, main.getArguments());
    for (Operation *constant : constants)
      builder.clone(*constant, values);
    func::ReturnOp::create(builder, loc, builder.clone(*conv, values)->getResults());
    return module;
  }

  Operation *conv;
  SmallVector<Value> arguments;
  SmallVector<bool> areFilters;
  SmallVector<Operation *> constants;
};

/// Runs plans in turns, so that a busy moment of the machine falls on all alike. The median counts:
/// on many cores, the quickest run is often that of a plan which mostly waits for the slowest core.
class Race {
public:
  Race(const Specimen &specimen, ArrayRef<std::shared_ptr<const runtime::Model>> models,
       int64_t cacheBytes)
      : instances(models.size()) {
    for (const runtime::Result &result : specimen.signature.results)
      results.push_back(tensors.emplace_back(runtime::Tensor::allocate(result.type)).mutableData());
    runtime::ArgumentValues values = specimen.makeUpArguments();
    for (auto [value, argument] : llvm::zip_equal(values, specimen.signature.arguments))
      if (value && !argument.isWeight())
        inputs.push_back(tensors.emplace_back(*value).data());
    // In a network a layer does not find its filter in the caches, so copies take turns too.
    int64_t prepared = 1;
    for (const auto &model : models)
      prepared += model->memory().prepared;
    for (auto [model, copies] : llvm::zip_equal(models, instances))
      while (std::ssize(copies) < std::min(divideUp(2 * cacheBytes + 1, prepared), mostCopies))
        copies.emplace_back(model, values);
  }

  SmallVector<double> run() {
    double spent = 0;
    auto count = static_cast<double>(instances.size());
    SmallVector<double> medians(instances.size());
    std::vector<std::vector<double>> sortedTimes(instances.size());
    for (int64_t round = 0; round < mostRounds; ++round) {
      if (round >= fewestRounds &&
          spent > count * (round < usualRounds ? mostSeconds : usualSeconds))
        break;
      double bound =
          round < usualRounds / 2 ? INFINITY : hopelessRatio * *llvm::min_element(medians);
      for (auto [copies, times, median] : llvm::zip_equal(instances, sortedTimes, medians)) {
        if (median > bound)
          continue;
        double took = time(copies[round % copies.size()]);
        times.insert(llvm::upper_bound(times, took), took);
        median = times[(times.size() - 1) / 2];
        spent += took;
      }
    }
    return medians;
  }

private:
  double time(const runtime::Instance &instance) const {
    double seconds = 0;
    // In the model, a destination is not copied.
    auto add = [&](int64_t layer, double took) {
      seconds +=
          layer < 0 || instance.model().variant().layers[layer].algorithm == "copy" ? 0 : took;
    };
    instance.run(inputs, results, {.afterDispatch = add});
    return seconds;
  }

  std::vector<runtime::Tensor> tensors;
  SmallVector<const void *> inputs;
  SmallVector<void *> results;
  /// For each plan.
  std::vector<std::deque<runtime::Instance>> instances;
};

} // namespace

bool canBeTimed(ConvOp conv) {
  return Specimen(conv, /*isFilterPrepared=*/true).countBytes() <= runtime::usableMemoryBytes() / 2;
}

FailureOr<SmallVector<TimedPlan, 0>> timePlans(ConvOp conv, const ConvProblem &problem,
                                               ArrayRef<ConvPlan> plans, const CpuDescription &cpu,
                                               Store &store) {
  Specimen specimen(conv, problem.isFilterPrepared);
  std::vector<std::shared_ptr<const runtime::Artifact>> artifacts;
  for (const ConvPlan &plan : plans) {
    FailureOr<runtime::Program> program = specimen.compile(plan, store);
    if (failed(program))
      return failure();
    artifacts.push_back(std::make_shared<const runtime::Artifact>(runtime::Artifact{
        .program = std::move(*program),
        .weights = runtime::ArgumentValues(specimen.signature.arguments.size())}));
  }
  // No exception may pass through MLIR.
  try {
    std::vector<std::shared_ptr<const runtime::Model>> models;
    models.reserve(artifacts.size());
    for (const auto &artifact : artifacts)
      models.push_back(std::make_shared<const runtime::Model>(artifact, runtime::LoadOptions()));
    SmallVector<double> times = Race(specimen, models, cpu.l3Bytes).run();
    SmallVector<TimedPlan, 0> timed;
    for (auto [plan, model, seconds] : llvm::zip_equal(plans, models, times))
      timed.push_back({plan, seconds, model->memory().prepared + model->memory().keptWeights,
                       model->variant().memory.scratch});
    return timed;
  } catch (const runtime::Error &error) {
    return emitError(conv.getLoc()) << "cannot time this layer's plans: " << error.what();
  }
}

} // namespace faltung::cpu
