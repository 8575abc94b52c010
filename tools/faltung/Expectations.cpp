#include "Expectations.h"

#include "runtime/Error.h"
#include "tensor_files/Comparison.h"
#include "tensor_files/Conversion.h"
#include "tensor_files/NameIndex.h"

#include "llvm/Support/FormatVariadic.h"

using namespace faltung::runtime;
using namespace faltung::tensor_files;

namespace faltung::tool {

static void requireFit(const Entry &entry, size_t result, const TensorType &type) {
  if (entry.type.shape != type.shape || !isConvertible(entry, type.element))
    throw Error("result" + std::to_string(result) + " is " + type.str() + ", but " +
                entry.describe() + " is " + entry.type.str());
}

Expectations::Expectations(const std::string &path, const Signature &signature,
                           SpareMemory &memory) {
  std::vector<std::string> names;
  names.reserve(signature.results.size());
  for (const Result &result : signature.results)
    names.push_back(result.name);
  NameIndex byName(names, "result"), byNumPyName(names, "arr_");

  std::vector<std::optional<Entry>> found(names.size());
  for (Entry &entry : readTensorFile(path)) {
    std::vector<size_t> matches = byName.find(entry.name);
    if (matches.empty())
      matches = byNumPyName.find(entry.name.empty() ? "arr_0" : entry.name);
    if (matches.size() != 1 || found[matches.front()])
      throw Error(entry.describe() +
                  " does not name one more result; name them as `faltung inspect` does, or "
                  "result0, result1 and so on");
    found[matches.front()] = std::move(entry);
  }
  for (size_t i = 0; i < found.size(); ++i) {
    const TensorType &type = signature.results[i].type;
    if (!found[i])
      throw Error(path + " has no tensor for result" + std::to_string(i) + ", " + type.str());
    if (!found[i]->obstacle.empty())
      throw Error(found[i]->describe() + ": " + found[i]->obstacle);
    if (!signature.stream)
      requireFit(*found[i], i, type);
    entries.push_back(*found[i]);
    tensors.push_back(memory.keep(found[i]->load()));
  }
}

bool Expectations::check(std::span<const Tensor> results, double tolerance,
                         std::string &report) const {
  bool allMatch = true;
  for (size_t i = 0; i < results.size(); ++i) {
    requireFit(entries[i], i, results[i].type());
    double error = relativeError(results[i], tensors[i]);
    entries[i].file->requireUnchanged();
    double limit = tolerance < 0 ? defaultTolerance(results[i].type().element) : tolerance;
    allMatch &= error <= limit;
    report += llvm::formatv("result{0} {1} {2}: error {3:e1}, tolerance {4:e1}\n", i,
                            error <= limit ? "matches" : "differs from", entries[i].describe(),
                            error, limit);
  }
  return allMatch;
}

} // namespace faltung::tool
