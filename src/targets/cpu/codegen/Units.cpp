#include "targets/cpu/codegen/Units.h"

#include "runtime/SystemLimits.h"
#include "support/FatalErrors.h"
#include "support/Invariant.h"
#include "support/RunPipeline.h"
#include "support/SortStably.h"
#include "targets/cpu/codegen/MachineCode.h"

#include "mlir/Parser/Parser.h"

#include <atomic>
#include <future>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// A thread costs a few milliseconds and megabytes, and this many ops take some 50 ms.
constexpr int64_t opsPerThread = 3000;

OwningOpRef<ModuleOp> parse(StringRef text, MLIRContext *context) {
  return parseSourceString<ModuleOp>(text, ParserConfig(context, /*verifyAfterParse=*/false));
}

std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().printGenericOpForm().useLocalScope().assumeVerified());
  if (verifiesEachPass()) {
    OwningOpRef<ModuleOp> again = parse(text, module.getContext());
    invariant(again && OperationEquivalence::isRegionEquivalentTo(
                           &module.getBodyRegion(), &again->getBodyRegion(),
                           OperationEquivalence::IgnoreLocations),
              "the text of a unit says all that is in it");
  }
  return text;
}

struct Task {
  size_t unit;
  std::string text;
  std::string object = {};
  std::string errors = {};
};

/// One thread's context and code generator. It shares nothing with the others, so it takes no
/// locks, and a fatal error cannot leave one held.
class Worker {
public:
  Worker(const DialectRegistry &dialects, const CpuDescription &cpu)
      : context(dialects, MLIRContext::Threading::DISABLED), generator(cpu) {
    context.printOpOnDiagnostic(false);
  }

  void run(Task &task, void (*lower)(OpPassManager &)) {
    ScopedDiagnosticHandler collect(&context, [&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        task.errors += (task.errors.empty() ? "" : "; ") + diagnostic.str();
    });
    // Not owned, since it must not be destroyed if an exception has left it half changed.
    ModuleOp module = parse(task.text, &context).release();
    invariant(module, "the text of a unit can be read: " + task.errors);
    if (succeeded(runPipeline(module, lower)))
      task.object = generator.compile(module).value_or("");
    invariant(!task.object.empty() || !task.errors.empty(), "a step that fails says why");
    module.erase();
  }

private:
  MLIRContext context;
  CodeGenerator generator;
};

/// Takes them in their order, and starts no more once one has failed.
void runTasks(MutableArrayRef<Task> tasks, int64_t threads, const DialectRegistry &dialects,
              void (*lower)(OpPassManager &), const CpuDescription &cpu) {
  std::atomic<size_t> next = 0;
  auto work = [&] {
    size_t index = next++;
    if (index >= tasks.size())
      return;
    std::optional<std::string> fatalError = catchFatalError([&] {
      // After a fatal error or an exception, it is in no state to be freed.
      auto *worker = new Worker(dialects, cpu);
      for (; index < tasks.size(); index = next++) {
        worker->run(tasks[index], lower);
        if (!tasks[index].errors.empty())
          next = tasks.size();
      }
      delete worker;
    });
    if (fatalError) {
      next = tasks.size();
      tasks[std::min(index, tasks.size() - 1)].errors = *fatalError;
    }
  };
  // Each of these waits for its thread when it is destroyed.
  std::vector<std::future<void>> others;
  for (int64_t count = 1; count < threads; ++count)
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void> &other : others)
    other.get();
}

} // namespace

OwningOpRef<ModuleOp> createModuleFor(ModuleOp program) {
  ModuleOp module = ModuleOp::create(program.getLoc());
  if (Attribute cpu = program->getAttr(targetAttributeName))
    module->setAttr(targetAttributeName, cpu);
  return module;
}

FailureOr<std::vector<std::string>> compileUnits(ArrayRef<Unit> units,
                                                 void (*lower)(OpPassManager &),
                                                 const CpuDescription &cpu, Store &store) {
  std::string keyStart = "object for " + cpu.fingerprint() + " of ";
  std::vector<std::string> objects(units.size());
  SmallVector<size_t> unknown;
  for (auto [index, unit] : llvm::enumerate(units)) {
    if (std::optional<std::string> object = store.find(keyStart + unit.fingerprint))
      objects[index] = std::move(*object);
    else
      unknown.push_back(index);
  }
  if (unknown.empty())
    return objects;

  // The largest go first, so that the threads end together.
  sortStably(unknown,
             [&](size_t left, size_t right) { return units[left].ops > units[right].ops; });
  std::vector<Task> tasks;
  int64_t ops = 0;
  for (size_t index : unknown) {
    tasks.push_back({index, print(*units[index].build())});
    ops += units[index].ops;
  }
  auto threads =
      std::min<int64_t>({runtime::usableCpuCount(), std::ssize(tasks), ops / opsPerThread + 1});
  runTasks(tasks, threads, units.front().location.getContext()->getDialectRegistry(), lower, cpu);

  for (Task &task : tasks) {
    const Unit &unit = units[task.unit];
    if (!task.errors.empty())
      return emitError(unit.location) << task.errors;
    store.keep(keyStart + unit.fingerprint, task.object);
    objects[task.unit] = std::move(task.object);
  }
  return objects;
}

} // namespace faltung::cpu
