#pragma once

#include "api/Handles.h"
#include "stablehlo/TensorBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace faltung::api {

/// What a C caller's builder has beside its ops: handles, a current place, and the signature of
/// the function. A mistake is thrown as a runtime::Error.
class Graph {
  mlir::MLIRContext context;
  mlir::OpBuilder builder;

public:
  Graph();

  void setLocation(const char *file, unsigned line, unsigned column, const char *scope);
  /// Throws `message`, as an error at the current location.
  [[noreturn]] void fail(const llvm::Twine &message) const;
  /// Runs `steps`, which may use `b`. If they fail, the graph is as it was.
  void attempt(llvm::function_ref<void()> steps);

  stablehlo::Tensor valueOf(faltung_value handle);
  /// Null for the handle 0, which stands for an operand that is left out.
  stablehlo::Tensor optionalValueOf(faltung_value handle);
  llvm::SmallVector<mlir::Value> valuesOf(const faltung_value *list, size_t count);
  /// A value always has the same handle.
  faltung_value handleOf(mlir::Value value);

  mlir::Type elementType(int32_t code);
  /// Null for FALTUNG_SAME_TYPE.
  mlir::Type optionalElementType(int32_t code);

  mlir::Value addArgument(llvm::StringRef name, mlir::Type type, bool isWeight);
  void markConstant(mlir::Value argument);
  void addCheck(mlir::Value condition, llvm::StringRef message, llvm::StringRef kind);

  /// `names` is null, or has a name or null for each result.
  std::string print(mlir::ValueRange results, const char *const *names);

  stablehlo::TensorBuilder b;

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  std::vector<mlir::DictionaryAttr> argumentAttributes;
  llvm::MapVector<mlir::Value, faltung_value> handles;
  /// The conditions that follow the results, with their attributes.
  std::vector<std::pair<mlir::Value, mlir::DictionaryAttr>> checks;
  /// The upper half of this graph's handles.
  uint32_t identity;
};

} // namespace faltung::api

struct faltung_builder : faltung::api::Graph {};

namespace faltung::api {

/// The body of a C function that adds a value to a graph. It runs as an attempt.
faltung_error *build(faltung_builder *builder, faltung_value *result,
                     llvm::function_ref<mlir::Value(Graph &)> body);

} // namespace faltung::api
