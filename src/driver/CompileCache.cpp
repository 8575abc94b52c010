#include "driver/CompileCache.h"

#include "driver/RecentParts.h"
#include "runtime/ProgramEncoding.h"
#include "support/BuildIdentity.h"
#include "support/Fingerprint.h"
#include "support/RunPipeline.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace faltung {
namespace {

/// The kernels of a few dozen models.
constexpr size_t bytesInProcess = size_t{32} << 20;

Store &partsInProcess() {
  // Never destroyed, since another thread may be compiling when the process ends.
  static auto *parts = new RecentParts(bytesInProcess);
  return *parts;
}

std::string nameOfPart(StringRef key) {
  return CompileCache::keyOf({key}) + CacheFolder::partSuffix.str();
}

Compiled decodeProgram(llvm::ArrayRef<runtime::Section> sections) {
  Compiled compiled;
  for (const runtime::Section &section : sections) {
    if (section.tag == "SIGN")
      compiled.signature = runtime::decodeSignature(section.content);
    else if (section.tag == "CHCK")
      compiled.signature.checks = runtime::decodeChecks(section.content);
    else if (section.tag == "STRM")
      compiled.signature.stream = runtime::decodeStream(section.content, compiled.signature);
    else if (section.tag == "CODE")
      compiled.codes.push_back({.bytes = std::string(section.content)});
  }
  return compiled;
}

} // namespace

std::string CompileCache::keyOf(llvm::ArrayRef<StringRef> parts) {
  // Whoever asks for verification must not get code that has had none.
  return llvm::toHex(
      fingerprintOf({identifyBuild(), verifiesEachPass() ? "verified" : "", fingerprintOf(parts)}),
      /*LowerCase=*/true);
}

std::optional<Compiled> CompileCache::findProgram(const std::string &key) {
  std::optional<Compiled> found;
  if (folder)
    folder->read(
        key + CacheFolder::programSuffix.str(),
        [&](llvm::ArrayRef<runtime::Section> sections) { found = decodeProgram(sections); });
  return found;
}

// An entry has the sections of an artifact without its source and weights.
void CompileCache::keepProgram(const std::string &key, const Compiled &compiled) {
  if (!folder)
    return;
  std::string signature = runtime::encodeSignature(compiled.signature),
              checks = runtime::encodeChecks(compiled.signature.checks), stream;
  std::vector<runtime::Section> sections{{.tag = "SIGN", .content = signature},
                                         {.tag = "CHCK", .content = checks}};
  if (compiled.signature.stream) {
    stream = runtime::encodeStream(*compiled.signature.stream);
    sections.push_back({.tag = "STRM", .content = stream});
  }
  for (auto [index, code] : llvm::enumerate(compiled.codes))
    sections.push_back({.tag = "CODE", .index = index, .content = code.bytes});
  folder->write(key + CacheFolder::programSuffix.str(), sections);
}

std::optional<std::string> CompileCache::find(StringRef key) {
  std::string name = nameOfPart(key);
  std::optional<std::string> found = partsInProcess().find(keyInProcess(name));
  if (found || !folder)
    return found;
  folder->read(name, [&](llvm::ArrayRef<runtime::Section> sections) {
    if (sections.size() != 1 || sections.front().tag != "PART")
      throw runtime::Error("it is no part");
    found = sections.front().content;
    partsInProcess().keep(keyInProcess(name), *found);
  });
  return found;
}

void CompileCache::keep(StringRef key, StringRef bytes) {
  std::string name = nameOfPart(key);
  partsInProcess().keep(keyInProcess(name), bytes);
  if (folder)
    folder->write(name, runtime::Section{.tag = "PART", .content = bytes});
}

// Otherwise a folder would never get the parts that the process has made for an earlier one.
std::string CompileCache::keyInProcess(const std::string &name) const {
  return folder ? name + folder->path() : name;
}

} // namespace faltung
