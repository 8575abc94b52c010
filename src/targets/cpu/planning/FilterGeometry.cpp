#include "targets/cpu/planning/FilterGeometry.h"

using namespace faltung::kernel;

namespace faltung::cpu {

GeometryAttr getFilterGeometry(GeometryAttr geometry) {
  llvm::SmallVector<AxisAttr> axes;
  for (AxisAttr axis : geometry.getAxes())
    axes.push_back(AxisAttr::get(geometry.getContext(), /*input=*/1, /*output=*/1, axis.getWindow(),
                                 /*stride=*/1, /*padding=*/0, /*inputDilation=*/1,
                                 /*windowDilation=*/1));
  return GeometryAttr::get(geometry.getContext(), geometry.getGroups(), geometry.getInputChannels(),
                           geometry.getOutputChannels(), axes);
}

} // namespace faltung::cpu
