#include "targets/cpu/schedule/DescribePieces.h"

#include "support/Fingerprint.h"
#include "support/Invariant.h"
#include "targets/cpu/SourceDigest.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/schedule/Storage.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

constexpr StringLiteral piecesAttributeName = "host.pieces";

SmallVector<Value> getInputs(Operation *op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  SmallVector<Value> inputs = op->getOperands();
  llvm::append_range(inputs, captures);
  return inputs;
}

/// A value and all that it is computed from, in an order that nothing else in the function affects.
struct Cone {
  explicit Cone(Value result) {
    add(result);
    for (size_t next = 0; next < values.size(); ++next)
      if (Operation *op = values[next].getDefiningOp())
        for (Value input : getInputs(op))
          add(input);
  }

  void add(Value value) {
    if (numbers.try_emplace(value, values.size()).second)
      values.push_back(value);
  }

  SmallVector<Value> values;
  DenseMap<Value, size_t> numbers;
};

class Keys {
public:
  Keys(const CpuDescription &cpu, const SymbolTable &symbols)
      : maker(fingerprintOf({sourceDigest, cpu.fingerprint()})), symbols(symbols) {}

  /// Empty if there is none.
  std::string of(const Cone &cone) {
    SmallVector<std::string> parts;
    for (Value value : cone.values) {
      std::string &part = parts.emplace_back(fingerprints.of(value.getType()));
      auto result = dyn_cast<OpResult>(value);
      if (!result)
        continue;
      if (result.getOwner()->getNumRegions() > 0)
        return {};
      part += of(result.getOwner()) + std::to_string(result.getResultNumber());
      for (Value operand : result.getOwner()->getOperands())
        part += ' ' + std::to_string(cone.numbers.at(operand));
    }
    parts.push_back(maker);
    return llvm::toHex(fingerprintOf(SmallVector<StringRef>(parts.begin(), parts.end())));
  }

private:
  std::string of(Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    if (!call)
      return fingerprintOf(
          {op->getName().getStringRef(), fingerprints.of(op->getAttrDictionary())});
    Operation *kernel = symbols.lookup(call.getCalleeAttr().getAttr());
    std::string &known = kernels[kernel];
    if (known.empty())
      known = fingerprints.ofBody(kernel);
    return known;
  }

  std::string maker;
  const SymbolTable &symbols;
  Fingerprints fingerprints;
  DenseMap<Operation *, std::string> kernels;
};

} // namespace

LogicalResult describePieces(func::CallOp call, ArrayRef<HostStep> steps,
                             const SymbolTable &symbols) {
  FailureOr<CpuDescription> cpu = getTargetCpu(call);
  if (failed(cpu))
    return failure();
  Operation *exit = symbols.lookup<func::FuncOp>(call.getCallee()).front().getTerminator();
  DenseMap<Operation *, SmallVector<int64_t>> stepsOfOp;
  SmallVector<SmallVector<int64_t>> copiesOfResult(exit->getNumOperands());
  for (auto [index, step] : llvm::enumerate(steps))
    (step.origin == exit ? copiesOfResult[cast<host::CopyOp>(step.op).getTo().getNumber()]
                         : stepsOfOp[step.origin])
        .push_back(static_cast<int64_t>(index));

  Builder builder(call);
  Keys keys(*cpu, symbols);
  SmallVector<Attribute> pieces;
  for (auto [result, layers] : llvm::zip_equal(exit->getOperands(), copiesOfResult)) {
    Cone cone(result);
    SmallVector<int64_t> weights;
    for (Value value : cone.values) {
      if (auto weight = dyn_cast<BlockArgument>(value))
        weights.push_back(
            cast<BlockArgument>(call.getOperand(weight.getArgNumber())).getArgNumber());
      else
        layers.append(stepsOfOp[value.getDefiningOp()]);
    }
    llvm::sort(layers);
    layers.erase(llvm::unique(layers), layers.end());
    pieces.push_back(builder.getDictionaryAttr(
        {{"bytes", builder.getI64IntegerAttr(getTensorBytes(result.getType()))},
         {"key", builder.getStringAttr(keys.of(cone))},
         {"weights", builder.getDenseI64ArrayAttr(weights)},
         {"layers", builder.getDenseI64ArrayAttr(layers)}}));
  }
  call->getParentOfType<ModuleOp>()->setAttr(piecesAttributeName, builder.getArrayAttr(pieces));
  return success();
}

std::vector<runtime::PreparedPiece> readPieces(ModuleOp module, ArrayRef<runtime::Layer> layers) {
  std::vector<runtime::PreparedPiece> pieces;
  DenseSet<size_t> listed;
  if (auto described = module->getAttrOfType<ArrayAttr>(piecesAttributeName)) {
    for (auto fields : described.getAsRange<DictionaryAttr>()) {
      auto positions = [&](StringRef name) {
        ArrayRef<int64_t> numbers = fields.getAs<DenseI64ArrayAttr>(name);
        return std::vector<size_t>(numbers.begin(), numbers.end());
      };
      pieces.push_back({fields.getAs<IntegerAttr>("bytes").getInt(),
                        fields.getAs<StringAttr>("key").str(), positions("weights"),
                        positions("layers")});
      listed.insert_range(pieces.back().layers);
    }
  }
  invariant(
      std::ssize(listed) == llvm::count_if(layers, std::mem_fn(&runtime::Layer::inPrepare)) &&
          llvm::all_of(listed, [&](size_t i) { return i < layers.size() && layers[i].inPrepare; }),
      "the layers of `prepare` are the steps that its pieces list");
  return pieces;
}

} // namespace faltung::cpu
