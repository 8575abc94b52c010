#include "targets/cpu/planning/FilterGeometry.h"

using namespace faltung::kernel;

namespace faltung::cpu {

GeometryAttr getFilterGeometry(GeometryAttr geometry, llvm::ArrayRef<int64_t> tile) {
  llvm::SmallVector<AxisAttr> axes;
  for (auto [axis, size] : llvm::zip(geometry.getAxes(), tile))
    axes.push_back(AxisAttr::get(geometry.getContext(), /*input=*/1, /*output=*/1, axis.getWindow(),
                                 size > 1 ? axis.getStride() : 1, /*padding=*/0,
                                 size > 1 ? axis.getInputDilation() : 1, /*windowDilation=*/1));
  return GeometryAttr::get(geometry.getContext(), geometry.getGroups(), geometry.getInputChannels(),
                           geometry.getOutputChannels(), axes);
}

} // namespace faltung::cpu
