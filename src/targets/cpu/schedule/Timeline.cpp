#include "targets/cpu/schedule/Timeline.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace faltung::cpu {

void Timeline::visit(Block &block) {
  for (Operation &op : block) {
    int64_t start = ++now;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        visit(nested);
    spans[&op] = {start, op.getNumRegions() > 0 ? ++now : start};
  }
}

int64_t Timeline::getLastUse(Value value) const {
  int64_t last = 0;
  for (Operation *user : value.getUsers()) {
    last = std::max(last, getStart(user));
    while (user->getBlock() != value.getParentBlock()) {
      user = user->getParentOp();
      if (isa<LoopLikeOpInterface>(user))
        last = std::max(last, getEnd(user));
    }
  }
  return last;
}

} // namespace faltung::cpu
