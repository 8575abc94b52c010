#include "targets/cpu/codegen/Units.h"
#include "driver/Compilation.h"
#include "support/TransformPass.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace faltung::cpu {
namespace {

/// What the user is told when `transform` gets the second of some units, on one of several threads.
template <LogicalResult (*transform)(ModuleOp)>
std::string failureOfSecond() {
  constexpr auto lower = [](OpPassManager &passes) {
    addSteps(passes, Step{"fail", "", [](ModuleOp module) {
                            return module.getName() == "second" ? transform(module) : success();
                          }});
  };
  Compilation compilation;
  std::vector<Unit> units;
  for (const char *name : {"first", "second", "third"}) {
    Location place = FileLineColLoc::get(&compilation.context(), "net.py", units.size() + 1, 1);
    units.push_back({name, 1 << 20, place, [=] { return ModuleOp::create(place, name); }});
  }
  try {
    compilation.run(runtime::ErrorKind::Internal, [&]() -> LogicalResult {
      return compileUnits(units, lower, *findCpu("native"), Store::none());
    });
    return "";
  } catch (const runtime::Error &error) {
    return error.what();
  }
}

LogicalResult refuse(ModuleOp module) { return module.emitError("no"); }
LogicalResult giveUp(ModuleOp) { llvm::report_fatal_error("cannot select"); }
LogicalResult exhaustMemory(ModuleOp) { throw std::bad_alloc(); }

TEST(Units, AnErrorNamesThePlaceOfItsUnit) {
  std::string message = failureOfSecond<refuse>();
  EXPECT_TRUE(message.starts_with("net.py:2:1: error: no\nnote: this is a bug")) << message;
}

TEST(AbandonedUnits, AFatalErrorOnAnotherThreadIsNotTheEnd) {
  std::string message = failureOfSecond<giveUp>();
  EXPECT_TRUE(message.starts_with("net.py:2:1: error: cannot select\n")) << message;
  EXPECT_EQ(failureOfSecond<exhaustMemory>(), "out of memory while compiling");
}

} // namespace
} // namespace faltung::cpu
