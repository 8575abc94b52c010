// The table of ONNX's ops. Each file of this folder has one family, and a function that adds it.
// A rule builds StableHLO for one node, in whichever opset the node is of.
#pragma once

#include "onnx/import/Node.h"

namespace faltung::onnx::reading {

/// Gives a value for each output, which may be null for one that is not wanted.
using Rule = std::function<Values(Node &)>;

/// For an op of the default domain, or null.
const Rule *findRule(llvm::StringRef type);

/// All that have a rule, in alphabetical order.
llvm::ArrayRef<llvm::StringRef> opTypes();

class Rules {
public:
  /// `rule` may also give a single Tensor.
  template <typename Function>
  void add(llvm::StringRef type, Function rule) {
    byType[type] = [rule](Node &node) { return Values{rule(node)}; };
  }

  llvm::StringMap<Rule> byType;
};

void addActivations(Rules &rules);
void addArithmetic(Rules &rules);
void addAttention(Rules &rules);
void addControlFlow(Rules &rules);
void addConvolutions(Rules &rules);
void addIndexing(Rules &rules);
void addNorms(Rules &rules);
void addPooling(Rules &rules);
void addProducts(Rules &rules);
void addRecurrent(Rules &rules);
void addReductions(Rules &rules);
void addResizing(Rules &rules);
void addSampling(Rules &rules);
void addSequences(Rules &rules);
void addShapes(Rules &rules);
void addSignals(Rules &rules);
void addSlicing(Rules &rules);
void addSources(Rules &rules);

} // namespace faltung::onnx::reading
