#include "driver/CompareSteps.h"

#include "driver/DeriveStep.h"
#include "driver/Entry.h"
#include "stablehlo/ops/ContractionOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/ReductionOps.h"
#include "support/Locations.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

/// Ops of one recording, each with a text that an op of the other should have too.
using Keys = std::vector<std::pair<Operation *, std::string>>;

int64_t lengthOf(Compilation &recording) {
  runtime::Signature signature = recording.signature();
  StreamRequest request(recording.settings(), signature);
  return signature.arguments[request.argument].type.shape[request.axis];
}

bool givesFloats(Operation *op) {
  return op->getNumResults() > 0 && isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
}

/// Where the model does arithmetic, however it moves its data.
Keys findArithmetic(Compilation &recording) {
  using namespace stablehlo;
  Keys keys;
  recording.run(ErrorKind::Internal, [&] {
    FailureOr<func::FuncOp> entry =
        findEntry(recording.module(), recording.settings().text(entryOption));
    if (failed(entry))
      return failure();
    // A layer is often called from another line when its input is large enough to need chunks.
    llvm::StringSet<> layers;
    for (Operation &op : entry->front())
      if (isa<ConvolutionOp, DotGeneralOp>(op)) {
        UserLocation where = findUserLocation(op.getLoc());
        layers.insert(where.place);
        keys.emplace_back(&op, "layer " + where.scope);
      }
    for (Operation &op : entry->front()) {
      bool computes = isa<ReduceOp, ReduceWindowOp, func::CallOp>(op) ||
                      (op.hasTrait<OpTrait::Elementwise>() && !isa<ConvertOp>(op));
      if (std::string place = findUserLocation(op.getLoc()).place;
          computes && givesFloats(&op) && !layers.contains(place))
        keys.emplace_back(&op, std::move(place));
    }
    return success();
  });
  return keys;
}

struct DerivedStep {
  explicit DerivedStep(Compilation &recording);

  std::optional<runtime::StreamLayout> layout;
  /// Without locations.
  std::string text;
  /// Of the ops that come from the user's code: the place alone, and with all but the operands.
  Keys places, descriptions;
};

DerivedStep::DerivedStep(Compilation &recording) : layout(recording.simplify().stream) {
  recording.run(ErrorKind::Internal, [&] {
    llvm::raw_string_ostream out(text);
    recording.module().print(out, OpPrintingFlags().enableDebugInfo(false).assumeVerified());
    recording.module().walk([&](Operation *op) {
      // Equal constants are merged, so one's own place says less than its reader's.
      Operation *blamed = op;
      while (blamed->getNumOperands() == 0 && !blamed->use_empty())
        blamed = *blamed->user_begin();
      std::string place = describeLocation(blamed->getLoc());
      if (place.empty() || blamed->getNumResults() == 0)
        return;
      places.emplace_back(blamed, place);
      llvm::raw_string_ostream description(descriptions.emplace_back(blamed, place).second);
      description << op->getName() << op->getAttrDictionary();
      llvm::interleaveComma(op->getResultTypes(), description);
    });
    return success();
  });
}

/// Always throws.
void refuseAt(Compilation &recording, Operation *op, const std::string &reason) {
  // A step's integers are its own counts of rows, whose ops would mean nothing to the user.
  std::string name = givesFloats(op) ? op->getName().stripDialect().str() + ": " : "";
  recording.run(ErrorKind::Limit, [&] { return emitError(op->getLoc()) << name << reason; });
}

/// Throws at the first op of `recording` whose key is not among `others`.
void requireMatched(Compilation &recording, const Keys &keys, const Keys &others,
                    const std::string &reason) {
  llvm::StringSet<> known;
  known.insert_range(llvm::make_second_range(others));
  for (const auto &[op, key] : keys)
    if (!known.contains(key))
      refuseAt(recording, op, reason);
}

} // namespace

void requireSameStep(Compilation &example, Compilation &other) {
  if (!asksForStream(example.settings()))
    throw runtime::UsageError("only streams have steps to compare");
  int64_t usual = lengthOf(example), tried = lengthOf(other);
  std::string reason = llvm::formatv("what is computed differs between the input's lengths {0} and "
                                     "{1}, so the model cannot be a stream",
                                     usual, tried);
  auto requireEqual = [&](const Keys &ofExample, const Keys &ofOther) {
    requireMatched(other, ofOther, ofExample, reason);
    requireMatched(example, ofExample, ofOther, reason);
  };
  if (tried < usual)
    return requireEqual(findArithmetic(example), findArithmetic(other));

  DerivedStep first(example), second(other);
  if (first.text == second.text && first.layout == second.layout)
    return;
  // A line that runs at one length only is the likeliest cause, as other ops change with it.
  requireEqual(first.places, second.places);
  for (auto [one, two] : llvm::zip(first.descriptions, second.descriptions))
    if (one.second != two.second)
      refuseAt(other, two.first, reason);
  throw runtime::Error(reason, ErrorKind::Limit);
}

} // namespace faltung
