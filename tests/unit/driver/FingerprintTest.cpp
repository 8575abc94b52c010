#include "support/Fingerprint.h"
#include "driver/Registration.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

namespace faltung {
namespace {

constexpr llvm::StringLiteral original = R"(
  func.func @first(%a: f32, %b: f32, %i: i32) -> f32 {
    %zero = arith.constant 0.0 : f32
    %next = llvm.add %i, %i : i32 loc("a.py":1:1)
    %sum = arith.addf %a, %zero {note = 1 : i64} : f32
    return %sum : f32
  })";

/// In a context of its own.
std::string fingerprintWith(llvm::StringRef from, llvm::StringRef to) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  std::string text = original.str();
  text.replace(text.find(from), from.size(), to);
  auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  return Fingerprints().ofBody(&module->getBody()->front());
}

TEST(Fingerprints, CoverAllButNamesAndLocations) {
  std::string same = fingerprintWith("@first", "@second");
  EXPECT_EQ(fingerprintWith("a.py", "b.py"), same);
  for (auto [from, to] : {std::pair{"0.0", "-0.0"},
                          {"addf %a", "addf %b"},
                          {"%a, %zero", "%zero, %a"},
                          {"arith.addf", "arith.subf"},
                          {"%b: f32", "%b: f64"},
                          {"1 : i64", "1 : i32"},
                          {"note", "other"},
                          {"%zero {", "%zero fastmath<nnan> {"},
                          {"%i, %i", "%i, %i overflow<nsw>"}})
    EXPECT_NE(fingerprintWith(from, to), same) << to;
}

} // namespace
} // namespace faltung
