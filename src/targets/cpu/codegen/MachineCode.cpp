#include "targets/cpu/codegen/MachineCode.h"

#include "runtime/Abi.h"
#include "support/Invariant.h"
#include "targets/cpu/codegen/InterleaveChains.h"
#include "targets/cpu/codegen/LowerPairProducts.h"
#include "targets/cpu/codegen/PinLoads.h"
#include "targets/cpu/codegen/ScalarizeLoneStores.h"
#include "targets/cpu/codegen/WeighLoops.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm-c/Core.h"
#include "llvm-c/Target.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/IR/Module.h"

#include <mutex>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// The generators have chosen vectors and unrolling, so this only tidies their address arithmetic.
constexpr char optimizations[] =
    "function(instsimplify,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),"
    "correlated-propagation,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,"
    "simplifycfg),globaldce";

template <typename Reference>
using Owned = std::unique_ptr<std::remove_pointer_t<Reference>, void (*)(Reference)>;

std::string takeMessage(char *message) { return Owned<char *>(message, LLVMDisposeMessage).get(); }

LLVMTargetMachineRef createMachine(const CpuDescription &cpu) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
  });
  LLVMTargetRef target = nullptr;
  LLVMGetTargetFromTriple(cpu.triple.c_str(), &target, nullptr);
  invariant(target, "LLVM has a back end for " + cpu.triple);
  return LLVMCreateTargetMachine(target, cpu.triple.c_str(), cpu.llvmCpu.c_str(), "",
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

/// Without a handler, LLVM ends the process on an error.
void recordError(LLVMDiagnosticInfoRef diagnostic, void *errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    *static_cast<std::string *>(errors) += takeMessage(LLVMGetDiagInfoDescription(diagnostic));
}

void configure(llvm::Module &module, const CpuDescription &cpu) {
  std::string bits = std::to_string(8 * cpu.vectorBytes);
  // Intel's first cores with AVX2 do not list this prefetch, but they ignore it.
  std::string features = llvm::is_contained(cpu.features, "avx2") ? "+prfchw" : "";
  if (module.getFunction(pairIntrinsic))
    features += (",+" + pairFeature).str();
  for (llvm::Function &function : module) {
    if (function.isIntrinsic())
      continue;
    if (function.getName() == FALTUNG_RUN_SYMBOL || function.getName() == FALTUNG_PREPARE_SYMBOL) {
      // There is nothing to gain here, and LLVM's passes are not linear in the number of branches.
      function.addFnAttr(llvm::Attribute::OptimizeNone);
      function.addFnAttr(llvm::Attribute::NoInline);
    } else if (!function.hasLocalLinkage()) {
      function.setVisibility(llvm::GlobalValue::HiddenVisibility);
    }
    function.addFnAttr(llvm::Attribute::NoUnwind);
    if (!features.empty())
      function.addFnAttr("target-features", features);
    function.addFnAttr("tune-cpu", cpu.llvmTuning);
    function.addFnAttr("prefer-vector-width", bits);
    function.addFnAttr("min-legal-vector-width", bits);
  }
  for (llvm::GlobalVariable &global : module.globals())
    if (!global.hasLocalLinkage())
      global.setVisibility(llvm::GlobalValue::HiddenVisibility);
  // Large constants go where they cannot push the rest out of reach of 32-bit displacements.
  llvm::GlobalVariable *constants = module.getNamedGlobal("host.constants");
  if (constants && cpu.architecture() == "x86_64")
    constants->setCodeModel(llvm::CodeModel::Large);
}

void optimize(llvm::Module &module, LLVMTargetMachineRef machine, const CpuDescription &cpu) {
  Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                           LLVMDisposePassBuilderOptions);
  LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), optimizations, machine, options.get());
  invariant(!error, "LLVM knows the passes");
  for (llvm::Function &function : module) {
    weighLoops(function);
    scalarizeLoneStores(function);
    if (cpu.architecture() == "x86_64") {
      pinLoads(function);
      interleaveChains(function, cpu.vectorBytes);
    }
  }
}

} // namespace

CodeGenerator::CodeGenerator(CpuDescription cpu)
    : cpu(std::move(cpu)), machine(createMachine(this->cpu), LLVMDisposeTargetMachine) {}

FailureOr<std::string> CodeGenerator::compile(ModuleOp module, CodeFormat format) {
  // Out of memory, LLVM throws from anywhere, and what it was working on must not be destroyed.
  LLVMContextRef context = LLVMContextCreate();
  std::string errors, output;
  LLVMContextSetDiagnosticHandler(context, recordError, &errors);
  llvm::Module *code = translateModuleToLLVMIR(module, *llvm::unwrap(context)).release();
  if (code) {
    Owned<LLVMTargetDataRef> layout(LLVMCreateTargetDataLayout(machine.get()),
                                    LLVMDisposeTargetData);
    LLVMSetTarget(llvm::wrap(code), cpu.triple.c_str());
    LLVMSetModuleDataLayout(llvm::wrap(code), layout.get());
    configure(*code, cpu);
    optimize(*code, machine.get(), cpu);

    char *message = nullptr;
    LLVMMemoryBufferRef written = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(
            machine.get(), llvm::wrap(code),
            format == CodeFormat::Object ? LLVMObjectFile : LLVMAssemblyFile, &message, &written))
      errors += takeMessage(message);
    Owned<LLVMMemoryBufferRef> buffer(written, LLVMDisposeMemoryBuffer);
    output.assign(LLVMGetBufferStart(written), LLVMGetBufferSize(written));
  } else {
    errors = "it cannot be translated";
  }
  LLVMContextDispose(context);
  if (!errors.empty())
    return emitError(module.getLoc()) << "LLVM could not compile the model: " << errors;
  return output;
}

} // namespace faltung::cpu
