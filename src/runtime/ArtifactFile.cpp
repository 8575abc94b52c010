#include "runtime/ArtifactFile.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"
#include "runtime/ProgramEncoding.h"
#include "runtime/Sections.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace faltung::runtime {
namespace {

constexpr std::string_view signatureTag = "SIGN", checksTag = "CHCK", streamTag = "STRM",
                           codeTag = "CODE", weightTag = "WGHT", sourceTag = "SRCE",
                           optionsTag = "OPTS", sharedTag = "SHRD";

/// Told apart from damage, since the way out differs.
struct TooNew : Error {
  using Error::Error;
};

/// Reads the sizes in turn, since each may refer to what earlier ones store.
class Reader {
public:
  explicit Reader(std::shared_ptr<const InputFile> file) : file(std::move(file)) {}

  /// Takes the sections of one size off the front of `sections`.
  Artifact readSize(std::span<const Section> &sections);

private:
  void readSection(const Section &section, Artifact &artifact);
  void setWeight(uint64_t position, std::string_view bytes, Artifact &artifact) const;

  std::shared_ptr<const InputFile> file;
  std::vector<std::string_view> weights;
  std::string_view source;
};

Artifact Reader::readSize(std::span<const Section> &sections) {
  if (sections.empty() || sections.front().tag != signatureTag)
    throw Error("it has no signature");
  Artifact artifact{.program = {.signature = decodeSignature(sections.front().content)}};
  artifact.weights.resize(artifact.program.signature.arguments.size());
  for (sections = sections.subspan(1); !sections.empty() && sections.front().tag != signatureTag;
       sections = sections.subspan(1))
    readSection(sections.front(), artifact);
  if (artifact.program.variants.empty())
    throw Error("it has no code");
  artifact.source.file = file;
  artifact.source.bytes = source;
  return artifact;
}

void Reader::readSection(const Section &section, Artifact &artifact) {
  Program &program = artifact.program;
  Decoder in(section.content);
  if (section.tag == codeTag) {
    program.variants.push_back(decodeVariant(section.content, program.signature));
  } else if (section.tag == checksTag) {
    program.signature.checks = decodeChecks(section.content);
  } else if (section.tag == streamTag) {
    program.signature.stream = decodeStream(section.content, program.signature);
  } else if (section.tag == weightTag) {
    setWeight(section.index, weights.emplace_back(section.content), artifact);
  } else if (section.tag == sharedTag) {
    for (uint64_t count = in.u64(); count > 0; --count) {
      uint64_t position = in.u64(), number = in.u64();
      if (number >= weights.size())
        throw Error("a size shares a weight that no earlier one stores");
      setWeight(position, weights[number], artifact);
    }
  } else if (section.tag == sourceTag) {
    source = section.content;
  } else if (section.tag == optionsTag) {
    artifact.source.compilerVersion = in.string();
    artifact.source.math = in.string();
  } else if (section.required) {
    throw TooNew("its section " + printable(section.tag) + " is unknown to this release");
  }
}

void Reader::setWeight(uint64_t position, std::string_view bytes, Artifact &artifact) const {
  const std::vector<Argument> &arguments = artifact.program.signature.arguments;
  if (position >= arguments.size() || !arguments[position].isWeight() ||
      arguments[position].type.byteSize() != std::ssize(bytes))
    throw Error("a weight does not fit the signature");
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the type gives the size.
  artifact.weights[position] = Tensor::inFile(arguments[position].type, file, bytes.data());
}

Sizes decode(const std::shared_ptr<const InputFile> &file) {
  if (uint32_t version = readFormatVersion(file->bytes()); version > artifactFormatVersion)
    throw TooNew("its format has version " + std::to_string(version) +
                 ", and this release reads up to " + std::to_string(artifactFormatVersion));
  std::vector<Section> sections = readSections(*file);
  std::span<const Section> rest = sections;
  Reader reader(file);
  Sizes sizes(reader.readSize(rest));
  while (!rest.empty())
    sizes.add(reader.readSize(rest));
  file->releasePages();
  return sizes;
}

/// Lists the sections of the sizes in turn, without what earlier ones store.
class Writer {
public:
  void addSize(const Size &size);

  std::vector<Section> sections;

private:
  void addRecord(std::string_view tag, bool required, uint64_t index, std::string bytes) {
    sections.push_back({tag, required, index, records.emplace_back(std::move(bytes))});
  }
  void addWeights(const Size &size);

  std::deque<std::string> records;
  /// By a weight's place in the common signature, how many were stored before it.
  std::map<size_t, size_t> weightNumbers;
  std::string_view lastSource;
};

void Writer::addSize(const Size &size) {
  const auto &[signature, variants] = size.artifact->program;
  addRecord(signatureTag, true, 0, encodeSignature(signature));
  // Required, since a runtime that knows no checks would give the code too few buffers.
  if (!signature.checks.empty())
    addRecord(checksTag, true, 0, encodeChecks(signature.checks));
  if (signature.stream)
    addRecord(streamTag, true, 0, encodeStream(*signature.stream));
  for (size_t i = 0; i < variants.size(); ++i)
    addRecord(codeTag, true, i, encodeVariant(variants[i]));
  const Source &source = size.artifact->source;
  Encoder options;
  options.string(source.compilerVersion);
  options.string(source.math);
  addRecord(optionsTag, false, 0, options.bytes());
  if (source.bytes != std::exchange(lastSource, source.bytes))
    sections.push_back({sourceTag, false, 0, source.bytes, source.file.get()});
  addWeights(size);
}

void Writer::addWeights(const Size &size) {
  std::vector<std::pair<size_t, size_t>> shared;
  for (size_t i = 0; i < size.places.size(); ++i) {
    const std::optional<Tensor> &weight = size.artifact->weights[i];
    if (!weight)
      continue;
    if (auto [known, isNew] = weightNumbers.emplace(size.places[i], weightNumbers.size()); isNew)
      sections.push_back({weightTag, true, i, weight->bytes(), weight->file().get()});
    else
      shared.emplace_back(i, known->second);
  }
  if (shared.empty())
    return;
  Encoder out;
  out.u64(shared.size());
  for (auto [position, number] : shared) {
    out.u64(position);
    out.u64(number);
  }
  addRecord(sharedTag, true, 0, out.bytes());
}

/// What earlier releases can run stays in their format.
uint32_t oldestFormatFor(const Sizes &sizes) {
  const auto &[signature, variants] = sizes.first().program;
  auto hasPieces = [](const CodeVariant &variant) { return !variant.pieces.empty(); };
  if (sizes.all().size() > 1 || std::ranges::any_of(variants, hasPieces))
    return 3;
  return signature.stream || std::ranges::any_of(variants, isStreamed) ? 2 : 1;
}

} // namespace

bool isArtifact(std::string_view bytes) { return bytes.starts_with(artifactMagic); }

Sizes readArtifact(const std::shared_ptr<const InputFile> &file) {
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

Sizes loadArtifact(const std::string &path) {
  return readArtifact(InputFile::snapshot(path, artifactMagic));
}

void writeArtifact(const Sizes &sizes, const std::function<void(std::string_view)> &write) {
  Writer writer;
  for (const Size &size : sizes.all())
    writer.addSize(size);
  writeSections(oldestFormatFor(sizes), writer.sections, write);
}

} // namespace faltung::runtime
