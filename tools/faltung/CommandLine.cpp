#include "CommandLine.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>

using faltung::runtime::UsageError;

namespace faltung::tool {
namespace {

CLI::Option *addOption(CLI::App &app, const std::string &names, const std::string &placeholder,
                       const std::string &help, std::function<void(const std::string &)> take) {
  auto takeAll = [take = std::move(take)](const CLI::results_t &values) {
    std::ranges::for_each(values, take);
    return true;
  };
  return app.add_option(names, CLI::callback_t(takeAll), help)->type_name(placeholder);
}

template <typename Number>
bool parseNumber(const std::string &text, Number &value) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

[[noreturn]] void refuse(const std::string &names, const std::string &expected,
                         const std::string &given) {
  throw UsageError(names + " must be " + expected + ", not '" + given + "'");
}

} // namespace

void Subcommand::required(const std::string &names, const std::string &placeholder,
                          std::string &value, const std::string &help) {
  addOption(app, names, placeholder, help, [&value](const std::string &given) {
    value = given;
  })->required();
}

void Subcommand::text(const std::string &names, const std::string &placeholder, std::string &value,
                      const std::string &help) {
  addOption(app, names, placeholder, help, [&value](const std::string &given) { value = given; });
}

void Subcommand::list(const std::string &names, const std::string &placeholder,
                      std::vector<std::string> &values, const std::string &help) {
  addOption(app, names, placeholder, help, [&values](const std::string &given) {
    values.push_back(given);
  })->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Subcommand::integer(const std::string &names, int &value, int lowest, int highest,
                         const std::string &help) {
  addOption(app, names, "N", help, [=, &value](const std::string &given) {
    if (!parseNumber(given, value) || value < lowest || value > highest)
      refuse(names,
             "a whole number from " + std::to_string(lowest) + " to " + std::to_string(highest),
             given);
  });
}

void Subcommand::number(const std::string &names, const std::string &placeholder, double &value,
                        const std::string &help) {
  addOption(app, names, placeholder, help, [=, &value](const std::string &given) {
    if (!parseNumber(given, value) || !std::isfinite(value) || value < 0)
      refuse(names, "a number that is not negative", given);
  });
}

void Subcommand::flag(const std::string &names, bool &value, const std::string &help) {
  app.add_flag_callback(names, [&value] { value = true; }, help);
}

void Subcommand::option(const runtime::Option &option, runtime::Options &values) {
  std::string name = values.spell(option), help(option.help), placeholder(option.placeholder);
  auto set = [&option, &values](const std::string &given) { values.set(option, given); };
  if (option.isFlag()) {
    app.add_flag_callback(name, [set] { set("true"); }, help);
    return;
  }
  if (option.choices) {
    std::string all = CLI::detail::join(option.choices(), "|");
    help += (placeholder.empty() ? "" : ": " + all) + " (default: " + values.text(option) + ")";
    placeholder = placeholder.empty() ? all : placeholder;
  }
  CLI::Option *added = addOption(app, name, placeholder, help, set);
  if (option.isList)
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Subcommand::example(const std::string &text) { app.footer("Example:\n  " + text); }

void Subcommand::action(std::function<void()> run) { app.final_callback(std::move(run)); }

CommandLine::CommandLine(const std::string &description, const std::string &version)
    : app(std::make_unique<CLI::App>(description, "faltung")) {
  app->require_subcommand(0, 1);
  app->set_version_flag("--version", version);
  app->get_formatter()->column_width(32);
}

CommandLine::~CommandLine() = default;

Subcommand CommandLine::add(const std::string &name, const std::string &summary) {
  return Subcommand(*app->add_subcommand(name, summary));
}

void CommandLine::run(int argc, char **argv) {
  try {
    app->parse(argc, argv);
  } catch (const CLI::Success &request) {
    app->exit(request);
    return;
  } catch (const CLI::ParseError &error) {
    throw UsageError(error.what());
  }
  if (app->get_subcommands().empty())
    throw UsageError("a subcommand is needed\n\n" + app->help());
}

} // namespace faltung::tool
