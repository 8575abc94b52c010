#pragma once

#include "api/Handles.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace faltung::api {

/// A function that grows by one verified op at a time. A mistake is thrown as a runtime::Error and
/// changes nothing.
class Graph {
public:
  Graph();

  void setLocation(const char *file, unsigned line, unsigned column, const char *scope);
  /// Throws `message`, as an error at the current location.
  [[noreturn]] void fail(const llvm::Twine &message);

  mlir::Value valueOf(faltung_value handle);
  llvm::SmallVector<mlir::Value> valuesOf(const faltung_value *handles, size_t count);
  faltung_value handleOf(mlir::Value value);

  mlir::Type elementType(int32_t code);
  mlir::RankedTensorType tensorType(mlir::Type element, faltung_ints shape);
  mlir::NamedAttribute list(llvm::StringRef name, llvm::ArrayRef<int64_t> values);
  mlir::NamedAttribute integer(llvm::StringRef name, int64_t value);

  /// An op that is yet to be added.
  struct Op {
    llvm::StringRef name;
    llvm::SmallVector<mlir::Value> operands;
    llvm::SmallVector<mlir::NamedAttribute> attributes;
    /// For the ops that have no shape rule.
    mlir::RankedTensorType type;
    /// Replaces the inferred element type.
    mlir::Type element;
    /// The op that a body applies to two scalars. With an empty name, the body gives the second.
    std::optional<mlir::StringRef> combiner;
    /// The body of a sort, from two elements of its first operand.
    llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> comparator;
    unsigned resultCount = 1;
  };
  /// Gives the op's last result.
  mlir::Value add(const Op &op);
  mlir::Value addArgument(llvm::StringRef name, mlir::Type type, bool isWeight);
  void markConstant(mlir::Value argument);

  /// The full name of the elementwise op `mnemonic`, which must take `arity` operands.
  llvm::StringRef findElementwise(llvm::StringRef mnemonic, size_t arity);

  void addCheck(mlir::Value condition, llvm::StringRef message, llvm::StringRef kind);

  /// `names` is null, or has a name or null for each result.
  std::string print(mlir::ValueRange results, const char *const *names);

  mlir::MLIRContext context;
  mlir::OpBuilder builder;

private:
  void fillBody(mlir::Region &body, const Op &op);
  [[noreturn]] void throwDiagnostics();

  mlir::Location location;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  std::vector<mlir::DictionaryAttr> argumentAttributes;
  std::vector<mlir::Value> values;
  /// The conditions that follow the results, with their attributes.
  std::vector<std::pair<mlir::Value, mlir::DictionaryAttr>> checks;
  /// The upper half of this graph's handles.
  uint32_t identity;
  std::string diagnostics;
};

} // namespace faltung::api

struct faltung_builder : faltung::api::Graph {};

namespace faltung::api {

/// The body of a C function that adds a value to a graph.
faltung_error *build(faltung_builder *builder, faltung_value *result,
                     llvm::function_ref<mlir::Value(Graph &)> body);

/// The body of a C function that adds an op.
faltung_error *buildOp(faltung_builder *builder, faltung_value *result,
                       llvm::function_ref<Graph::Op(Graph &)> describe);

} // namespace faltung::api
