#include "onnx/import/ops/Rules.h"

namespace faltung::onnx::reading {

const Rule *findRule(llvm::StringRef type) {
  static const Rules table = [] {
    Rules rules;
    for (auto add :
         {addActivations, addArithmetic, addAttention, addControlFlow, addConvolutions, addIndexing,
          addNorms, addPooling, addProducts, addRecurrent, addReductions, addResizing, addSampling,
          addSequences, addShapes, addSignals, addSlicing, addSources})
      add(rules);
    return rules;
  }();
  auto found = table.byType.find(type);
  return found == table.byType.end() ? nullptr : &found->second;
}

} // namespace faltung::onnx::reading
