#include "targets/cpu/schedule/OutlineKernels.h"

#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

#include <map>

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

constexpr int64_t largestStoredSplat = 4096;

/// Spells out everything about an op but its locations and the identity of its inputs. Names, types
/// and attributes are uniqued, so their addresses stand for them.
class Structure {
public:
  Structure(Operation *root, ArrayRef<Value> captures) {
    for (Value operand : root->getOperands())
      add(operand.getType().getAsOpaquePointer());
    define(captures);
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      add(op->getName().getAsOpaquePointer());
      add(op->getAttrDictionary().getAsOpaquePointer());
      words.push_back(op->getNumOperands());
      if (op != root)
        for (Value operand : op->getOperands())
          words.push_back(numbers.lookup(operand));
      define(op->getResults());
      for (Region &region : op->getRegions()) {
        words.push_back(region.empty() ? 0 : region.front().getOperations().size());
        define(region.getArguments());
      }
    });
  }

  std::vector<uintptr_t> words;

private:
  void add(const void *identity) { words.push_back(reinterpret_cast<uintptr_t>(identity)); }

  void define(ValueRange values) {
    words.push_back(values.size());
    for (Value value : values) {
      numbers.try_emplace(value, numbers.size());
      add(value.getType().getAsOpaquePointer());
    }
  }

  DenseMap<Value, uintptr_t> numbers;
};

func::FuncOp createKernel(Operation *op, ValueRange inputs, size_t number) {
  OpBuilder builder(op->getContext());
  std::string name = (op->getName().stripDialect() + "_" + Twine(number)).str();
  auto kernel = func::FuncOp::create(op->getLoc(), name,
                                     builder.getFunctionType(inputs, op->getResultTypes()));
  kernel.setPrivate();
  kernel->setAttr(host::kernelAttributeName, builder.getUnitAttr());
  builder.setInsertionPointToStart(kernel.addEntryBlock());

  // An operand that is also captured takes two arguments, since the op may overwrite the first.
  unsigned operands = op->getNumOperands();
  IRMapping mapping;
  mapping.map(inputs.drop_front(operands), kernel.getArguments().drop_front(operands));
  Operation *copy = builder.clone(*op, mapping);
  copy->setOperands(kernel.getArguments().take_front(operands));
  func::ReturnOp::create(builder, op->getLoc(), copy->getResults());
  return kernel;
}

void expandLargeSplat(arith::ConstantOp constant) {
  auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
  auto type = dyn_cast<RankedTensorType>(constant.getType());
  if (!splat || !type || type.getNumElements() <= largestStoredSplat)
    return;
  OpBuilder builder(constant);
  auto fill = [&](OpBuilder &body, Location loc, ValueRange) -> Value {
    return arith::ConstantOp::create(body, loc, cast<TypedAttr>(splat.getSplatValue<Attribute>()));
  };
  constant->replaceAllUsesWith(MapOp::create(builder, constant.getLoc(), type, fill));
  constant.erase();
}

} // namespace

LogicalResult outlineKernels(ModuleOp module) {
  module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() > 0 && isOpTriviallyDead(op))
      op->erase();
    else if (auto constant = dyn_cast<arith::ConstantOp>(op))
      expandLargeSplat(constant);
  });

  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isKernel = isKernelOp(op) || isa<ChainOp>(op);
    if (isKernel)
      ops.push_back(op);
    return isKernel || op->hasAttr(host::kernelAttributeName) ? WalkResult::skip()
                                                              : WalkResult::advance();
  });

  SymbolTable symbols(module);
  std::map<std::vector<uintptr_t>, func::FuncOp> kernels;
  for (Operation *op : ops) {
    SetVector<Value> captures;
    getUsedValuesDefinedAbove(op->getRegions(), captures);
    SmallVector<Value> inputs = op->getOperands();
    llvm::append_range(inputs, captures);
    func::FuncOp &kernel = kernels[Structure(op, captures.getArrayRef()).words];
    if (!kernel) {
      kernel = createKernel(op, inputs, kernels.size() - 1);
      symbols.insert(kernel);
    }
    OpBuilder builder(op);
    op->replaceAllUsesWith(func::CallOp::create(builder, op->getLoc(), kernel, inputs));
    op->erase();
  }
  return success();
}

} // namespace faltung::cpu
