// The part of CLI11 that the subcommands need. Only one file includes it, as it is slow to compile.
#pragma once

#include "runtime/Options.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
} // namespace CLI

namespace faltung::tool {

/// Declares a subcommand's options. `names` is such as "-o,--output", or "MODEL" for a positional
/// one. `placeholder` stands for the value in the help. The variables must outlive parsing.
class Subcommand {
public:
  explicit Subcommand(CLI::App &app) : app(app) {}

  void required(const std::string &names, const std::string &placeholder, std::string &value,
                const std::string &help);
  void text(const std::string &names, const std::string &placeholder, std::string &value,
            const std::string &help);
  /// May be given many times.
  void list(const std::string &names, const std::string &placeholder,
            std::vector<std::string> &values, const std::string &help);
  void integer(const std::string &names, int &value, int lowest, int highest,
               const std::string &help);
  /// Finite and not negative.
  void number(const std::string &names, const std::string &placeholder, double &value,
              const std::string &help);
  void flag(const std::string &names, bool &value, const std::string &help);
  /// One of the compiler's.
  void option(const runtime::Option &option, runtime::Options &values);
  /// Ends the help.
  void example(const std::string &text);
  /// What the subcommand does once its options are parsed. It fails by throwing.
  void action(std::function<void()> run);

private:
  CLI::App &app;
};

class CommandLine {
public:
  CommandLine(const std::string &description, const std::string &version);
  ~CommandLine();

  Subcommand add(const std::string &name, const std::string &summary);

  /// Runs the chosen action, or prints the help or the version. Throws runtime::UsageError.
  void run(int argc, char **argv);

private:
  std::unique_ptr<CLI::App> app;
};

} // namespace faltung::tool
