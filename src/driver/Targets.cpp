#include "driver/Targets.h"

#include "targets/cpu/Target.h"
#include "targets/onnx/Target.h"
#include "targets/triton/Target.h"
#include "targets/ttnn/Target.h"

llvm::ArrayRef<const faltung::Target *> faltung::targets() {
  static constexpr const Target *all[] = {&cpu::target, &ttnn::target, &onnx::target,
                                          &triton::target};
  return all;
}
