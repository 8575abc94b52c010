#include "onnx/import/ops/Rules.h"

namespace faltung::onnx::reading {

static const Rules &allRules() {
  static const Rules table = [] {
    Rules rules;
    for (auto add :
         {addActivations, addArithmetic, addAttention, addControlFlow, addConvolutions, addIndexing,
          addNorms, addPooling, addProducts, addRecurrent, addReductions, addResizing, addSampling,
          addSequences, addShapes, addSignals, addSlicing, addSources})
      add(rules);
    return rules;
  }();
  return table;
}

const Rule *findRule(llvm::StringRef type) {
  auto found = allRules().byType.find(type);
  return found == allRules().byType.end() ? nullptr : &found->second;
}

llvm::ArrayRef<llvm::StringRef> opTypes() {
  static const auto types = [] {
    auto keys = llvm::to_vector_of<llvm::StringRef>(allRules().byType.keys());
    llvm::sort(keys);
    return keys;
  }();
  return types;
}

} // namespace faltung::onnx::reading
