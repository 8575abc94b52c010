#include "driver/CompileOptions.h"

#include "driver/DeriveStep.h"
#include "driver/Targets.h"
#include "runtime/LoadOptions.h"

using namespace faltung::runtime;

namespace faltung {

static std::vector<std::string> targetNames() {
  std::vector<std::string> names;
  for (const Target *target : targets())
    names.push_back(target->name.str());
  return names;
}

constexpr Option targetOption = {
    .name = "target", .help = "What to compile for", .choices = targetNames};

// The cache key has the signature, which holds all that these two change.
constexpr Option entryOption = {.name = "entry",
                                .help = "The function to compile (default: main, or the only one)",
                                .placeholder = "NAME",
                                .changesCode = false};
constexpr Option argumentTypesOption = {.name = "argument-types",
                                        .help = "Such as main=input,parameter*162",
                                        .placeholder = "SPEC",
                                        .changesCode = false};

constexpr Option noCacheOption = {
    .name = "no-cache", .help = "Neither read nor write the compile cache", .changesCode = false};

Options defaultOptions(Options::Spelling spelling) {
  std::vector<const Option *> known{&entryOption,   &argumentTypesOption, &mathOption,
                                    &threadsOption, &memoryLimitOption,   &noCacheOption,
                                    &targetOption};
  llvm::append_range(known, streamOptions);
  for (const Target *target : targets())
    llvm::append_range(known, target->options);
  return {std::move(known), spelling};
}

const Target *ownerOf(const Option &option) {
  for (const Target *target : targets())
    if (llvm::is_contained(target->options, &option))
      return target;
  return nullptr;
}

const Target &chooseTarget(const Options &options) {
  std::string name = options.text(targetOption);
  for (const Option *option : options.known())
    if (const Target *owner = ownerOf(*option);
        owner && owner->name != name && options.list(*option) != defaultOptions().list(*option))
      throw UsageError(options.spell(*option) + " is for the target '" + owner->name.str() +
                       "', not '" + name + "'");
  const Target &chosen =
      **llvm::find_if(targets(), [&](const Target *target) { return target->name == name; });
  if (asksForStream(options) && !chosen.makesArtifact)
    throw UsageError("a stream needs Faltung's runtime, so its target cannot be '" + name + "'");
  if (options.isGiven(memoryLimitOption) && !chosen.measure)
    throw UsageError("the target '" + name + "' takes no " + options.spell(memoryLimitOption) +
                     ", since whatever runs its output plans the memory");
  if (chosen.tuning && chosen.machines && options.flag(*chosen.tuning)) {
    std::vector<std::string> others = options.list(*chosen.machines);
    std::string own = defaultOptions().text(*chosen.machines);
    if (std::erase(others, own); !others.empty())
      throw UsageError(options.spell(*chosen.tuning) + " times plans on this machine, so " +
                       options.spell(*chosen.machines) + " must be '" + own + "', not '" +
                       others.front() + "'");
  }
  return chosen;
}

} // namespace faltung
