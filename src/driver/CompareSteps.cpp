#include "driver/CompareSteps.h"

#include "support/Locations.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using faltung::runtime::ErrorKind;

namespace faltung {
namespace {

/// An op of a step that comes from the user's model.
struct Suspect {
  Operation *op;
  std::string place;
  /// Its place, and all else about it but its operands.
  std::string description;
};

struct DerivedStep {
  explicit DerivedStep(Compilation &compilation);

  Compilation &compilation;
  /// Of the input that it was derived from.
  int64_t length;
  runtime::StreamLayout layout;
  /// Without locations.
  std::string text;
  std::vector<Suspect> suspects;
};

/// Equal constants are merged, so one's own place says less than its reader's.
Operation *blamedFor(Operation *op) {
  while (op->getNumOperands() == 0 && op->getNumRegions() == 0 && !op->use_empty())
    op = *op->user_begin();
  return op;
}

DerivedStep::DerivedStep(Compilation &compilation) : compilation(compilation) {
  runtime::Signature whole = compilation.signature();
  std::optional<runtime::StreamLayout> stream = compilation.simplify().stream;
  if (!stream)
    throw runtime::UsageError("only streams have steps to compare");
  layout = *stream;
  length = whole.arguments[layout.argument].type.shape[layout.input.dimension];
  compilation.run(ErrorKind::Internal, [&] {
    llvm::raw_string_ostream out(text);
    compilation.module().print(out, OpPrintingFlags().enableDebugInfo(false).assumeVerified());
    compilation.module().walk([&](Operation *op) {
      Suspect suspect{blamedFor(op), describeLocation(blamedFor(op)->getLoc()), ""};
      if (suspect.place.empty() || isa<ModuleOp, func::FuncOp, func::ReturnOp>(suspect.op))
        return;
      llvm::raw_string_ostream description(suspect.description);
      description << suspect.place << op->getName() << op->getAttrDictionary();
      llvm::interleaveComma(op->getResultTypes(), description);
      suspects.push_back(std::move(suspect));
    });
    return success();
  });
}

/// The first op of `step` whose `key` no op of `other` has, or null.
Operation *findUnmatched(const DerivedStep &step, const DerivedStep &other,
                         std::string Suspect::*key) {
  llvm::StringSet<> known;
  for (const Suspect &suspect : other.suspects)
    known.insert(suspect.*key);
  auto found = llvm::find_if(step.suspects,
                             [&](const Suspect &suspect) { return !known.contains(suspect.*key); });
  return found == step.suspects.end() ? nullptr : found->op;
}

} // namespace

void requireSameStep(Compilation &first, Compilation &second) {
  DerivedStep one(first), other(second);
  if (one.text == other.text && one.layout == other.layout)
    return;
  std::string reason = "the model cannot be streamed, since what it computes depends on the "
                       "input's length: it differs between the lengths " +
                       std::to_string(one.length) + " and " + std::to_string(other.length);
  // A line that runs at one length only is the likeliest cause, as other ops change with it.
  for (std::string Suspect::*key : {&Suspect::place, &Suspect::description})
    for (auto [step, compared] : {std::pair(&other, &one), std::pair(&one, &other)})
      if (Operation *op = findUnmatched(*step, *compared, key))
        step->compilation.run(ErrorKind::Limit, [&] {
          return emitError(op->getLoc()) << op->getName().stripDialect() << ": " << reason;
        });
  throw runtime::Error(reason, ErrorKind::Limit);
}

} // namespace faltung
