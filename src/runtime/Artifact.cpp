#include "runtime/Artifact.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"
#include "runtime/ProgramEncoding.h"
#include "runtime/Sections.h"

#include <algorithm>
#include <deque>

namespace faltung::runtime {
namespace {

constexpr std::string_view signatureTag = "SIGN", checksTag = "CHCK", streamTag = "STRM",
                           codeTag = "CODE", weightTag = "WGHT", sourceTag = "SRCE",
                           optionsTag = "OPTS";

/// Told apart from damage, since the way out differs.
struct TooNew : Error {
  using Error::Error;
};

void readWeight(const Section &section, const std::shared_ptr<const InputFile> &file,
                Artifact &artifact) {
  const std::vector<Argument> &arguments = artifact.program.signature.arguments;
  if (section.index >= arguments.size() || !arguments[section.index].isWeight() ||
      arguments[section.index].type.byteSize() != std::ssize(section.content))
    throw Error("a weight does not fit the signature");
  artifact.weights[section.index] =
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the type gives the size.
      Tensor::inFile(arguments[section.index].type, file, section.content.data());
}

Artifact decode(const std::shared_ptr<const InputFile> &file) {
  if (uint32_t version = readFormatVersion(file->bytes()); version > artifactFormatVersion)
    throw TooNew("its format has version " + std::to_string(version) +
                 ", and this release reads up to " + std::to_string(artifactFormatVersion));
  std::vector<Section> sections = readSections(*file);
  if (sections.empty() || sections.front().tag != signatureTag)
    throw Error("it has no signature");

  Artifact artifact;
  Program &program = artifact.program;
  program.signature = decodeSignature(sections.front().content);
  artifact.weights.resize(program.signature.arguments.size());
  for (const Section &section : std::span(sections).subspan(1)) {
    if (section.tag == codeTag) {
      program.variants.push_back(decodeVariant(section.content, program.signature));
    } else if (section.tag == checksTag) {
      program.signature.checks = decodeChecks(section.content);
    } else if (section.tag == streamTag) {
      program.signature.stream = decodeStream(section.content, program.signature);
    } else if (section.tag == weightTag) {
      readWeight(section, file, artifact);
    } else if (section.tag == sourceTag) {
      artifact.source.file = file;
      artifact.source.bytes = section.content;
    } else if (section.tag == optionsTag) {
      Decoder in(section.content);
      artifact.source.compilerVersion = in.string();
      artifact.source.math = in.string();
    } else if (section.required) {
      throw TooNew("its section " + printable(section.tag) + " is unknown to this release");
    }
  }
  if (program.variants.empty())
    throw Error("it has no code");
  file->releasePages();
  return artifact;
}

} // namespace

bool isArtifact(std::string_view bytes) { return bytes.starts_with(artifactMagic); }

Artifact readArtifact(const std::shared_ptr<const InputFile> &file) {
  if (!isArtifact(file->bytes()))
    throw Error(file->name() + " is not a compiled model; `faltung compile` makes one");
  try {
    return decode(file);
  } catch (const TooNew &error) {
    throw Error(file->name() + " needs a newer release of Faltung: " + error.what());
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Invalid)
      throw;
    throw Error(file->name() + " is damaged: " + error.what() + "\nnote: copy or compile it again");
  }
}

Artifact loadArtifact(const std::string &path) {
  return readArtifact(InputFile::snapshot(path, artifactMagic));
}

void writeArtifact(const Artifact &artifact, const std::function<void(std::string_view)> &write) {
  std::deque<std::string> records;
  std::vector<Section> sections;
  auto addRecord = [&](std::string_view tag, bool required, uint64_t index, std::string bytes) {
    sections.push_back({tag, required, index, records.emplace_back(std::move(bytes))});
  };

  addRecord(signatureTag, true, 0, encodeSignature(artifact.program.signature));
  // Required, since a runtime that knows no checks would give the code too few buffers.
  if (const std::vector<Check> &checks = artifact.program.signature.checks; !checks.empty())
    addRecord(checksTag, true, 0, encodeChecks(checks));
  if (const std::optional<StreamLayout> &stream = artifact.program.signature.stream)
    addRecord(streamTag, true, 0, encodeStream(*stream));
  for (size_t i = 0; i < artifact.program.variants.size(); ++i)
    addRecord(codeTag, true, i, encodeVariant(artifact.program.variants[i]));
  const Source &source = artifact.source;
  Encoder options;
  options.string(source.compilerVersion);
  options.string(source.math);
  addRecord(optionsTag, false, 0, options.bytes());
  if (!source.bytes.empty())
    sections.push_back({sourceTag, false, 0, source.bytes, source.file.get()});
  for (size_t i = 0; i < artifact.weights.size(); ++i)
    if (const std::optional<Tensor> &weight = artifact.weights[i])
      sections.push_back({weightTag, true, i, weight->bytes(), weight->file().get()});
  // What earlier releases can run stays in their format.
  bool streams = artifact.program.signature.stream ||
                 std::ranges::any_of(artifact.program.variants, isStreamed);
  writeSections(streams ? artifactFormatVersion : 1, sections, write);
}

} // namespace faltung::runtime
