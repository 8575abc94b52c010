#include "conv/Profile.h"

#include "runtime/Error.h"
#include "support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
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

[[noreturn]] void complain(const Twine &place, const Twine &message) {
  throw runtime::Error(("in " + place + ": " + message).str());
}

[[noreturn]] void expected(const Twine &place, const Twine &what, const Json &found) {
  std::string text = found.is_array()    ? "a list"
                     : found.is_object() ? "an object"
                                         : formatJson(found);
  complain(place, "expected " + what + ", but found " + text);
}

void requireObject(const Json &value, const Twine &place, ArrayRef<StringRef> keys) {
  if (!value.is_object())
    expected(place, "an object", value);
  for (const auto &[key, field] : value.get_ref<const Json::object_t &>())
    if (!is_contained(keys, key))
      complain(place, "unknown key `" + key + "`; the keys are " + join(keys, ", "));
}

ArrayRef<Json> listOf(const Json &value, const Twine &place) {
  if (!value.is_array())
    expected(place, "a list", value);
  return value.get_ref<const Json::array_t &>();
}

/// Empty if the value is no string.
StringRef textOf(const Json &value) {
  return value.is_string() ? value.get_ref<const std::string &>() : StringRef();
}

template <typename T>
T choiceOf(const Json &value, const Twine &place, ArrayRef<std::pair<StringLiteral, T>> choices) {
  for (const auto &[name, meaning] : choices)
    if (textOf(value) == name)
      return meaning;
  expected(place, "one of " + join(make_first_range(choices), ", "), value);
}

int64_t readRank(const Json &form, const std::string &place) {
  for (int64_t rank = 0; rank <= maxRank; ++rank)
    if (form.contains("rank") && form["rank"] == rank)
      return rank;
  complain(place, formatv("`rank` must be the number of spatial axes, 0 to {0}", maxRank));
}

ConvolutionForm readForm(const Json &fields, const std::string &place) {
  requireObject(fields, place, {"rank", "input", "filter", "output", "features"});
  ConvolutionForm form{.rank = readRank(fields, place)};
  auto layout = [&](const char *key, auto parse, StringRef letters) -> decltype(parse("")) {
    if (!fields.contains(key))
      return std::nullopt;
    auto parsed = parse(textOf(fields[key]));
    if (!parsed || std::ssize(parsed->spatial) != form.rank)
      expected(place + "." + key,
               formatv("{0} and {1} spatial axes (the end of DHW, or digits) in any order", letters,
                       form.rank),
               fields[key]);
    return parsed;
  };
  form.layouts = {layout("input", parseActivationLayout, "N, C"),
                  layout("filter", parseFilterLayout, "I, O"),
                  layout("output", parseActivationLayout, "N, C")};
  if (fields.contains("features"))
    for (const Json &name : listOf(fields["features"], place + ".features"))
      form.features |= choiceOf(name, place + ".features", featureNames());
  return form;
}

int64_t readCount(const Json &fields, const char *key, int64_t least) {
  const Json &value = fields[key];
  if (!value.is_number_integer() || value.get<int64_t>() < least)
    expected(key, formatv("a whole number of at least {0}", least), value);
  return value.get<int64_t>();
}

/// Four axes let any two runs of axes change places, and the profile's own ops must fit.
int64_t leastRankFor(const Profile &profile) {
  int64_t spatialRank = std::max<int64_t>(2, profile.pooling ? profile.pooling->spatial.size() : 0);
  for (const ConvolutionForm &form : profile.convolutions)
    spatialRank = std::max(spatialRank, form.rank);
  return spatialRank + 2;
}

Profile readProfile(const Json &fields) {
  requireObject(
      fields, "the profile",
      {"description", "convolutions", "pooling", "matrix_product", "stacked_channels", "max_rank"});
  if (!fields.contains("convolutions"))
    complain("the profile", "`convolutions` is missing; write [] if the back end has none");
  Profile profile;
  for (auto [i, form] : enumerate(listOf(fields["convolutions"], "convolutions")))
    profile.convolutions.push_back(readForm(form, formatv("convolutions[{0}]", i)));
  if (fields.contains("pooling")) {
    profile.pooling = parseActivationLayout(textOf(fields["pooling"]));
    if (!profile.pooling || profile.pooling->spatial.empty())
      expected("pooling", "a layout such as \"NHWC\"", fields["pooling"]);
  }
  if (fields.contains("matrix_product"))
    profile.matrixProduct =
        choiceOf(fields["matrix_product"], "matrix_product", ArrayRef(matrixProductNames));
  if (fields.contains("stacked_channels"))
    profile.stackedChannels = readCount(fields, "stacked_channels", 0);
  if (fields.contains("max_rank"))
    profile.maxRank = readCount(fields, "max_rank", leastRankFor(profile));
  if (profile.convolutions.empty() && profile.matrixProduct == MatrixProduct::Never)
    complain("the profile", "it has neither convolutions nor a matrix product");
  return profile;
}

Expected<Profile> parseProfile(StringRef bytes, const Twine &name) try {
  return readProfile(parseJsonFile(bytes));
} catch (const runtime::Error &error) {
  return createStringError("invalid " + name + ": " + error.what());
}

} // namespace

SmallVector<StringRef> builtInProfileNames() {
  return to_vector_of<StringRef>(make_first_range(builtInProfiles));
}

Expected<Profile> loadProfile(StringRef nameOrPath) {
  if (nameOrPath.ltrim().starts_with('{'))
    return parseProfile(nameOrPath, "profile");
  std::string name = ("profile '" + nameOrPath + "'").str();
  for (auto [builtIn, text] : builtInProfiles)
    if (builtIn == nameOrPath)
      return parseProfile(text, name);
  auto file = MemoryBuffer::getFile(nameOrPath);
  if (!file)
    return createStringError(name + " is neither built in (" + join(builtInProfileNames(), ", ") +
                             ") nor a file that can be read: " + file.getError().message());
  return parseProfile((*file)->getBuffer(), name);
}

} // namespace faltung::conv
