#include "runtime/Options.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace faltung::runtime {
namespace {

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string replaced(std::string_view text, char from, char to) {
  std::string result(text);
  std::ranges::replace(result, from, to);
  return result;
}

/// Empty if any text will do.
std::vector<std::string> choicesOf(const Option &option) {
  if (option.isFlag())
    return {"false", "true"};
  return option.choices ? option.choices() : std::vector<std::string>();
}

/// Such as "'a', 'b' or 'c'".
std::string describeChoices(const std::vector<std::string> &choices) {
  std::string text;
  for (const std::string &choice : choices)
    text += (text.empty() ? "'" : &choice == &choices.back() ? " or '" : ", '") + choice + "'";
  return text;
}

} // namespace

const Option &Options::find(std::string_view name) const {
  std::vector<std::string> names;
  for (const Option *option : knownOptions) {
    if (option->name == replaced(name, '_', '-'))
      return *option;
    names.push_back(spell(*option));
  }
  throw UsageError("unknown option " + printable(name) + "; there are " +
                   describeList(names, names.size()));
}

std::string Options::spell(const Option &option) const {
  return spelling == Spelling::Flag ? "--" + std::string(option.name)
                                    : replaced(option.name, '-', '_');
}

std::string Options::normalize(const Option &option, std::string_view text) const {
  auto refusal = [&](const std::string &expected) {
    return UsageError(spell(option) + " must be " + expected + ", not '" + printable(text) + "'");
  };
  if (option.parseNumber) {
    std::optional<int64_t> number = option.parseNumber(text);
    if (!number)
      throw refusal(std::string(option.expected));
    return std::to_string(*number);
  }
  std::vector<std::string> choices = choicesOf(option);
  if (!choices.empty() && std::ranges::find(choices, text) == choices.end())
    throw refusal(describeChoices(choices));
  return std::string(text);
}

void Options::set(const Option &option, std::string_view text) {
  if (!option.isList) {
    values.insert_or_assign(option.name, std::vector{normalize(option, text)});
    return;
  }
  for (size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    std::string item = normalize(option, trim(text.substr(start, end - start)));
    if (std::vector<std::string> &items = values[option.name];
        std::ranges::find(items, item) == items.end())
      items.push_back(std::move(item));
  }
}

std::vector<std::string> Options::list(const Option &option) const {
  if (isGiven(option))
    return values.at(option.name);
  std::vector<std::string> choices = choicesOf(option);
  return {choices.empty() ? "" : choices.front()};
}

int64_t Options::number(const Option &option) const {
  return isGiven(option) ? std::stoll(text(option)) : 0;
}

std::string Options::cacheKey() const {
  Encoder key;
  for (const Option *option : knownOptions) {
    if (!option->changesCode)
      continue;
    for (const std::string &item : list(*option)) {
      key.string(option->name);
      key.string(option->identify ? option->identify(item) : item);
    }
  }
  return key.bytes();
}

std::optional<int64_t> parseByteSize(std::string_view text) {
  text = trim(text);
  double value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  std::string unit(trim({end, text.end()}));
  for (char &letter : unit)
    letter = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
  if (size_t power = std::string_view("KMGTP").find(unit[0]); power != std::string_view::npos) {
    value = std::ldexp(value, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit[1] == 'I' ? 2 : 1);
  }
  if (error != std::errc() || !(unit.empty() || unit == "B") || !(value >= 0 && value < 0x1p63))
    return std::nullopt;
  return static_cast<int64_t>(value);
}

} // namespace faltung::runtime
