#include "targets/cpu/codegen/MachineCode.h"

#include "runtime/Abi.h"
#include "support/FatalErrors.h"
#include "targets/cpu/codegen/PinLoads.h"
#include "targets/cpu/codegen/ScalarizeLoneStores.h"
#include "targets/cpu/codegen/WeighLoops.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm-c/Core.h"
#include "llvm-c/Target.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ThreadPool.h"

#include <mutex>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// Each part costs a few milliseconds to set up, and this many ops take a few dozen.
constexpr size_t opsPerPart = 3000;

/// The generators have chosen vectors and unrolling, so this only tidies their address arithmetic.
constexpr char optimizations[] =
    "function(instsimplify,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),"
    "correlated-propagation,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,"
    "simplifycfg),globaldce";

template <typename Reference>
using Owned = std::unique_ptr<std::remove_pointer_t<Reference>, void (*)(Reference)>;

llvm::Error takeError(char *message) {
  llvm::Error error = llvm::createStringError(message);
  LLVMDisposeMessage(message);
  return error;
}

/// An LLVM module with a context of its own, so that any thread can compile it.
class Part {
public:
  Part() { LLVMContextSetDiagnosticHandler(llvm::wrap(&context), recordError, &errors); }

  llvm::Expected<std::string> compile(const CpuDescription &cpu, CodeFormat format) {
    static std::once_flag once;
    std::call_once(once, [] {
      LLVMInitializeAllTargetInfos();
      LLVMInitializeAllTargets();
      LLVMInitializeAllTargetMCs();
      LLVMInitializeAllAsmPrinters();
      LLVMInitializeAllAsmParsers();
    });
    LLVMTargetRef target = nullptr;
    char *message = nullptr;
    if (LLVMGetTargetFromTriple(cpu.triple.c_str(), &target, &message))
      return takeError(message);
    Owned<LLVMTargetMachineRef> machine(
        LLVMCreateTargetMachine(target, cpu.triple.c_str(), cpu.llvmCpu.c_str(), "",
                                LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall),
        LLVMDisposeTargetMachine);
    LLVMModuleRef code = llvm::wrap(module.get());
    Owned<LLVMTargetDataRef> layout(LLVMCreateTargetDataLayout(machine.get()),
                                    LLVMDisposeTargetData);
    LLVMSetTarget(code, cpu.triple.c_str());
    LLVMSetModuleDataLayout(code, layout.get());
    configure(cpu);

    Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                             LLVMDisposePassBuilderOptions);
    if (LLVMErrorRef error = LLVMRunPasses(code, optimizations, machine.get(), options.get()))
      return llvm::unwrap(error);
    for (llvm::Function &function : *module) {
      weighLoops(function);
      scalarizeLoneStores(function);
      if (cpu.architecture() == "x86_64")
        pinLoads(function);
    }
    LLVMMemoryBufferRef written = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(
            machine.get(), code, format == CodeFormat::Object ? LLVMObjectFile : LLVMAssemblyFile,
            &message, &written))
      return takeError(message);
    Owned<LLVMMemoryBufferRef> buffer(written, LLVMDisposeMemoryBuffer);
    if (!errors.empty())
      return llvm::createStringError(errors);
    return std::string(LLVMGetBufferStart(written), LLVMGetBufferSize(written));
  }

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;

private:
  /// Without a handler, LLVM ends the process on an error.
  static void recordError(LLVMDiagnosticInfoRef diagnostic, void *errors) {
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
      *static_cast<std::string *>(errors) +=
          llvm::toString(takeError(LLVMGetDiagInfoDescription(diagnostic)));
  }

  void configure(const CpuDescription &cpu) {
    std::string bits = std::to_string(8 * cpu.vectorBytes);
    for (llvm::Function &function : *module) {
      if (function.isIntrinsic())
        continue;
      bool isExported =
          function.getName() == FALTUNG_RUN_SYMBOL || function.getName() == FALTUNG_PREPARE_SYMBOL;
      if (!isExported && !function.hasLocalLinkage())
        function.setVisibility(llvm::GlobalValue::HiddenVisibility);
      function.addFnAttr(llvm::Attribute::NoUnwind);
      function.addFnAttr("tune-cpu", cpu.llvmTuning);
      function.addFnAttr("prefer-vector-width", bits);
      function.addFnAttr("min-legal-vector-width", bits);
    }
    // Large constants go where they cannot push the rest out of reach of 32-bit displacements.
    llvm::GlobalVariable *constants = module->getNamedGlobal("host.constants");
    if (constants && cpu.architecture() == "x86_64")
      constants->setCodeModel(llvm::CodeModel::Large);
  }

  std::string errors;
};

/// Returns the error, if any. After a fatal one the part is in no state to be freed.
std::optional<std::string> compileAndFree(Part *part, const CpuDescription &cpu, CodeFormat format,
                                          std::string &output) {
  std::optional<std::string> message;
  std::optional<std::string> fatal = catchFatalError([&] {
    if (llvm::Error error = part->compile(cpu, format).moveInto(output))
      message = llvm::toString(std::move(error));
    delete part;
  });
  return fatal ? fatal : message;
}

/// Moves the kernels into modules of their own, and leaves declarations.
SmallVector<OwningOpRef<ModuleOp>> splitOffKernels(ModuleOp module) {
  SmallVector<LLVM::LLVMFuncOp> imports, kernels;
  for (LLVM::LLVMFuncOp function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      imports.push_back(function);
    else if (function->hasAttr(host::kernelAttributeName))
      kernels.push_back(function);
  }
  SmallVector<OwningOpRef<ModuleOp>> parts;
  size_t ops = opsPerPart;
  for (LLVM::LLVMFuncOp kernel : kernels) {
    if (ops >= opsPerPart) {
      ops = 0;
      parts.emplace_back(ModuleOp::create(module.getLoc()));
      for (LLVM::LLVMFuncOp import : imports)
        parts.back()->push_back(import.clone());
    }
    kernel.walk([&](Operation *) { ++ops; });
    auto moved = cast<LLVM::LLVMFuncOp>(kernel->cloneWithoutRegions());
    moved.getBody().takeBody(kernel.getBody());
    parts.back()->push_back(moved);
  }
  return parts;
}

} // namespace

FailureOr<std::vector<std::string>> compileModule(ModuleOp module, const CpuDescription &cpu,
                                                  CodeFormat format) {
  SmallVector<OwningOpRef<ModuleOp>> kernels = splitOffKernels(module);
  std::vector<std::string> outputs(kernels.size() + 1);
  std::vector<std::shared_future<std::optional<std::string>>> errors;
  // The pool ends with this call, so no thread is left behind for a fork to lose.
  llvm::DefaultThreadPool pool;
  for (size_t index = 0; index < outputs.size(); ++index) {
    auto part = std::make_unique<Part>();
    part->module =
        translateModuleToLLVMIR(index < kernels.size() ? *kernels[index] : module, part->context);
    if (!part->module)
      return failure();
    errors.push_back(pool.async([&, index, part = part.release()] {
      return compileAndFree(part, cpu, format, outputs[index]);
    }));
  }
  for (const auto &error : errors)
    if (error.get())
      return emitError(module.getLoc()) << "LLVM could not compile the model: " << *error.get();
  return outputs;
}

llvm::Expected<std::string> assemble(StringRef text, const CpuDescription &cpu) {
  Part part;
  part.module = std::make_unique<llvm::Module>("assembly", part.context);
  part.module->setModuleInlineAsm(text);
  return part.compile(cpu, CodeFormat::Object);
}

} // namespace faltung::cpu
