#include "driver/TtnnTarget.h"

#include "driver/AbsolutePaths.h"
#include "driver/Locations.h"
#include "runtime/Descriptions.h"
#include "stablehlo/TensorBuilder.h"
#include "support/RunPipeline.h"
#include "targets/ttnn/Pipeline.h"
#include "targets/ttnn/Survey.h"
#include "targets/ttnn/emitter/EmitPython.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

std::vector<std::string> argumentNames(const runtime::Signature &signature,
                                       const TtnnOptions &options) {
  std::vector<std::string> names;
  llvm::StringMap<int> uses;
  for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
    bool hasKey = index < options.weightKeys.size() && !options.weightKeys[index].empty();
    ++uses[names.emplace_back(hasKey ? options.weightKeys[index] : argument.name)];
  }
  for (auto [index, name] : llvm::enumerate(names))
    if (name.empty() || uses[name] > 1)
      name = "arg" + std::to_string(index);
  return names;
}

/// Expansion would split them into parts, and so change what the program takes and gives.
LogicalResult refuseComplexSignature(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    for (Type type :
         llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
      if (function.isPublic() && isa<ComplexType>(getElementTypeOrSelf(type)))
        return emitError(function.getLoc())
               << "@" << function.getName() << " cannot be lowered to TTNN: it takes or gives "
               << stablehlo::describe(type) << "; pass the real and the imaginary part apart";
  return success();
}

std::vector<std::string> noteNarrowedTypes(ModuleOp module) {
  SetVector<Type> wide;
  auto look = [&](TypeRange types) {
    for (Type type : types)
      if (Type element = getElementTypeOrSelf(type); element.isF64() || element.isInteger(64))
        wide.insert(element);
  };
  module.walk([&](Operation *op) {
    look(op->getOperandTypes());
    look(op->getResultTypes());
  });
  std::vector<std::string> notes;
  for (Type element : wide)
    notes.push_back("note: TTNN has no " + stablehlo::describe(element) +
                    ", so such tensors are kept in 32 bits");
  return notes;
}

std::string describeTiled(Value tensor) {
  ArrayRef<int64_t> shape = stablehlo::shapeOf(tensor);
  std::string place = describeLocation(tensor.getLoc());
  return llvm::formatv(
      "{0}, {1} in tiles ({2:F2}x its elements){3}",
      stablehlo::describe(RankedTensorType::get(shape, getElementTypeOrSelf(tensor))),
      runtime::describeBytes(int64_t(ttnn::tiledBytes(tensor))), ttnn::inflationOf(shape),
      place.empty() ? "" : ", at " + place);
}

void addFindings(const ttnn::Survey &survey, TtnnProgram &program) {
  for (Operation *op : survey.roundings) {
    std::string place = describeLocation(op->getLoc());
    std::string note = (place.empty() ? "" : place + ": ") + "note: ttnn." +
                       cast<ttnn::TypecastOp>(op).getForcedBy()->str() +
                       " takes only bf16, so its f32 data is rounded";
    if (program.notes.empty() || program.notes.back() != note)
      program.notes.push_back(note);
  }
  if (survey.largestTiled)
    program.summary.push_back("largest tiled tensor: " + describeTiled(survey.largestTiled));
  if (survey.largestInflated)
    program.summary.push_back(
        llvm::formatv("tensors that tiling more than doubles: {0}, {1} in all; the largest: {2}",
                      survey.inflatedCount, runtime::describeBytes(int64_t(survey.inflatedBytes)),
                      describeTiled(survey.largestInflated)));
}

std::string describeSavedLocation(Location location) {
  return withoutAbsolutePath(describeLocation(location));
}

/// A program's results are the model's, and it has no way to fail.
LogicalResult dropChecks(func::FuncOp entry, size_t resultCount) {
  llvm::BitVector checks(entry.getNumResults());
  checks.set(resultCount, checks.size());
  entry.front().getTerminator()->eraseOperands(checks);
  return entry.eraseResults(checks);
}

} // namespace

TtnnProgram compileForTtnn(Compilation &compilation, const TtnnOptions &options) {
  compilation.run(ErrorKind::Invalid, [&] { return refuseComplexSignature(compilation.module()); });
  ModuleOp module = compilation.module();
  runtime::Signature declared = compilation.signature();
  compilation.run(ErrorKind::Internal, [&] {
    return dropChecks(module.lookupSymbol<func::FuncOp>(declared.entry), declared.results.size());
  });
  runtime::Signature signature = compilation.simplify();
  TtnnProgram program;
  compilation.run(ErrorKind::Invalid, [&] {
    program.notes = noteNarrowedTypes(module);
    for (const runtime::Check &check : declared.checks)
      program.notes.push_back("note: a TTNN program leaves out this check: " +
                              runtime::printable(check.message));
    return runPipeline(module, [&](OpPassManager &passes) {
      ttnn::buildPipeline(passes, options.nativeConv3d ? ttnn::Conv3dMode::Native
                                                       : ttnn::Conv3dMode::Conv2d);
    });
  });
  compilation.run(ErrorKind::Internal, [&] {
    // The verifiers hold the library's restrictions, and no device is at hand to object.
    if (failed(verify(module)))
      return failure();
    program.source = ttnn::emitPython(module.lookupSymbol<func::FuncOp>(signature.entry),
                                      {argumentNames(signature, options), describeSavedLocation});
    addFindings(ttnn::survey(module), program);
    return success();
  });
  return program;
}

} // namespace faltung
