// A model's peak takes the tensors of files to be mapped, and the compiler to be gone.
#pragma once

#include "runtime/Model.h"

namespace faltung::tool {

/// What the memory limit leaves for tensors that cannot be mapped, since they are zipped or
/// converted.
class SpareMemory {
public:
  SpareMemory(const runtime::Model &model, const runtime::LoadOptions &options);

  /// The tensor, moved to a temporary file if it takes memory and none is left for it.
  runtime::Tensor keep(const runtime::Tensor &tensor) { return keepWithin(tensor, 0); }
  /// The same for a weight, which is let go before the first call.
  runtime::Tensor keepWeight(const runtime::Tensor &weight) {
    return keepWithin(weight, roomOfCall);
  }

private:
  runtime::Tensor keepWithin(const runtime::Tensor &tensor, int64_t moreRoom);

  int64_t room;
  int64_t roomOfCall;
};

/// Hands the pages that compiling has brought in back to the system: its heap and its code.
void releaseCompilerMemory();

} // namespace faltung::tool
