#include "Commands.h"
#include "Console.h"
#include "Signals.h"
#include "driver/Diagnostics.h"
#include "faltung/runtime.h"

using namespace faltung;
using namespace faltung::tool;

namespace {

enum ExitStatus : uint8_t { Success, InvalidInput, WrongUsage, CompilerBug };

int fail(ExitStatus status, const std::string &message) {
  showStatus("");
  printMessage(message);
  return status;
}

ExitStatus statusOf(const runtime::Error &error) {
  return error.kind() == runtime::ErrorKind::Internal ? CompilerBug : InvalidInput;
}

} // namespace

int main(int argc, char **argv) try {
  installSignalHandlers();
  CommandLine commandLine(
      "Faltung compiles convolution-heavy StableHLO and ONNX models and runs them on the CPU.",
      std::string("faltung ") + faltung_version());
  addRunCommand(commandLine);
  addCompileCommand(commandLine);
  addLegalizeCommand(commandLine);
  addBenchCommand(commandLine);
  addInspectCommand(commandLine);
  commandLine.run(argc, argv);
  showStatus("");
  return Success;
} catch (const runtime::UsageError &error) {
  return fail(WrongUsage, std::string("error: ") + error.what() +
                              "\nnote: `faltung SUBCOMMAND --help` lists the options");
} catch (const DiagnosticError &error) {
  return fail(statusOf(error), error.what());
} catch (const runtime::Error &error) {
  return fail(statusOf(error), std::string("error: ") + error.what());
} catch (const std::bad_alloc &) {
  return fail(InvalidInput, "error: out of memory");
} catch (const std::exception &error) {
  return fail(CompilerBug, describeCompilerBug(std::string("error: ") + error.what()));
}
