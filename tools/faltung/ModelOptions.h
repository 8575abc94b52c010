#pragma once

#include "CommandLine.h"
#include "driver/CompileOptions.h"
#include "tensor_files/Binding.h"

namespace faltung::tool {

/// What `--shape` says of one size.
using NamedShapes = std::map<std::string, std::vector<int64_t>>;

/// MODEL, and the options that all subcommands share.
struct ModelOptions {
  std::string model;
  tensor_files::GivenFiles files;
  std::vector<std::string> shapes;
  runtime::Options settings = defaultOptions(runtime::Options::Spelling::Flag);

  /// For a subcommand that uses the default target.
  void declare(Subcommand &command);
  /// Adds the choice of a target, and the options of the others.
  void declareTargets(Subcommand &command);

  /// At least one. A name that is given several times has its next shape in each size, and any
  /// other the same in all. Throws a UsageError if what was given is malformed.
  std::vector<NamedShapes> namedSizes() const;
  /// The same where there must be only one.
  NamedShapes namedShapes() const;

  /// Throws, since MODEL is compiled. `fact` says how, such as ", with fast math".
  [[noreturn]] void refuseForCompiled(const std::string &option, const std::string &fact) const;
};

} // namespace faltung::tool
