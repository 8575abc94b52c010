#include "driver/Targets.h"

#include "targets/cpu/Target.h"
#include "targets/ttnn/Target.h"

llvm::ArrayRef<const faltung::Target *> faltung::targets() {
  static constexpr const Target *all[] = {&cpu::target, &ttnn::target};
  return all;
}
