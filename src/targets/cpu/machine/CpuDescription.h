#pragma once

#include "targets/cpu/machine/CoreCosts.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace faltung::cpu {

/// Kernels have tasks for so many where that costs little, whatever the machine.
inline constexpr int64_t manyCores = 64;

/// How many vectors may go through a long chain of instructions together, the quickest first. One
/// alone would wait for each of its results, and more would not fit the registers.
inline constexpr std::array<int64_t, 3> chainWidths = {6, 4, 2};

/// What planning and code generation know of a CPU.
struct CpuDescription {
  /// The instruction set, by its name for `--cpu`. The native CPU has the name of the highest
  /// level that it implements.
  std::string name;
  std::string triple;
  /// LLVM's names of the processors whose instructions and whose timings are used.
  std::string llvmCpu;
  std::string llvmTuning;
  /// The extensions that the code may use, by LLVM's names.
  std::vector<std::string> features;

  int64_t vectorBytes = 16;
  int64_t vectorRegisters = 16;
  bool hasFma = false;
  /// Whether a masked load or store is one instruction.
  bool hasMaskedMemoryOps = false;
  /// Whether one instruction multiplies pairs of bf16, in less time than two multiply-adds.
  bool hasQuickPairProducts = false;

  /// Data caches: the first two of one core, the third shared.
  int64_t l1Bytes = 0;
  int64_t l2Bytes = 0;
  int64_t l3Bytes = 0;
  /// What plans should keep busy: the machine's cores, however many threads a run uses.
  int64_t cores = 8;
  /// These follow from `llvmTuning`.
  CoreCosts costs;

  /// "x86_64" or "aarch64".
  std::string architecture() const { return triple.substr(0, triple.find('-')); }

  /// Differs between any two descriptions that can give different code.
  std::string fingerprint() const;
};

/// The names that `findCpu` knows.
llvm::ArrayRef<llvm::StringLiteral> getCpuNames();

std::optional<CpuDescription> findCpu(llvm::StringRef name);

/// The module attribute that holds the name of the CPU.
inline constexpr llvm::StringLiteral targetAttributeName = "cpu.target";
/// The one that replaces its number of cores.
inline constexpr llvm::StringLiteral coresAttributeName = "cpu.cores";

/// Records the CPU to compile for. An unknown name is an error that lists the known ones.
mlir::LogicalResult setTargetCpu(mlir::ModuleOp module, llvm::StringRef name);

/// The CPU of the module that is or holds `op`; the native one if it names none.
mlir::FailureOr<CpuDescription> getTargetCpu(mlir::Operation *op);

} // namespace faltung::cpu
