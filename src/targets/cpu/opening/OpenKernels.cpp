#include "targets/cpu/opening/OpenKernels.h"

#include "support/Integers.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/opening/Openers.h"
#include "targets/cpu/opening/Summarize.h"
#include "targets/cpu/schedule/CountDispatches.h"
#include "targets/cpu/schedule/Storage.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

/// Enough that handing out a task costs nothing beside it.
constexpr int64_t bytesPerCopyTask = int64_t{256} * 1024;

using Table = SmallVector<int64_t>;

/// The plan is verified even where passes are not, since a wrong one would write out of bounds.
FailureOr<ConvPlan> findPlan(Operation *op, PlanAttrInterface plan) {
  if (!isa_and_present<PlanAttr>(plan))
    return op->emitOpError("has no plan for a CPU");
  if (failed(plan.verifyUse(op)))
    return failure();
  return cast<PlanAttr>(plan).getPlan();
}

FailureOr<int64_t> openOp(OpenFunction &function, Operation *op, const CpuDescription &cpu) {
  if (auto map = dyn_cast<MapOp>(op))
    return openMap(function, map, cpu.vectorBytes);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return openReduce(function, reduce, cpu.vectorBytes);
  if (auto update = dyn_cast<UpdateOp>(op))
    return openUpdate(function, update, cpu.vectorBytes);
  if (auto attention = dyn_cast<AttentionOp>(op))
    return openAttention(function, attention, cpu);
  if (auto chain = dyn_cast<ChainOp>(op)) {
    for (ConvOp stage : chain.getBody().getOps<ConvOp>())
      if (failed(findPlan(stage, stage.getPlanAttr())))
        return failure();
    return openChain(function, chain);
  }
  auto conv = dyn_cast<ConvOp>(op);
  FailureOr<ConvPlan> plan =
      findPlan(op, conv ? conv.getPlanAttr() : cast<PackFilterOp>(op).getPlan());
  if (failed(plan))
    return failure();
  return conv ? openConv(function, conv, *plan)
              : openPackFilter(function, cast<PackFilterOp>(op), *plan);
}

FailureOr<Table> openKernel(func::FuncOp kernel, const CpuDescription &cpu) {
  Block &old = kernel.front();
  Operation *op = &old.front();
  // The results hold what the op overwrites.
  SmallVector<Value> tensors(old.getArguments().drop_front(getOverwrittenOperands(op).size()));
  llvm::append_range(tensors, op->getResults());
  OpenFunction function(kernel, ValueRange(tensors).getTypes());
  function.standFor(tensors);
  FailureOr<int64_t> tasks = openOp(function, op, cpu);
  if (failed(tasks))
    return failure();
  summarize(op, *tasks).attachTo(kernel);
  old.erase();
  return function.table;
}

/// A task copies its piece of the bytes.
Table writeCopyKernel(func::FuncOp kernel, int64_t bytes) {
  Type byte = IntegerType::get(kernel.getContext(), 8);
  OpenFunction function(kernel, {byte, byte});
  OpBuilder &builder = function.builder;
  Location loc = function.loc;
  Value step = function.size(bytesPerCopyTask, /*isOpen=*/false);
  Value start = arith::MulIOp::create(builder, loc, kernel.getArguments().back(), step);
  Value rest = arith::SubIOp::create(builder, loc, function.size(bytes), start);
  Value size = arith::MinSIOp::create(builder, loc, rest, step);
  auto pieceOf = [&](unsigned buffer) -> Value {
    return memref::ViewOp::create(builder, loc, MemRefType::get(ShapedType::kDynamic, byte),
                                  kernel.getArgument(buffer), start, size);
  };
  Value from = pieceOf(0);
  memref::CopyOp::create(builder, loc, from, pieceOf(1));
  host::KernelSummary{.tasks = divideUp(bytes, bytesPerCopyTask),
                      .name = "copy of " + std::to_string(bytes) + " bytes",
                      .algorithm = "copy"}
      .attachTo(kernel);
  return function.table;
}

/// Adds the tables to the module's constants.
class Tables {
public:
  explicit Tables(ModuleOp module) : module(module) {
    for (auto constant : module.getOps<host::ConstantOp>())
      end = std::max<int64_t>(end,
                              constant.getOffset() + getTensorBytes(constant.getValue().getType()));
    end = roundUp(end, sizeof(int64_t));
  }

  void add(func::FuncOp kernel, const Table &table) {
    places[kernel.getNameAttr()] = host::PlaceAttr::get(module.getContext(), host::Space::Constant,
                                                        end + std::ssize(numbers) * 8);
    // No two places are the same, which would say that a kernel's buffers alias.
    numbers.append(table.empty() ? Table{0} : table);
  }

  void finish(ArrayRef<host::DispatchOp> dispatches) {
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    for (host::DispatchOp dispatch : dispatches) {
      SmallVector<Attribute> all(dispatch.getPlaces().getValue());
      all.push_back(places.at(dispatch.getKernelAttr().getAttr()));
      dispatch.setPlacesAttr(builder.getArrayAttr(all));
    }
    if (!numbers.empty())
      host::ConstantOp::create(builder, module.getLoc(), builder.getI64TensorAttr(numbers), end);
  }

private:
  ModuleOp module;
  int64_t end = 0;
  Table numbers;
  DenseMap<StringAttr, host::PlaceAttr> places;
};

void dispatchCopies(ModuleOp module, Tables &tables) {
  SmallVector<host::CopyOp> copies;
  module.walk([&](host::CopyOp copy) { copies.push_back(copy); });
  SymbolTable symbols(module);
  DenseMap<int64_t, func::FuncOp> kernels;
  for (host::CopyOp copy : copies) {
    OpBuilder builder(copy);
    func::FuncOp &kernel = kernels[copy.getBytes()];
    if (!kernel) {
      kernel = func::FuncOp::create(copy.getLoc(), "copy_" + std::to_string(copy.getBytes()),
                                    builder.getFunctionType({}, {}));
      kernel.setPrivate();
      symbols.insert(kernel);
      tables.add(kernel, writeCopyKernel(kernel, copy.getBytes()));
    }
    host::DispatchOp::create(builder, copy.getLoc(), kernel.getName(),
                             builder.getArrayAttr({copy.getFrom(), copy.getTo()}));
    copy.erase();
  }
}

SmallVector<host::DispatchOp> listDispatches(ModuleOp module) {
  SmallVector<host::DispatchOp> dispatches;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function->hasAttr(host::kernelAttributeName))
      function.walk([&](host::DispatchOp op) { dispatches.push_back(op); });
  return dispatches;
}

} // namespace

LogicalResult openKernels(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  DenseSet<StringAttr> dispatched;
  for (host::DispatchOp dispatch : listDispatches(module))
    dispatched.insert(dispatch.getKernelAttr().getAttr());

  Tables tables(module);
  for (func::FuncOp function : llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    if (!function->hasAttrOfType<UnitAttr>(host::kernelAttributeName))
      continue;
    if (!dispatched.contains(function.getNameAttr())) {
      function.erase();
      continue;
    }
    FailureOr<Table> table = openKernel(function, *cpu);
    if (failed(table))
      return failure();
    tables.add(function, *table);
  }
  dispatchCopies(module, tables);
  tables.finish(listDispatches(module));
  countDispatches(module);
  return success();
}

} // namespace faltung::cpu
