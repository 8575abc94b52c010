#include "ModelOptions.h"

#include "driver/CompileCache.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace faltung::tool {

void ModelOptions::declare(Subcommand &command) {
  command.required("MODEL", "FILE", model, "StableHLO or a compiled model; - reads standard input");
  command.list("-i,--input", "[NAME=]FILE", files.inputs,
               ".npy files bind in order, .npz and .safetensors by name");
  command.list("-w,--weights", "FILE", files.weights,
               "Binds tensors by name, as parameters that are prepared once");
  command.text("--entry", "NAME", entry,
               "The function to compile (default: main, or the only one)");
  command.text("--argument-types", "SPEC", argumentTypes, "Such as main=input,parameter*162");
  command.list("--shape", "NAME=SIZES", shapes,
               "The shape of a dynamic argument, such as x=1x3x16x64x64");
  command.list("--cpu", "NAME[,NAME...]", cpus, "Among " + llvm::join(cpu::getCpuNames(), ", "));
  command.choice("--math", {"fast", "strict"}, math, "strict forbids Winograd");
  command.integer("--threads", threads, 1, runtime::maxThreads,
                  "Default: the CPUs that the process may use");
  command.text("--memory-limit", "SIZE", memoryLimit,
               "Such as 8G (default: what the machine or cgroup has)");
  command.flag("--no-cache", noCache, "Neither read nor write the compile cache");
}

runtime::LoadOptions ModelOptions::loadOptions() const {
  if (memoryLimit.empty())
    return {.threads = threads};
  int64_t bytes = parseByteSize(memoryLimit).value_or(0);
  if (bytes <= 0)
    throw UsageError("--memory-limit takes a size such as 512M or 1.5G, not '" + memoryLimit + "'");
  return {threads, bytes};
}

std::vector<std::string> ModelOptions::cpuNames() const {
  std::vector<std::string> names;
  for (const std::string &list : cpus) {
    for (StringRef name : llvm::split(list, ',')) {
      if (!cpu::findCpu(name.trim()))
        throw UsageError("--cpu takes " + llvm::join(cpu::getCpuNames(), "|") + ", not '" +
                         name.str() + "'");
      if (!llvm::is_contained(names, name.trim()))
        names.push_back(name.trim().str());
    }
  }
  return names.empty() ? std::vector<std::string>{"native"} : names;
}

std::vector<std::pair<std::string, std::vector<int64_t>>> ModelOptions::namedShapes() const {
  std::vector<std::pair<std::string, std::vector<int64_t>>> result;
  for (const std::string &given : shapes) {
    auto [name, sizes] = StringRef(given).rsplit('=');
    std::vector<int64_t> &shape = result.emplace_back(name.str(), std::vector<int64_t>()).second;
    llvm::SmallVector<StringRef> parts;
    sizes.split(parts, sizes.contains(',') ? ',' : 'x');
    for (StringRef size : parts)
      if (size.trim().getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
        throw UsageError("--shape takes a name and sizes, such as x=1x3x16x64x64, not '" + given +
                         "'");
  }
  return result;
}

} // namespace faltung::tool
