#include "kernel/ir/KernelOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

SmallVector<int64_t> extentsOf(ArrayRef<AxisAttr> axes, int64_t (AxisAttr::*size)() const,
                               ArrayRef<int64_t> channels) {
  SmallVector<int64_t> extents;
  for (AxisAttr axis : axes)
    extents.push_back((axis.*size)());
  llvm::append_range(extents, channels);
  return extents;
}

} // namespace

SmallVector<int64_t> GeometryAttr::getInputExtents() const {
  return extentsOf(getAxes(), &AxisAttr::getInput, {getGroups(), getInputChannels()});
}

SmallVector<int64_t> GeometryAttr::getFilterExtents() const {
  return extentsOf(getAxes(), &AxisAttr::getWindow,
                   {getGroups(), getInputChannels(), getOutputChannels()});
}

SmallVector<int64_t> GeometryAttr::getOutputExtents() const {
  return extentsOf(getAxes(), &AxisAttr::getOutput, {getGroups(), getOutputChannels()});
}

LogicalResult GeometryAttr::verify(function_ref<InFlightDiagnostic()> emitError, int64_t groups,
                                   int64_t inputChannels, int64_t outputChannels,
                                   ArrayRef<AxisAttr> axes) {
  if (axes.empty())
    return emitError() << "a convolution needs an axis";
  int64_t least = std::min({groups, inputChannels, outputChannels});
  for (AxisAttr axis : axes)
    least = std::min({least, axis.getInput(), axis.getOutput(), axis.getWindow(), axis.getStride(),
                      axis.getInputDilation(), axis.getWindowDilation()});
  if (least < 1)
    return emitError() << "sizes, strides and dilations must be positive, but one is " << least;
  return success();
}

} // namespace faltung::kernel
