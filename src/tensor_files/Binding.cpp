#include "tensor_files/Binding.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "tensor_files/Conversion.h"
#include "tensor_files/NameIndex.h"

#include <algorithm>
#include <set>
#include <unistd.h>

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

/// A copy is safe from writes to the file, but only a mapped input can be larger than the free
/// memory.
constexpr int64_t largestCopiedInputBytes = 256 << 20;

NameIndex indexArguments(const Signature &signature) {
  std::vector<std::string> names;
  names.reserve(signature.arguments.size());
  for (const Argument &argument : signature.arguments)
    names.push_back(argument.name);
  return {names, "arg"};
}

std::string listArguments(const Signature &signature, const std::vector<size_t> &indices) {
  std::vector<std::string> names;
  names.reserve(indices.size());
  for (size_t index : indices) {
    const Argument &argument = signature.arguments[index];
    names.push_back(
        (argument.name.empty() ? "arg" + std::to_string(index) : printable(argument.name, 120)) +
        " " + argument.type.str());
  }
  return names.empty() ? "none" : describeList(names);
}

std::vector<size_t> argumentsWhere(const Signature &signature,
                                   const std::function<bool(size_t)> &holds) {
  std::vector<size_t> indices;
  for (size_t index = 0; index < signature.arguments.size(); ++index)
    if (holds(index))
      indices.push_back(index);
  return indices;
}

std::string noteOnArguments(const Signature &signature) {
  return "\nnote: the model's arguments: " +
         listArguments(signature, argumentsWhere(signature, [](size_t) { return true; }));
}

bool fitsShape(const std::vector<int64_t> &given, const std::vector<int64_t> &wanted) {
  return std::ranges::equal(
      given, wanted, [](int64_t actual, int64_t size) { return size < 0 || actual == size; });
}

/// Where the file's path starts in FILE or NAME=FILE.
size_t findPath(const std::string &given) {
  size_t equals = given.find('=');
  return equals == std::string::npos || access(given.c_str(), F_OK) == 0 ? 0 : equals + 1;
}

/// What a name has in common with those of the model's other weights: the tree that it is a path
/// into, and for a checkpoint's key such as "conv.weight", which has no root, its last word.
std::vector<std::string> familiesOf(const std::string &name) {
  std::string root = rootOf(name);
  if (root.empty())
    return {};
  // Each of a function's `*args` is a tree of its own.
  if (root == "args")
    return {name.substr(0, name.find_first_of("[./", root.size() + 1))};
  std::string word = name.substr(name.find_last_of("./") + 1);
  if (name.find('[') != std::string::npos ||
      word.find_first_not_of("0123456789") == std::string::npos)
    return {root};
  return {root, "." + word};
}

} // namespace

std::vector<std::string> GivenFiles::paths() const {
  std::vector<std::string> result = weights;
  for (const std::string &given : inputs)
    result.push_back(given.substr(findPath(given)));
  return result;
}

/// Gathers every mistake, so that the user sees them in one go.
class Binding::Matcher {
public:
  explicit Matcher(Binding &binding)
      : binding(binding), signature(binding.signature), names(indexArguments(signature)) {}

  void addInput(const std::string &given) {
    size_t start = findPath(given);
    if (start == 0)
      return addFile(given, /*isWeights=*/false);
    size_t argument = findArgument(signature, given.substr(0, start - 1));
    std::vector<Entry> entries = readTensorFile(given.substr(start));
    if (entries.size() > 1)
      std::erase_if(entries, [&](const Entry &entry) {
        return names.find(entry.name) != std::vector{argument};
      });
    if (entries.size() != 1)
      throw Error(given.substr(start) + " must hold just one tensor, or one named for " +
                  describeArgument(signature, argument));
    bind(argument, entries.front());
  }

  void addFile(const std::string &path, bool isWeights) {
    std::vector<Entry> entries = readTensorFile(path);
    std::vector<std::string> unused;
    std::map<std::pair<size_t, std::string>, Entry> numbered;
    for (Entry &entry : entries) {
      std::vector<size_t> matches = names.find(entry.name);
      if (matches.size() == 1) {
        bind(matches.front(), entry);
        if (isWeights)
          binding.boundAsWeights.push_back(matches.front());
      } else if (matches.size() > 1) {
        mistakes.push_back(entry.describe() + " is ambiguous: it could be " +
                           listArguments(signature, matches));
      } else if (!isWeights && (entry.name.empty() || entry.name.starts_with("arr_"))) {
        numbered.emplace(std::pair(entry.name.size(), entry.name), entry);
      } else {
        unused.push_back(entry.name.empty() ? "an array without a name"
                                            : printable(entry.name, 120));
      }
    }
    for (auto &[number, entry] : numbered)
      positional.push_back(std::move(entry));
    if (unused.size() == entries.size() && !(entries.empty() && signature.arguments.empty()))
      throw Error("no tensor in " + path + " is named for an argument\nnote: it has: " +
                  (unused.empty() ? "no tensors" : describeList(unused)) +
                  noteOnArguments(signature));
    if (!unused.empty())
      binding.unusedEntries.push_back("note: no argument is named for these tensors of " + path +
                                      ": " + describeList(unused, 6));
  }

  /// Tensors without a name fill the arguments that are left, in order: the inputs alone if there
  /// are no more tensors than those.
  void finish() {
    std::vector<size_t> open =
        argumentsWhere(signature, [&](size_t index) { return !binding.hasValue(index); });
    std::vector<size_t> inputs = open;
    std::erase_if(inputs, [&](size_t index) { return signature.arguments[index].isWeight(); });
    if (positional.size() <= inputs.size())
      open = inputs;
    for (size_t i = 0; i < positional.size(); ++i) {
      if (i < open.size())
        bind(open[i], positional[i]);
      else
        mistakes.push_back("there is no argument left for " + positional[i].describe());
    }
    if (mistakes.empty())
      return;
    constexpr size_t shown = 10;
    std::string message = mistakes.front();
    for (size_t i = 1; i < std::min(mistakes.size(), shown); ++i)
      message += "\nerror: " + mistakes[i];
    if (mistakes.size() > shown)
      message +=
          "\nnote: " + std::to_string(mistakes.size() - shown) + " more errors are not shown";
    throw Error(message);
  }

private:
  void bind(size_t argument, const Entry &entry) {
    const TensorType &wanted = signature.arguments[argument].type;
    std::string subject = describeArgument(signature, argument);
    if (binding.entries[argument])
      mistakes.push_back(subject + " is given twice: as " + binding.entries[argument]->describe() +
                         " and as " + entry.describe());
    else if (!entry.obstacle.empty())
      mistakes.push_back(entry.describe() + ": " + entry.obstacle);
    else if (!fitsShape(entry.type.shape, wanted.shape) || !isConvertible(entry, wanted.element))
      mistakes.push_back(subject + " is " + wanted.str() + ", but " + entry.describe() + " is " +
                         entry.type.str() + (entry.isRaw ? ", stored as raw bytes" : ""));
    binding.entries[argument] = entry;
  }

  Binding &binding;
  const Signature &signature;
  NameIndex names;
  std::vector<Entry> positional;
  std::vector<std::string> mistakes;
};

Binding::Binding(Signature modelSignature, const GivenFiles &files, ArgumentValues storedWeights,
                 NoteSink noteSink)
    : signature(std::move(modelSignature)), stored(std::move(storedWeights)),
      note(std::move(noteSink)), entries(signature.arguments.size()) {
  stored.resize(entries.size());
  Matcher matcher(*this);
  for (const std::string &path : files.weights)
    matcher.addFile(path, /*isWeights=*/true);
  for (const std::string &given : files.inputs)
    matcher.addInput(given);
  matcher.finish();
  for (const std::string &unused : unusedEntries)
    note(unused);
  refuseMixingWithStored();
}

void Binding::refuseMixingWithStored() const {
  std::vector<size_t> left = argumentsWhere(signature, [&](size_t index) {
    return stored[index] && !entries[index] &&
           signature.arguments[index].argumentType == ArgumentType::Parameter;
  });
  if (!left.empty() && std::ranges::any_of(boundAsWeights, [&](size_t index) {
        return signature.arguments[index].isWeight();
      }))
    throw Error("--weights replaces all of the model's parameters, but has no value for " +
                listArguments(signature, left) +
                "\nnote: to replace some and keep the others, give them with --input");
}

void Binding::require(const std::function<bool(size_t)> &isNeeded) const {
  std::vector<size_t> missing =
      argumentsWhere(signature, [&](size_t index) { return !hasValue(index) && isNeeded(index); });
  if (missing.empty())
    return;
  throw Error((missing.size() == 1 ? "an argument has"
                                   : std::to_string(missing.size()) + " arguments have") +
              " no value: " + listArguments(signature, missing) +
              "\nnote: give values with --input [NAME=]FILE or --weights FILE");
}

void Binding::requireAll() const {
  require([](size_t) { return true; });
}

void Binding::requireWholeWeights() const {
  auto isGivenWeight = [&](size_t index) {
    return entries[index] && signature.arguments[index].isWeight();
  };
  if (boundAsWeights.empty() && argumentsWhere(signature, isGivenWeight).empty())
    return;
  std::set<std::string> families;
  for (size_t index : boundAsWeights)
    for (const std::string &family : familiesOf(signature.arguments[index].name))
      families.insert(family);
  require([&](size_t index) {
    const Argument &argument = signature.arguments[index];
    return argument.isWeight() ||
           std::ranges::any_of(familiesOf(argument.name), [&](const std::string &family) {
             return families.contains(family);
           });
  });
  // Names such as `w1` and `w2` do not tell whether a weight was left out.
  std::vector<size_t> inputs =
      argumentsWhere(signature, [&](size_t index) { return !hasValue(index); });
  if (inputs.size() > 1 && std::ranges::none_of(signature.arguments, &Argument::isWeight))
    note("note: no weight was given for these arguments, so they are inputs: " +
         listArguments(signature, inputs));
}

ArgumentValues Binding::load(const Signature &compiled, bool weights,
                             const std::function<Tensor(const Tensor &)> &keep) const {
  ArgumentValues values(entries.size());
  std::map<std::string, std::vector<std::string>> conversions;
  for (size_t index = 0; index < entries.size(); ++index) {
    const Argument &argument = compiled.arguments[index];
    if (argument.isWeight() != weights)
      continue;
    const Entry *entry = entryOf(index);
    values[index] = entry ? loadAs(*entry, argument.type.element) : stored[index];
    if (entry && !weights && values[index]->type().byteSize() <= largestCopiedInputBytes &&
        !values[index]->ownsData())
      values[index] = values[index]->copy();
    if (entry)
      entry->file->requireUnchanged();
    if (entry && keep)
      values[index] = keep(*values[index]);
    if (entry && entry->type.element != argument.type.element)
      conversions["from " + std::string(nameOf(entry->type.element)) + " to " +
                  std::string(nameOf(argument.type.element))]
          .push_back(entry->describe());
  }
  for (const auto &[change, converted] : conversions)
    note("note: converted " + describeList(converted, 3) + " " + change);
  return values;
}

size_t findArgument(const Signature &signature, const std::string &name) {
  std::vector<size_t> matches = indexArguments(signature).find(name);
  if (matches.size() == 1)
    return matches.front();
  if (matches.empty())
    throw Error("the model has no argument '" + printable(name) + "'" + noteOnArguments(signature));
  throw Error("'" + printable(name) + "' is ambiguous: it could be " +
              listArguments(signature, matches));
}

} // namespace faltung::tensor_files
