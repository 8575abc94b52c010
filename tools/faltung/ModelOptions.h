#pragma once

#include "CommandLine.h"
#include "driver/CompileOptions.h"
#include "tensor_files/Binding.h"

namespace faltung::tool {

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

  /// Throws a UsageError if what was given is malformed.
  std::vector<std::pair<std::string, std::vector<int64_t>>> namedShapes() const;
};

} // namespace faltung::tool
