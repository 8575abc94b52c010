#include "Specimen.h"

#include "kernel/fusion/SimplifyRegions.h"
#include "runtime/Instance.h"
#include "support/Integers.h"
#include "support/Median.h"
#include "support/RunPipeline.h"
#include "targets/cpu/Pipeline.h"
#include "targets/cpu/Target.h"
#include "targets/cpu/ir/PlanAttr.h"
#include "targets/cpu/planning/PlanConvolutions.h"
#include "tensor_files/RandomTensor.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <deque>
#include <future>

using namespace mlir;
using namespace faltung::runtime;
using llvm::formatv;

namespace faltung::fit {
namespace {

/// Copies are added until there are this many products.
constexpr int64_t leastProducts = 3'000'000'000, mostCopies = 40;
constexpr int fewestRounds = 3;

constexpr StringLiteral usualLayers[] = {
    // 3D U-Nets
    "32 32 96x96x96 3x3x3 leaky", "64 32 64x96x96 3x3x3 leaky", "64 64 48x48x48 3x3x3 leaky",
    "128 64 48x48x48 3x3x3 leaky", "128 128 24x24x24 3x3x3 leaky", "512 256 12x12x12 3x3x3 leaky",
    "256 256 12x12x12 3x3x3 leaky", "320 320 6x6x6 3x3x3 leaky",
    "32 64 64x96x96 3x3x3 stride=2 leaky", "64 128 48x48x48 3x3x3 stride=2 leaky",
    "128 256 24x24x24 3x3x3 stride=2 leaky", "64 32 48x48x48 2x2x2 transposed=2 leaky",
    // Video
    "128 128 12x96x96 3x3x3 silu", "256 256 12x48x48 3x3x3 silu", "512 512 6x24x24 3x3x3",
    "768 768 2x12x12 3x3x3", "96 96 4x96x96 3x3x3 silu", "384 384 2x24x24 3x3x3",
    "64 64 16x56x56 3x3x3", "256 256 4x14x14 3x3x3", "512 512 2x7x7 3x3x3",
    "256 512 4x14x14 3x3x3 stride=2", "3 64 16x112x112 3x7x7 stride=2",
    // Images
    "128 128 256x256 3x3 silu", "256 256 128x128 3x3 silu", "512 512 64x64 3x3",
    "512 512 32x32 3x3", "64 64 56x56 3x3", "128 128 28x28 3x3", "256 256 14x14 3x3",
    "512 512 7x7 3x3", "128 128 56x56 3x3 stride=2", "512 512 14x14 3x3 stride=2",
    "256 256 33x33 3x3 dilation=4", "128 64 64x64 4x4 transposed=2",
    // Matrix products
    "64 256 3136 1", "1024 256 196 1", "512 2048 49 1", "384 1536 1500 1", "24 144 3136 1",
    "1536 384 196 1", "96 384 3136 1",
    // With zeros to skip
    "64 256 3136 1 relu", "1024 256 196 1 relu", "256 256 28x28 3x3 stride=2 relu",
    // Sound
    "32 32 102400 3 leaky", "32 32 102400 11 dilation=3 leaky", "64 64 25600 7 leaky",
    "128 128 6400 11 dilation=5 leaky", "256 256 1600 7 leaky", "128 64 6400 8 transposed=4 leaky"};

struct Description {
  int64_t inputs = 0, outputs = 0, stride = 1, dilation = 1, gap = 1;
  SmallVector<int64_t> size, window;
  StringRef activation;
  std::optional<int64_t> cores;

  SmallVector<int64_t> resultSize() const {
    return llvm::map_to_vector(size, [&](int64_t n) { return divideUp(n * gap, stride); });
  }
};

std::optional<Description> describe(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  bool isValid = words.size() >= 4;
  words.resize(std::max<size_t>(words.size(), 4));
  auto number = [&](StringRef digits) {
    int32_t value = 1;
    isValid &= llvm::to_integer(digits, value, 10) && value > 0;
    return int64_t{value};
  };
  Description layer{.inputs = number(words[0]), .outputs = number(words[1])};
  for (auto [word, list] : {std::pair(words[2], &layer.size), std::pair(words[3], &layer.window)})
    for (StringRef digits : llvm::split(word, 'x'))
      list->push_back(number(digits));
  for (StringRef word : llvm::drop_begin(words, 4)) {
    if (word.consume_front("stride="))
      layer.stride = number(word);
    else if (word.consume_front("dilation="))
      layer.dilation = number(word);
    else if (word.consume_front("transposed="))
      layer.gap = number(word);
    else if (word.consume_front("cores="))
      layer.cores = number(word);
    else if (word == "leaky" || word == "relu" || word == "silu")
      layer.activation = word;
    else
      isValid = false;
  }
  return isValid && layer.size.size() == layer.window.size() ? std::optional(layer) : std::nullopt;
}

template <typename Item>
std::string joinOver(int64_t count, Item item) {
  return llvm::join(
      llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> std::string { return item(i); }),
      ", ");
}

std::string writeConvolution(const Description &layer, int64_t copy) {
  int64_t rank = std::ssize(layer.size);
  auto repeat = [&](int64_t value) {
    return joinOver(rank, [&](int64_t) { return llvm::itostr(value); });
  };
  std::string axes = joinOver(rank, llvm::itostr);
  std::string padding = joinOver(rank, [&](int64_t axis) {
    int64_t both = (layer.window[axis] - 1) * layer.dilation + layer.gap - 1;
    return formatv("[{0}, {1}]", both / 2, both - both / 2).str();
  });
  return formatv("%y{0} = stablehlo.convolution(%a{0}, %w{0}) dim_numbers = [b, {1}, f]x[{1}, i, "
                 "o]->[b, {1}, f], "
                 "window = {{stride = [{2}], pad = [{3}], lhs_dilate = [{4}], rhs_dilate = [{5}]} "
                 "{{batch_group_count = 1 : i64, feature_group_count = 1 : i64}",
                 copy, axes, repeat(layer.stride), padding, repeat(layer.gap),
                 repeat(layer.dilation));
}

/// Each copy has an activation of its own, or they would share a stored one.
std::string writeActivation(StringRef kind, int64_t copy, StringRef type) {
  if (kind.empty())
    return formatv("%a{0} = stablehlo.convert %x : {1}\n", copy, type);
  std::string text = "%c{0} = stablehlo.constant dense<1.{0}1> : {1}\n"
                     "%s{0} = stablehlo.multiply %x, %c{0} : {1}\n";
  if (kind == "silu")
    text += "%l{0} = stablehlo.logistic %s{0} : {1}\n"
            "%a{0} = stablehlo.multiply %s{0}, %l{0} : {1}\n";
  else if (kind == "relu")
    text += "%z{0} = stablehlo.constant dense<0.0> : {1}\n"
            "%a{0} = stablehlo.maximum %s{0}, %z{0} : {1}\n";
  else
    text += "%a{0} = stablehlo.maximum %x, %s{0} : {1}\n";
  return formatv(text.c_str(), copy, type);
}

std::string writeModel(const Description &layer, int64_t copies) {
  auto typeOf = [](ArrayRef<int64_t> before, ArrayRef<int64_t> after) {
    return formatv("tensor<{0:$[x]}x{1:$[x]}xf32>", llvm::iterator_range(before),
                   llvm::iterator_range(after))
        .str();
  };
  auto batchOf = [&](SmallVector<int64_t> size, int64_t channels) {
    size.push_back(channels);
    return typeOf(1, size);
  };
  std::string x = batchOf(layer.size, layer.inputs), y = batchOf(layer.resultSize(), layer.outputs);
  std::string w = typeOf(layer.window, {layer.inputs, layer.outputs});
  std::string results = joinOver(copies, [&](int64_t) { return y; });
  std::string text = formatv(
      "func.func @main(%x: {0}, {1}) -> ({2}) {{\n", x,
      joinOver(copies, [&](int64_t i) { return formatv("%w{0}: {1}", i, w).str(); }), results);
  for (int64_t copy = 0; copy < copies; ++copy)
    text += writeActivation(layer.activation, copy, x) + writeConvolution(layer, copy) +
            formatv(" : ({0}, {1}) -> {2}\n", x, w, y).str();
  return text + formatv("return {0} : {1}\n}",
                        joinOver(copies, [](int64_t i) { return "%y" + llvm::itostr(i); }), results)
                    .str();
}

Job fuse(Compilation &compilation, const std::string &source, int64_t copies) {
  Job job{.options = compilation.settings(), .source = InputFile::fromBytes("layer.mlir", source)};
  compilation.read(job.source);
  compilation.selectEntry();
  compilation.markAsParameters(llvm::to_vector(llvm::seq_inclusive<size_t>(1, copies)));
  job.signature = compilation.simplify();
  compilation.run(ErrorKind::Internal,
                  [&] { return runPipeline(compilation.module(), cpu::buildFusionPipeline); });
  return job;
}

std::shared_ptr<const Model> compile(const std::string &source, int64_t copies,
                                     const cpu::ConvPlan &plan, int threads) {
  Compilation compilation;
  Job job = fuse(compilation, source, copies);
  ModuleOp module = compilation.module();
  FailureOr<Code> code;
  compilation.run(ErrorKind::Internal, [&]() -> LogicalResult {
    for (kernel::ConvOp conv : kernel::collectOps<kernel::ConvOp>(module))
      cpu::applyPlan(conv, plan);
    if (failed(runPipeline(
            module, [](OpPassManager &passes) { cpu::buildHostPipeline(passes, Store::none()); })))
      return failure();
    return code = cpu::target.emit(module, job);
  });
  File file = std::move(cpu::target.package({*code}, job).front());
  return std::make_shared<const Model>(
      std::make_shared<const Artifact>(std::get<Artifact>(std::move(file.content))),
      LoadOptions{.threads = threads});
}

} // namespace

Specimen::Specimen(StringRef text) {
  std::optional<Description> layer = describe(text);
  if (!layer)
    throw Error("'" + text.str() + "' is not a layer such as '" + usualLayers[0].str() + "'");
  host.cores = layer->cores.value_or(host.cores);
  int64_t products = productOf(
      {productOf(layer->resultSize()), productOf(layer->window), layer->inputs, layer->outputs});
  copies = std::min(divideUp(leastProducts, products), mostCopies);
  source = writeModel(*layer, copies);
  fuse(fused, source, copies);
  graph::WeightAnalysis weights(fused.module());
  described = cpu::describeProblem(kernel::collectOps<kernel::ConvOp>(fused.module()).front(),
                                   weights, /*allowFastAlgorithms=*/true);
}

cpu::ConvPlan Specimen::parsePlan(StringRef text) {
  cpu::PlanAttr plan;
  fused.run(ErrorKind::Invalid, [&] {
    plan = dyn_cast_if_present<cpu::PlanAttr>(parseAttribute(text, &fused.context()));
    return success(plan != nullptr);
  });
  return plan.getPlan();
}

std::string Specimen::printPlan(const cpu::ConvPlan &plan) {
  return formatv("{0}", Attribute(cpu::PlanAttr::get(&fused.context(), plan)));
}

std::vector<double> Specimen::time(ArrayRef<cpu::ConvPlan> plans, double seconds) const {
  std::vector<std::shared_future<std::shared_ptr<const Model>>> models;
  for (const cpu::ConvPlan &plan : plans)
    models.emplace_back(std::async(std::launch::async, compile, source, copies, plan,
                                   static_cast<int>(host.cores)));
  const Signature &signature = models.front().get()->signature();
  ArgumentValues values;
  for (const Argument &argument : signature.arguments)
    values.emplace_back(tensor_files::randomTensor(argument.type, values.size()));
  const void *input = values.front()->data();
  std::vector<Tensor> results;
  SmallVector<void *> pointers;
  for (const Result &result : signature.results)
    pointers.push_back(results.emplace_back(Tensor::allocate(result.type)).mutableData());
  std::deque<Instance> instances;
  for (const auto &model : models)
    instances.emplace_back(model.get(), values).run({&input, 1}, pointers);

  std::vector<std::vector<double>> times(plans.size());
  double left = seconds * static_cast<double>(plans.size());
  for (int round = 0; round < fewestRounds || left > 0; ++round) {
    for (auto [instance, taken] : llvm::zip_equal(instances, times)) {
      auto start = std::chrono::steady_clock::now();
      instance.run({&input, 1}, pointers);
      left -= taken.emplace_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  std::vector<double> medians;
  medians.reserve(times.size());
  for (const std::vector<double> &taken : times)
    medians.push_back(median(taken) / static_cast<double>(copies));
  return medians;
}

ArrayRef<StringLiteral> getUsualLayers() { return usualLayers; }

} // namespace faltung::fit
