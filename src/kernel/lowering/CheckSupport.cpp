#include "kernel/lowering/CheckSupport.h"

#include "kernel/lowering/Rules.h"
#include "stablehlo/ops/CallOps.h"
#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/ops/ControlFlowOps.h"
#include "stablehlo/ops/ConversionOps.h"
#include "stablehlo/ops/NumericalOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

/// Why something cannot run. Empty if it can.
using Reason = std::string;

Reason checkElement(Type element) {
  using stablehlo::ElementKind;
  unsigned kind = stablehlo::kindOf(element);
  if (kind == ElementKind::Quantized)
    return llvm::formatv("the quantised type {0} is not supported; export the model in floats or "
                         "plain integers",
                         element);
  if (kind == ElementKind::Complex)
    return "complex numbers are not supported here";
  if (kind == ElementKind::Float && element.getIntOrFloatBitWidth() < 16)
    return llvm::formatv("the {0}-bit float type {1} is not supported; use f16, bf16 or f32",
                         element.getIntOrFloatBitWidth(), element);
  if ((kind & ElementKind::Integer) && element.getIntOrFloatBitWidth() < 8)
    return llvm::formatv("the sub-byte type {0} is not supported; use an 8-bit type", element);
  if ((kind & (ElementKind::Integer | ElementKind::Boolean)) ||
      isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element))
    return {};
  return llvm::formatv("the element type {0} is not supported", element);
}

Reason checkType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return llvm::formatv("the type {0} is not supported", type);
  if (!tensor.hasStaticShape())
    return llvm::formatv("the shape {0} is not known at compile time", stablehlo::describe(type));
  return checkElement(tensor.getElementType());
}

bool isComplex(Type type) { return isa<ComplexType>(getElementTypeOrSelf(type)); }

/// A type is reported where it enters the graph, and not again at each op that passes it on.
Reason checkTypes(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), isComplex))
    return checkType(*llvm::find_if(op->getOperandTypes(), isComplex));
  for (Type result : op->getResultTypes())
    if (Reason reason = checkType(result); !reason.empty())
      if (llvm::none_of(op->getOperandTypes(), [&](Type type) { return !checkType(type).empty(); }))
        return reason;
  return {};
}

Reason checkGenerator(stablehlo::RngBitGeneratorOp op) {
  auto isState = [&](int64_t size) {
    RankedTensorType state = op.getInitialState().getType();
    return state.getElementType().isInteger(64) && state.getShape() == ArrayRef(size);
  };
  if (!isState(2) && (op.getRngAlgorithm() == stablehlo::RngAlgorithm::THREE_FRY || !isState(3)))
    return "the state must be two 64-bit integers, or three for Philox";
  if (!isa<IntegerType>(getElementTypeOrSelf(op.getOutput())))
    return "only integers can be generated; bitcast them to get floats";
  return {};
}

Reason checkKind(Operation *op, const Policy &policy) {
  if (auto call = dyn_cast<stablehlo::CustomCallOp>(op))
    return llvm::formatv("the custom call @{0} is not supported: its code is not in the model",
                         call.getCallTargetName());
  StringRef name = op->getName().getStringRef();
  if (!getRules().scalar.contains(name) && !getRules().tensor.contains(name))
    return explainMissing(op->getName(), policy);
  if (auto constant = dyn_cast<stablehlo::ConstantOp>(op))
    if (!isa<DenseElementsAttr, DenseResourceElementsAttr>(constant.getValue()))
      return "only dense constants are supported";
  if (auto generator = dyn_cast<stablehlo::RngBitGeneratorOp>(op))
    return checkGenerator(generator);
  if (isa<stablehlo::BitcastConvertOp>(op))
    if (getElementTypeOrSelf(op->getOperand(0)).isInteger(1) !=
        getElementTypeOrSelf(op->getResult(0)).isInteger(1))
      return "packing booleans into bits is not supported";
  return {};
}

Reason checkPlace(Operation *op) {
  Operation *parent = op->getParentOp();
  if (isa<func::FuncOp, stablehlo::WhileOp, stablehlo::IfOp, stablehlo::CaseOp>(parent) ||
      isScalarOp(op))
    return {};
  return llvm::formatv("only elementwise ops on scalars are supported in the body of {0}",
                       parent->getName());
}

/// Splitting complex numbers leaves these around an op that it cannot split, which gets the blame.
bool isComplexGlue(Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (name == "complex")
    return llvm::none_of(op->getUsers(), [](Operation *user) { return isa<func::ReturnOp>(user); });
  return (name == "real" || name == "imag") && isComplex(op->getOperand(0).getType());
}

} // namespace

bool takesSizesAsTensors(OperationName op) {
  return llvm::is_contained<StringRef>({"dynamic_broadcast_in_dim", "dynamic_conv",
                                        "dynamic_gather", "dynamic_iota", "dynamic_pad",
                                        "dynamic_reshape", "real_dynamic_slice"},
                                       op.stripDialect());
}

std::string explainMissing(OperationName op, const Policy &policy) {
  if (takesSizesAsTensors(op))
    return "its sizes are not known at compile time";
  return llvm::StringSwitch<std::string>(op.stripDialect())
      .Cases({"all_gather", "all_reduce", "all_to_all", "collective_broadcast",
              "collective_permute", "cross-replica-sum", "reduce_scatter", "async_start",
              "async_done", "manual_computation", "partition_id", "replica_id"},
             "ops that span devices are not supported; export the model for one device")
      .Cases({"infeed", "outfeed", "send", "recv", "create_token", "after_all"},
             "ops with side effects are not supported; pass data as arguments and results")
      .Cases({"uniform_quantize", "uniform_dequantize"},
             "quantised types are not supported; export the model in floats or plain integers")
      .Case("custom_call", "code that is not in the model cannot be run")
      .Case("fft", "Fourier transforms are not supported")
      .Cases({"cholesky", "triangular_solve"}, "linear solvers are not supported")
      .Cases({"polygamma", "zeta", "bessel_i1e"}, "this special function is not supported")
      .Cases({"einsum", "unary_einsum"}, "this deprecated op is not supported; use dot_general")
      .Case("rng", "random numbers without a seed are not supported; pass them as an argument")
      .Case("set_dimension_size", "sizes that change at run time are not supported")
      .Case("map", "only a body of elementwise ops on scalars is supported")
      .Default(("the " + policy.name + " target does not support this op on these types").str());
}

LogicalResult checkSupport(ModuleOp module, const Policy &policy) {
  bool isSupported = true;
  auto report = [&](Location loc, const Twine &subject, const Reason &reason) {
    if (!reason.empty())
      emitError(loc) << subject << ": " << reason;
    isSupported &= reason.empty();
    return !reason.empty();
  };

  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      if (!function.isExternal())
        for (BlockArgument argument : function.getArguments())
          report(argument.getLoc(), "argument " + Twine(argument.getArgNumber()),
                 checkType(argument.getType()));
      return WalkResult::advance();
    }
    if (op == module || isa<func::ReturnOp, stablehlo::ReturnOp>(op) || isComplexGlue(op))
      return WalkResult::advance();
    auto refuse = [&](const Reason &reason) {
      return report(op->getLoc(), op->getName().getStringRef(), reason);
    };
    bool isRefused =
        refuse(checkKind(op, policy)) || refuse(checkTypes(op)) || refuse(checkPlace(op));
    return isRefused ? WalkResult::skip() : WalkResult::advance();
  });
  return success(isSupported);
}

} // namespace faltung::kernel
