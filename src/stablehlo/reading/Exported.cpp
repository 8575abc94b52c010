#include "stablehlo/reading/Exported.h"

#include "stablehlo/ops/ConstantOps.h"
#include "stablehlo/reading/Exported_generated.h"
#include "support/FileKind.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung::stablehlo {

std::optional<Exported> unpackExported(StringRef bytes) {
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return std::nullopt;
  flatbuffers::Verifier verifier(bytes.bytes_begin(), bytes.size());
  if (!schema::VerifyExportedBuffer(verifier))
    return std::nullopt;
  const schema::Exported &root = *schema::GetExported(bytes.data());
  Exported exported{llvm::toStringRef(ArrayRef(root.artifact()->data(), root.artifact()->size()))};
  if (fileKindOf(exported.artifact) != FileKind::MlirBytecode)
    return std::nullopt;
  for (uint32_t i = 0; i < root.platforms()->size(); ++i)
    if (root.platforms()->Get(i)->string_view() == "cpu")
      exported.cpuPlatformIndex = static_cast<int32_t>(i);
  return exported;
}

void adoptWrappedArgumentNames(ModuleOp module) {
  auto wrapped = module.lookupSymbol<func::FuncOp>("_wrapped_jax_export_main");
  if (!wrapped || wrapped.isExternal())
    return;
  for (auto function : module.getOps<func::FuncOp>())
    for (auto call : function.getOps<func::CallOp>())
      if (call.getCallee() == wrapped.getName())
        for (auto [operand, named] : llvm::zip_equal(call.getOperands(), wrapped.getArguments()))
          if (isa<BlockArgument>(operand) && !isa<NameLoc>(operand.getLoc()))
            Value(operand).setLoc(named.getLoc());
}

void bindPlatformIndex(ModuleOp module, int32_t index) {
  auto entry = module.lookupSymbol<func::FuncOp>("main");
  if (!entry || entry.isExternal() || entry.getNumArguments() == 0)
    return;
  auto role = entry.getArgAttrOfType<StringAttr>(0, "jax.global_constant");
  BlockArgument argument = entry.getArgument(0);
  if (!role || role != "_platform_index" || !isTensorOf(argument.getType(), ElementKind::Signed) ||
      tensorTypeOf(argument).getRank() != 0 || !SymbolTable::symbolKnownUseEmpty(entry, module))
    return;
  auto builder = OpBuilder::atBlockBegin(&entry.front());
  Attribute value = builder.getIntegerAttr(tensorTypeOf(argument).getElementType(), index);
  argument.replaceAllUsesWith(ConstantOp::create(builder, entry.getLoc(), value));
  (void)entry.eraseArgument(0);
}

} // namespace faltung::stablehlo
