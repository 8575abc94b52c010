#include "driver/Legalization.h"

#include "conv/Flops.h"
#include "conv/Legalize.h"
#include "driver/StreamSource.h"
#include "graph/CancelTransposes.h"
#include "graph/InlinePermutableCalls.h"
#include "graph/rank/LegalizeWithinRank.h"
#include "runtime/Descriptions.h"
#include "runtime/LoadOptions.h"
#include "stablehlo/ops/ShapeOps.h"
#include "support/Locations.h"
#include "support/RunPipeline.h"
#include "support/TransformPass.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

std::string describeChange(double before, double after) {
  auto describe = [](double flops) {
    size_t step = 0;
    for (; flops >= 1000 && step < 6; ++step)
      flops /= 1000;
    return step == 0 ? llvm::formatv("{0:F0}", flops).str()
                     : llvm::formatv("{0:F2} {1}", flops, " kMGTPE"[step]).str();
  };
  std::string ratio = before == 0 ? "" : llvm::formatv(" ({0:F2}x)", after / before).str();
  return "FLOPs " + describe(before) + " -> " + describe(after) + ratio;
}

std::string describe(const conv::RewriteRecord &record) {
  std::string place = describeLocation(record.location);
  return (place.empty() ? "" : place + ": ") + record.subject + ": " + record.flag.str() +
         (record.count == 1 ? "" : " (" + std::to_string(record.count) + " times)") + ", " +
         describeChange(record.flopsBefore, record.flopsAfter);
}

int64_t countTransposes(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](stablehlo::TransposeOp) { ++count; });
  return count;
}

/// Gives the lines of the report.
FailureOr<std::vector<std::string>> rewrite(ModuleOp module, const conv::Profile &profile) {
  double flops = conv::flopsOf(module);
  int64_t transposes = countTransposes(module);
  FailureOr<std::vector<conv::RewriteRecord>> records;
  if (failed(runPipeline(module, [&](OpPassManager &passes) {
        passes.addPass(createTransformPass("legalize-convolutions", "", [&](ModuleOp) {
          records = profile.maxRank ? graph::legalizeWithinRank(module, profile)
                                    : conv::legalize(module, profile);
          return LogicalResult(records);
        }));
      })))
    return failure();
  std::vector<std::string> report;
  llvm::append_range(report, llvm::map_range(*records, describe));
  if (!records->empty())
    report.push_back("in all: " + describeChange(flops, conv::flopsOf(module)));
  if (profile.maxRank) {
    report.push_back("no tensor within the model has more than " +
                     std::to_string(*profile.maxRank) + " axes");
    return report;
  }
  if (records->empty())
    report.emplace_back("nothing to rewrite");
  // A model that gained no transposes keeps its other ops as they are.
  if (countTransposes(module) > transposes && failed(runPipeline(module, [](OpPassManager &passes) {
        addSteps(passes, {{"inline-permutable-calls", "", graph::inlinePermutableCalls},
                          {"cancel-transposes", "", graph::cancelTransposes}});
      })))
    return failure();
  return report;
}

} // namespace

Legalization legalize(Compilation &compilation, const std::string &profileName) {
  llvm::Expected<conv::Profile> profile = conv::loadProfile(profileName);
  if (!profile)
    throw runtime::Error(runtime::printable(toString(profile.takeError()), 1000));

  ModuleOp module = compilation.module();
  Legalization result;
  // Streaming goes first, since the rewrites fold the long axes into the batch and into channels.
  if (compilation.settings().isGiven(runtime::memoryLimitOption))
    if (std::optional<std::string> line = streamSource(
            compilation, [&](ModuleOp plan) { return LogicalResult(rewrite(plan, *profile)); }))
      result.report.push_back(std::move(*line));
  compilation.run(ErrorKind::Invalid, [&] {
    FailureOr<std::vector<std::string>> report = rewrite(module, *profile);
    if (succeeded(report))
      llvm::append_range(result.report, *report);
    return LogicalResult(report);
  });
  compilation.run(ErrorKind::Internal, [&] { return verify(module); });
  result.text = compilation.print();
  return result;
}

} // namespace faltung
