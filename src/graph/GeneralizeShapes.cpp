#include "graph/GeneralizeShapes.h"

#include "graph/InlineCalls.h"
#include "graph/MergeEqualOps.h"
#include "graph/shapes/FindDifference.h"
#include "graph/shapes/MakeDynamic.h"
#include "graph/shapes/Samples.h"
#include "graph/shapes/SizeFormulas.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::graph {
namespace {

using Group = SmallVector<const Sample *>;
using Pair = std::pair<const Sample *, const Sample *>;

/// Equal for samples whose ops differ in numbers alone. An axis of one element counts as another
/// structure, since the builder then spells strides and the like in its own way.
std::vector<int64_t> structureOf(func::FuncOp function) {
  std::vector<int64_t> structure;
  DenseMap<Value, int64_t> numbers;
  auto define = [&](ValueRange values) {
    for (Value value : values) {
      numbers.try_emplace(value, numbers.size());
      for (int64_t size : shapeOf(value))
        structure.push_back(std::min<int64_t>(size, 2));
      structure.push_back(reinterpret_cast<intptr_t>(getElementTypeOrSelf(value).getImpl()));
    }
  };
  define(function.getArguments());
  for (Operation &op : function.front()) {
    structure.push_back(reinterpret_cast<intptr_t>(op.getName().getAsOpaquePointer()));
    for (Value operand : op.getOperands())
      structure.push_back(numbers.lookup(operand));
    define(op.getResults());
  }
  return structure;
}

/// The samples of one structure that are enough to show formulas, and leave out the fewest ops.
Group chooseGroup(ArrayRef<Sample> samples) {
  std::map<std::vector<int64_t>, size_t> positions;
  SmallVector<Group> groups;
  for (const Sample &sample : samples) {
    auto [found, isNew] = positions.try_emplace(structureOf(sample.function), groups.size());
    (isNew ? groups.emplace_back() : groups[found->second]).push_back(&sample);
  }
  auto merit = [](const Group &group) {
    func::FuncOp function = group.front()->function;
    auto varies = [&](size_t axis) {
      auto sizeOf = [&](const Sample *sample) { return sample->sizes[axis]; };
      return !llvm::all_equal(llvm::map_to_vector(group, sizeOf));
    };
    return std::tuple(llvm::count_if(llvm::seq(group.front()->sizes.size()), varies),
                      std::min<size_t>(group.size(), 3), function.front().getOperations().size(),
                      group.size());
  };
  return *std::ranges::max_element(groups, {}, merit);
}

/// Reports that an op is not the same for two samples, the nearest of `pairs`.
void refuse(const Culprit &culprit, StringRef what, ArrayRef<DynamicAxis> axes,
            ArrayRef<Pair> pairs) {
  auto changesOf = [&](Pair pair) {
    SmallVector<std::string> changes;
    for (auto [axis, one, other] : llvm::zip_equal(axes, pair.first->sizes, pair.second->sizes))
      if (one != other)
        changes.push_back(llvm::formatv("{0} goes from {1} to {2}", axis.name, one, other));
    return changes;
  };
  Pair nearest = std::ranges::min(pairs, {}, [&](Pair pair) { return changesOf(pair).size(); });
  emitError(culprit.location) << culprit.name.stripDialect() << ": " << what << " when "
                              << llvm::join(changesOf(nearest), " and ")
                              << ", so the shape cannot stay dynamic";
}

/// `function` is a copy of the first of `group`.
LogicalResult makeOpsDynamic(func::FuncOp function, ArrayRef<DynamicAxis> axes, const Group &group,
                             func::FuncOp sizes) {
  SmallVector<Operation *> peers;
  for (const Sample *sample : group)
    peers.push_back(&func::FuncOp(sample->function).front().front());
  auto ops = llvm::to_vector(llvm::make_pointer_range(function.front().without_terminator()));

  auto builder = OpBuilder::atBlockBegin(&function.front());
  TensorBuilder b(builder, builder.getUnknownLoc());
  SizeFormulas formulas(b);
  if (failed(formulas.import(sizes, function, axes, group)))
    return failure();
  for (Operation *op : ops) {
    builder.setInsertionPoint(op);
    b.loc = op->getLoc();
    if (std::optional<Obstacle> obstacle = makeDynamic(op, peers, formulas)) {
      SmallVector<Pair> pairs;
      for (auto [one, value] : llvm::zip_equal(group, obstacle->values))
        for (auto [other, otherValue] : llvm::zip_equal(group, obstacle->values))
          if (value != otherValue)
            pairs.emplace_back(one, other);
      refuse(Culprit(op), obstacle->what, axes, pairs);
      return failure();
    }
    for (Operation *&peer : peers)
      peer = peer->getNextNode();
  }
  return success();
}

} // namespace

OwningOpRef<ModuleOp> generalizeShapes(ArrayRef<ModuleOp> modules, ModuleOp sizes) {
  if (modules.empty()) {
    emitError(sizes.getLoc(), "there is no model");
    return nullptr;
  }
  FailureOr<Samples> read = readSamples(modules);
  func::FuncOp sizesFunction = builtFunction(sizes);
  if (failed(read) || !sizesFunction)
    return nullptr;
  const auto &[axes, samples] = *read;
  Group group = chooseGroup(samples);

  OwningOpRef<ModuleOp> general = group.front()->function->getParentOfType<ModuleOp>().clone();
  func::FuncOp function = builtFunction(*general);
  for (const DynamicAxis &axis : axes) {
    Value argument = function.getArgument(axis.argument);
    Shape shape(shapeOf(argument));
    shape[axis.axis] = ShapedType::kDynamic;
    argument.setType(tensorTypeOf(argument).clone(shape));
  }
  if (failed(makeOpsDynamic(function, axes, group, sizesFunction)))
    return nullptr;
  function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                     function.front().getTerminator()->getOperandTypes()));
  // XLA's callers refine the shapes of a module that says so.
  general.get()->setAttr("jax.uses_shape_polymorphism", BoolAttr::get(sizes.getContext(), true));

  for (const Sample &sample : samples)
    if (auto culprit = findDifference(function, sample.function, group.front()->function)) {
      SmallVector<Pair> pairs;
      for (const Sample &other : samples)
        if (&other != &sample && (llvm::is_contained(group, &other) || group == Group{&sample}))
          pairs.emplace_back(&other, &sample);
      refuse(*culprit, "what is computed changes", axes, pairs);
      return nullptr;
    }
  eraseDeadOps(*general);
  if (failed(mergeEqualOps(*general)) || failed(verify(*general)))
    return nullptr;
  return general;
}

LogicalResult generalizeNestedModules(ModuleOp outer) {
  auto modules = llvm::to_vector(outer.getOps<ModuleOp>());
  OwningOpRef<ModuleOp> general =
      modules.empty() ? generalizeShapes({}, outer)
                      : generalizeShapes(ArrayRef(modules).drop_front(), modules.front());
  if (!general)
    return failure();
  outer.getBody()->clear();
  outer.push_back(general.release());
  return success();
}

} // namespace faltung::graph
