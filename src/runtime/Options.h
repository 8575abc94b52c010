#pragma once

#include "runtime/Error.h"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace faltung::runtime {

/// A mistake in the options that were given, and not in a model or a file.
class UsageError : public Error {
public:
  using Error::Error;
};

/// All that is known of one option. It is declared once, beside the code that reads it, and the
/// command, the C API, `faltung-opt` and Python take it from there.
struct Option {
  /// Such as "memory-limit".
  std::string_view name;
  std::string_view help;
  /// Stands for the value in the help. An option with neither this nor choices is a flag.
  std::string_view placeholder;

  /// The values that it may have. The first is the default.
  std::vector<std::string> (*choices)() = nullptr;
  /// Whether it takes several choices, with commas or by being given again.
  bool isList = false;

  /// For a number: reads it, and words what that takes, such as "a size". The default is 0.
  std::optional<int64_t> (*parseNumber)(std::string_view) = nullptr;
  std::string_view expected;

  /// Whether the cache key needs it.
  bool changesCode = true;
  /// What a choice means on this machine, if its name does not say it all.
  std::string (*identify)(const std::string &choice) = nullptr;

  bool isFlag() const { return placeholder.empty() && !choices; }
};

/// A valid value for each of some options.
class Options {
public:
  /// How the user writes an option's name: "--memory-limit" or "memory_limit".
  enum class Spelling : uint8_t { Flag, Keyword };

  Options(std::vector<const Option *> known, Spelling spelling)
      : knownOptions(std::move(known)), spelling(spelling) {}

  const std::vector<const Option *> &known() const { return knownOptions; }
  /// Takes hyphens and underscores alike. Throws a UsageError that lists the known names.
  const Option &find(std::string_view name) const;
  std::string spell(const Option &option) const;

  /// Throws a UsageError unless `text` is a value of the option. A flag's is "true" or "false".
  void set(const Option &option, std::string_view text);
  void reset(const Option &option) { values.erase(option.name); }

  bool isGiven(const Option &option) const { return values.contains(option.name); }
  /// These give the default of an option that is not given.
  std::string text(const Option &option) const { return list(option).front(); }
  std::vector<std::string> list(const Option &option) const;
  int64_t number(const Option &option) const;
  bool flag(const Option &option) const { return text(option) == "true"; }

  /// Equal for two values if they give the same code on this machine, however they were spelled.
  std::string cacheKey() const;

private:
  std::string normalize(const Option &option, std::string_view text) const;

  std::vector<const Option *> knownOptions;
  Spelling spelling;
  std::map<std::string_view, std::vector<std::string>> values;
};

/// Reads a size such as "512M", "1.5GiB" or "4096". Units are powers of 1024.
std::optional<int64_t> parseByteSize(std::string_view text);

} // namespace faltung::runtime
