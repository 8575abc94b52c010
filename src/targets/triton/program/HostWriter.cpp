#include "targets/triton/program/HostWriter.h"

#include "kernel/fusion/Overwrites.h"
#include "support/Integers.h"
#include "support/Invariant.h"
#include "targets/triton/planning/Lifetimes.h"
#include "targets/triton/planning/LoopPlans.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace faltung::kernel;

namespace faltung::triton {

HostWriter::HostWriter(func::FuncOp function, Definitions &definitions, bool isStrict,
                       Chooser choose)
    : function(function), definitions(definitions), isStrict(isStrict), choose(std::move(choose)),
      deaths(findDeaths(function)) {}

void HostWriter::bind(Value tensor, std::string expression) {
  names[tensor] = std::move(expression);
  lasting.insert(tensor);
}

void HostWriter::fetch(Value tensor, std::string expression) {
  unfetched[tensor] = std::move(expression);
}

void HostWriter::line(const Twine &statement) {
  text += (indentation(depth) + statement + "\n").str();
}

std::string HostWriter::define(Value tensor) { return names[tensor] = spell("t{}", variables++); }

std::string HostWriter::nameOf(Value value) {
  if (!isa<TensorType>(value.getType()))
    return names.at(value);
  Value viewed = findViewed(value);
  Type type = getElementTypeOrSelf(value);
  return type == getElementTypeOrSelf(viewed)
             ? names.at(viewed)
             : spell("retype({}, {})", names.at(viewed), torchType(type));
}

std::string HostWriter::tupleOf(ValueRange tensors) {
  auto items = llvm::map_to_vector(tensors, [&](Value x) { return nameOf(x); });
  return "(" + llvm::join(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

SmallVector<std::string> HostWriter::writeBody() {
  writeBlock(function.front());
  return llvm::map_to_vector(function.front().getTerminator()->getOperands(),
                             [&](Value x) { return nameOf(x); });
}

void HostWriter::writeBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (isKernelOp(&op) || op.getNumRegions() > 0) {
      std::string place = describeSavedLocation(op.getLoc());
      if (std::exchange(lastPlace, place) != place && !place.empty())
        line("# " + commentText(place));
    }
    if (!isa<ViewOp, func::CallOp>(op))
      fetchOperands(&op);
    writeOp(&op);
    deleteDead(&op);
  }
}

void HostWriter::fetchOperands(Operation *op) {
  SetVector<Value> operands(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  for (Value operand : operands) {
    if (auto found = unfetched.find(findViewed(operand)); found != unfetched.end()) {
      line(define(found->first) + " = " + found->second);
      unfetched.erase(found);
    }
  }
}

void HostWriter::deleteDead(Operation *op, ArrayRef<std::string> kept) {
  SmallVector<std::string> dead;
  for (Value tensor : deaths.lookup(op))
    if (names.contains(tensor) && !lasting.contains(tensor) &&
        !llvm::is_contained(kept, names[tensor]))
      dead.push_back(names[tensor]);
  if (!dead.empty())
    line("del " + llvm::join(dead, ", "));
  deaths.erase(op);
}

std::string HostWriter::placeResult(OpResult result) {
  OperandRange overwritten = getOverwrittenOperands(result.getOwner());
  std::string value = result.getResultNumber() < overwritten.size()
                          ? nameOf(overwritten[result.getResultNumber()])
                          : "empty(" + shapeAndType(result) + ", device)";
  line(define(result) + " = " + value);
  return names[result];
}

void HostWriter::writeOp(Operation *op) {
  auto placeResults = [&] {
    return llvm::map_to_vector(op->getResults(), [&](OpResult x) { return placeResult(x); });
  };
  auto defineTest = [&](const char *format) {
    names[op->getResult(0)] = spell(format, nameOf(op->getOperand(0)), nameOf(op->getOperand(1)));
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<ViewOp, func::CallOp>([](auto) {})
      .Case([&](MapOp map) {
        SmallVector<std::string> results = placeResults();
        if (bytesOf(map) > 0)
          writeLaunch(op, writeMap(map), results);
      })
      .Case([&](UpdateOp update) {
        SmallVector<std::string> results = placeResults();
        if (productOf(update.getGrid()) > 0)
          writeLaunch(op, writeUpdate(update), results);
      })
      .Case([&](ReduceOp reduce) {
        if (bytesOf(op->getResult(0)) > 0)
          writeReduction(reduce);
        else
          placeResults();
      })
      .Case<ConvOp, AttentionOp>([&](auto) { writeLayer(op); })
      .Case([&](scf::ForOp loop) { writeLoop(op, loop.getInitArgs()); })
      .Case([&](scf::WhileOp loop) { writeLoop(op, loop.getInits()); })
      .Case([&](scf::IfOp branch) { writeBranch(branch); })
      .Case([&](tensor::ExtractOp read) {
        line(define(read) + " = " + nameOf(read.getTensor()) + ".item()");
      })
      // The rest is what `countLoops` leaves.
      .Case([&](arith::ConstantOp constant) {
        if (auto number = dyn_cast<IntegerAttr>(constant.getValue()))
          names[constant] = llvm::utostr(number.getValue().getZExtValue());
      })
      .Case([&](arith::CmpIOp test) {
        defineTest(test.getPredicate() == arith::CmpIPredicate::slt ? "{} < {}" : "{} >= {}");
      })
      .Case([&](arith::AndIOp) { defineTest("{} and {}"); })
      .Default([&](Operation *) {
        invariant(false, "a Triton program can run " + op->getName().getStringRef());
      });
}

void HostWriter::writeLaunch(Operation *op, const Launch &launch, ArrayRef<std::string> results) {
  Bracketed call{"launch(",
                 {definitions.addKernel(launch.kernel, describeSavedLocation(op->getLoc())),
                  llvm::itostr(launch.programs)}};
  llvm::append_range(call.items, results);
  for (Value tensor : readsOf(&op->getRegion(0)))
    call.items.push_back(nameOf(tensor));
  if (launch.warps != Launch().warps)
    call.items.push_back(spell("num_warps={}", launch.warps));
  text += call.asStatement("", depth);
}

void HostWriter::writeReduction(ReduceOp op) {
  int64_t pieces = planReduce(op).pieces;
  auto results = llvm::map_to_vector(op->getResults(), [&](OpResult result) {
    if (pieces == 1)
      return placeResult(result);
    line(spell("{} = empty([{}, {}], {}, device)", define(result), pieces, productOf(op.getShape()),
               torchType(getElementTypeOrSelf(result))));
    return names[result];
  });
  writeLaunch(op, writeReduce(op), results);
  if (pieces > 1)
    for (auto [name, kind] : llvm::zip_equal(results, op.getCombiners()))
      line(spell("{0} = combine({0}, \"{1}\")", name, arith::stringifyAtomicRMWKind(kind)));
}

void HostWriter::writeLayer(Operation *op) {
  Layer layer = defineLayer(op, definitions, isStrict);
  Bracketed call{choose(op, layer) + "(",
                 {placeResult(op->getOpResult(0)), tupleOf(layer.operands), tupleOf(layer.extras)},
                 ")  # " + layer.name};
  auto totals =
      llvm::map_to_vector(op->getResults().drop_front(), [&](Value x) { return define(x); });
  text += call.asStatement(totals.empty() ? "" : "[" + llvm::join(totals, ", ") + "] = ", depth);
}

/// The state has one set of names: in the test, in the body and after the loop.
void HostWriter::writeLoop(Operation *op, ValueRange inits) {
  SmallVector<Value> &dying = deaths[op];
  for (auto [index, init, result] : llvm::enumerate(inits, op->getResults())) {
    std::string name = define(result);
    line(name + " = " + nameOf(init));
    Value given = findViewed(init);
    // The name of one from outside a branch is deleted after that.
    line(spell(given.getParentBlock() == op->getBlock() ? "del {}" : "{} = None", names.at(given)));
    llvm::erase(dying, given);
    for (Region &region : op->getRegions())
      names[region.getArguments().take_back(inits.size())[index]] = name;
  }
  if (auto counted = dyn_cast<scf::ForOp>(op)) {
    std::string step = names[counted.getInductionVar()] = spell("step{}", variables++);
    writeNested(spell("for {} in range({})", step, nameOf(counted.getUpperBound())),
                *counted.getBody(), op->getResults());
    return;
  }
  auto loop = cast<scf::WhileOp>(op);
  invariant(llvm::equal(loop.getConditionOp().getArgs(), loop.getBeforeArguments()),
            "the test of a loop leaves its state alone");
  line("while True:");
  ++depth;
  writeBlock(*loop.getBeforeBody());
  line("if not " + nameOf(loop.getConditionOp().getCondition()) + ":");
  line(indentation(1) + "break");
  --depth;
  writeNested("", *loop.getAfterBody(), op->getResults());
}

void HostWriter::writeBranch(scf::IfOp op) {
  for (Value result : op.getResults())
    define(result);
  writeNested("if " + nameOf(op.getCondition()), *op.thenBlock(), op.getResults());
  if (op.elseBlock())
    writeNested("else", *op.elseBlock(), op.getResults());
}

/// Without a header, it goes on with the block before it.
void HostWriter::writeNested(const Twine &header, Block &block, ValueRange results) {
  if (!header.isTriviallyEmpty())
    line(header + ":");
  ++depth;
  writeBlock(block);
  Operation *yield = block.getTerminator();
  auto targets = llvm::map_to_vector(results, [&](Value x) { return names.at(x); });
  line(results.empty() ? "pass" : tupleOf(results) + " = " + tupleOf(yield->getOperands()));
  deleteDead(yield, targets);
  --depth;
  lastPlace.clear();
}

} // namespace faltung::triton
