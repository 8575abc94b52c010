#include "kernel/lowering/ListOps.h"

#include "graph/Expand.h"
#include "kernel/lowering/CheckSupport.h"
#include "kernel/lowering/Rules.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;

namespace faltung::kernel {
namespace {

/// The row that an op belongs to, and that row's place in the table.
std::pair<int, std::string> findRow(OperationName op, const Policy &policy) {
  StringRef name = op.getStringRef();
  if (getRules().scalar.contains(name))
    return {0, "Runs, also in the body of a reduction, sort or scatter"};
  if (getRules().tensor.contains(name))
    return {1, "Runs"};
  if (graph::isExpanded(op))
    return {2, "Runs as other ops, or is dropped"};
  if (takesSizesAsTensors(op))
    return {3, "Runs if its sizes are known at compile time"};
  return {4, "Refused: " + explainMissing(op, policy)};
}

} // namespace

LogicalResult listOps(ModuleOp module, const Policy &policy) {
  std::map<std::pair<int, std::string>, std::vector<std::string>> rows;
  for (RegisteredOperationName op : module.getContext()->getRegisteredOperations()) {
    StringRef dialect = op.getDialectNamespace();
    if (!llvm::is_contained<StringRef>({"stablehlo", "chlo", "sdy"}, dialect) ||
        op.hasTrait<OpTrait::IsTerminator>())
      continue;
    StringRef name = dialect == "stablehlo" ? op.stripDialect() : op.getStringRef();
    rows[findRow(op, policy)].push_back(("`" + name + "`").str());
  }
  llvm::outs() << "| On the " << policy.name << " | Ops |\n| --- | --- |\n";
  for (auto &[row, names] : rows) {
    llvm::sort(names);
    llvm::outs() << "| " << row.second << " | " << llvm::join(names, ", ") << " |\n";
  }
  return success();
}

} // namespace faltung::kernel
