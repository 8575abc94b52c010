// A task of a chain follows its steps in the table, and runs tasks of the stages' own open ops.
#include "support/Integers.h"
#include "targets/cpu/opening/Openers.h"
#include "targets/cpu/planning/ChainConvolutions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::cpu {
namespace {

using Turn = ChainSchedule::Turn;

constexpr std::array turnFields = {&Turn::keptBytes, &Turn::keptFrom, &Turn::origin,
                                   &Turn::firstTask, &Turn::tasks};
/// Buffers come in few sizes, so that other sizes of the model can use the same kernel.
constexpr int64_t leastBufferBytes = 256 << 10;

} // namespace

int64_t openChain(OpenFunction &function, ChainOp chain) {
  auto convs = llvm::to_vector(chain.getBody().getOps<ConvOp>());
  ChainSchedule schedule(llvm::map_to_vector<0>(convs, describeStage), chain.getTasks());
  SmallVector<int64_t> starts = {0};
  for (int64_t bytes : ArrayRef(schedule.bufferBytes).drop_back())
    starts.push_back(starts.back() +
                     static_cast<int64_t>(llvm::PowerOf2Ceil(std::max(bytes, leastBufferBytes))));

  OpBuilder &builder = function.builder;
  Location loc = function.loc;
  ArrayRef<BlockArgument> last = function.body.getArguments().take_back(3);
  auto [table, scratch, task] = std::tuple(last[0], last[1], last[2]);
  auto constant = [&](int64_t value) { return function.size(value, /*isOpen=*/false); };
  auto add = [&](Value a, Value b) -> Value { return arith::AddIOp::create(builder, loc, a, b); };
  auto enterLoop = [&](Value first, Value count) {
    auto loop = scf::ForOp::create(builder, loc, first, add(first, count), constant(1));
    builder.setInsertionPointToStart(loop.getBody());
    return loop;
  };

  // The turns follow the numbers of the stages.
  size_t whereTurnsStart = function.table.size();
  Value turns = function.size(0), steps = function.size(schedule.steps);
  Value step = enterLoop(arith::MulIOp::create(builder, loc, task, steps), steps).getInductionVar();
  turns = add(turns, arith::MulIOp::create(builder, loc, step,
                                           constant(std::ssize(convs) * std::ssize(turnFields))));
  for (auto [stage, conv, start] : llvm::enumerate(convs, starts)) {
    auto read = [&](int64_t Turn::*field) -> Value {
      int64_t at = static_cast<int64_t>(stage * turnFields.size()) +
                   (llvm::find(turnFields, field) - turnFields.begin());
      return arith::IndexCastOp::create(
          builder, loc, builder.getIndexType(),
          memref::LoadOp::create(builder, loc, table, add(turns, constant(at))));
    };
    Value buffer = function.bufferOf(chain);
    if (conv != convs.back()) {
      Value front = constant(start), kept = read(&Turn::keptBytes);
      auto bytesAt = [&](Value offset) -> Value {
        return memref::ViewOp::create(builder, loc,
                                      MemRefType::get(ShapedType::kDynamic, builder.getI8Type()),
                                      scratch, offset, kept);
      };
      Value from = bytesAt(add(front, read(&Turn::keptFrom)));
      memref::CopyOp::create(builder, loc, from, bytesAt(front));
      // The stages address the whole tensor, of which only a part is there.
      buffer = memref::ViewOp::create(
          builder, loc, getBufferType(getElementTypeOrSelf(conv.getType())), scratch,
          arith::SubIOp::create(builder, loc, front, read(&Turn::origin)), ValueRange());
    }
    function.standFor(conv.getResult(), buffer);
    Value firstTask = read(&Turn::firstTask);
    scf::ForOp tasks = enterLoop(firstTask, read(&Turn::tasks));
    openConv(function, conv, cast<PlanAttr>(conv.getPlanAttr()).getPlan(),
             {tasks.getInductionVar(), starts.back()});
    builder.setInsertionPointAfter(tasks);
  }

  function.table[whereTurnsStart] = std::ssize(function.table);
  for (const Turn &turn : schedule.turns)
    for (int64_t Turn::*field : turnFields)
      function.table.push_back(turn.*field);
  return schedule.tasks;
}

} // namespace faltung::cpu
