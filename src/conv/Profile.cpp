#include "conv/Profile.h"

#include "support/DecodeText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace faltung::conv {
namespace {

constexpr std::pair<StringLiteral, StringLiteral> builtInProfiles[] = {
#include "conv/BuiltInProfiles.inc"
};

constexpr std::pair<StringLiteral, MatrixProduct> matrixProductNames[] = {
    {"never", MatrixProduct::Never},
    {"allowed", MatrixProduct::Allowed},
    {"preferred", MatrixProduct::Preferred}};

/// Layouts number the spatial axes with one digit.
constexpr int64_t maxRank = 10;

/// Reads a profile, keeping the first mistake that it meets.
class ProfileReader {
public:
  Expected<Profile> read(const json::Value &root) {
    Profile profile;
    const json::Object &fields =
        object(root, "the profile", {"description", "convolutions", "pooling", "matrix_product"});
    if (!fields.get("convolutions"))
      complain("the profile", "`convolutions` is missing; write [] if the back end has none");
    for (auto [i, form] : enumerate(list(fields, "convolutions", "convolutions")))
      profile.convolutions.push_back(readForm(form, formatv("convolutions[{0}]", i)));
    if (const json::Value *pooling = fields.get("pooling")) {
      profile.pooling = parseActivationLayout(pooling->getAsString().value_or(""));
      if (!profile.pooling || profile.pooling->spatial.empty())
        expected("pooling", "a layout such as \"NHWC\"", *pooling);
    }
    if (const json::Value *use = fields.get("matrix_product"))
      profile.matrixProduct = choice(*use, "matrix_product", ArrayRef(matrixProductNames));
    if (profile.convolutions.empty() && profile.matrixProduct == MatrixProduct::Never)
      complain("the profile", "it has neither convolutions nor a matrix product");
    if (!mistake.empty())
      return createStringError(mistake);
    return profile;
  }

private:
  ConvolutionForm readForm(const json::Value &value, const std::string &place) {
    const json::Object &fields =
        object(value, place, {"rank", "input", "filter", "output", "features"});
    ConvolutionForm form{.rank = fields.getInteger("rank").value_or(-1)};
    if (form.rank < 0 || form.rank > maxRank)
      complain(place, formatv("`rank` must be the number of spatial axes, 0 to {0}", maxRank));

    auto layout = [&](StringRef key, auto parse, StringRef letters) -> decltype(parse("")) {
      const json::Value *text = fields.get(key);
      if (!text)
        return std::nullopt;
      auto parsed = parse(text->getAsString().value_or(""));
      if (!parsed || std::ssize(parsed->spatial) != form.rank)
        expected(place + "." + key,
                 formatv("{0} and {1} spatial axes (the end of DHW, or digits) in any order",
                         letters, form.rank),
                 *text);
      return parsed;
    };
    form.layouts = {layout("input", parseActivationLayout, "N, C"),
                    layout("filter", parseFilterLayout, "I, O"),
                    layout("output", parseActivationLayout, "N, C")};
    for (const json::Value &name : list(fields, "features", place + ".features"))
      form.features |= choice(name, place + ".features", featureNames());
    return form;
  }

  const json::Object &object(const json::Value &value, const Twine &place,
                             ArrayRef<StringRef> keys) {
    static const json::Object none;
    const json::Object *fields = value.getAsObject();
    if (!fields) {
      expected(place, "an object", value);
      return none;
    }
    for (const auto &field : *fields)
      if (!is_contained(keys, StringRef(field.first)))
        complain(place,
                 "unknown key `" + field.first.str() + "`; the keys are " + join(keys, ", "));
    return *fields;
  }

  const json::Array &list(const json::Object &fields, StringRef key, const Twine &place) {
    static const json::Array none;
    const json::Value *value = fields.get(key);
    if (value && !value->getAsArray())
      expected(place, "a list", *value);
    return value && value->getAsArray() ? *value->getAsArray() : none;
  }

  template <typename T>
  T choice(const json::Value &value, const Twine &place,
           ArrayRef<std::pair<StringLiteral, T>> choices) {
    for (const auto &[name, meaning] : choices)
      if (value.getAsString() == name)
        return meaning;
    expected(place, "one of " + join(make_first_range(choices), ", "), value);
    return {};
  }

  void expected(const Twine &place, const Twine &what, const json::Value &found) {
    complain(place, "expected " + what + ", but found " + formatv("{0}", found));
  }

  void complain(const Twine &place, const Twine &message) {
    if (mistake.empty())
      mistake = ("in " + place + ": " + message).str();
  }

  std::string mistake;
};

} // namespace

Expected<Profile> parseProfile(StringRef text) {
  // The JSON parser recurses, and no real profile comes near this.
  constexpr size_t maxBrackets = 1000;
  if (text.count('[') + text.count('{') > maxBrackets)
    return createStringError("it has far too many lists and objects to be a profile");
  Expected<json::Value> root = json::parse(text);
  if (!root)
    return createStringError("it is not valid JSON: " + toString(root.takeError()));
  return ProfileReader().read(*root);
}

bool isBuiltInProfile(StringRef name) {
  return is_contained(make_first_range(builtInProfiles), name);
}

Expected<Profile> loadProfile(StringRef nameOrPath) {
  auto parse = [](StringRef text, const Twine &name) -> Expected<Profile> {
    Expected<Profile> profile = parseProfile(text);
    if (!profile)
      return createStringError("invalid " + name + ": " + toString(profile.takeError()));
    return profile;
  };
  if (nameOrPath.ltrim().starts_with('{'))
    return parse(nameOrPath, "profile");
  for (auto [name, text] : builtInProfiles)
    if (name == nameOrPath)
      return parseProfile(text);
  auto file = MemoryBuffer::getFile(nameOrPath);
  if (!file)
    return createStringError("profile '" + nameOrPath + "' is neither built in (" +
                             join(make_first_range(builtInProfiles), ", ") +
                             ") nor a file that can be read: " + file.getError().message());
  std::string storage;
  StringRef bytes = (*file)->getBuffer();
  return parse(decodeText(bytes, storage).value_or(bytes), "profile '" + nameOrPath + "'");
}

} // namespace faltung::conv
