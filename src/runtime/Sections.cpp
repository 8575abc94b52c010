#include "runtime/Sections.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"
#include "runtime/MemoryBlock.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace faltung::runtime {
namespace {

constexpr int64_t headerBytes = 24;
constexpr int64_t tableEntryBytes = 40;
constexpr int64_t checksumBytes = 8;
constexpr int64_t sectionAlignment = 64;

/// Visits a section without ever having much of a mapped file in memory.
void forEachPiece(const Section &section, const std::function<void(std::string_view)> &visit) {
  constexpr size_t pieceBytes = size_t{4} << 20;
  for (size_t offset = 0; offset < section.content.size(); offset += pieceBytes) {
    visit(section.content.substr(offset, pieceBytes));
    if (section.file)
      section.file->releasePages();
  }
}

uint64_t checksumOf(const Section &section) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  forEachPiece(section, [&](std::string_view piece) {
    XXH3_64bits_update(&state, piece.data(), piece.size());
  });
  return XXH3_64bits_digest(&state);
}

void verify(const Section &section, uint64_t checksum) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  // A fuzzer would never get past the checksums to the readers behind them.
  checksum = checksumOf(section);
#endif
  if (checksumOf(section) != checksum)
    throw Error(section.tag.empty()
                    ? "the checksum of its header is wrong"
                    : "the checksum of its section " + printable(section.tag) + " is wrong");
}

} // namespace

uint32_t readFormatVersion(std::string_view bytes) {
  Decoder in(bytes);
  in.raw(artifactMagic.size());
  return in.u32();
}

std::vector<Section> readSections(const InputFile &file) {
  std::string_view bytes = file.bytes();
  Decoder in(bytes);
  in.raw(artifactMagic.size() + sizeof(uint32_t));
  uint32_t count = in.u32();
  uint64_t size = in.u64();
  if (size != bytes.size())
    throw Error("it has " + std::to_string(bytes.size()) + " bytes, but was written with " +
                std::to_string(size));
  Decoder table(in.raw(count * tableEntryBytes));
  uint64_t end = headerBytes + count * tableEntryBytes;
  verify({.content = bytes.substr(0, end)}, in.u64());
  end += checksumBytes;

  std::vector<Section> sections;
  for (uint32_t i = 0; i < count; ++i) {
    Section section{.tag = table.raw(4),
                    .required = (table.u32() & 1) != 0,
                    .index = table.u64(),
                    .file = &file};
    uint64_t offset = table.u64();
    if (offset < end || offset % sectionAlignment != 0)
      throw Error("its sections overlap or are misaligned");
    if (in.raw(offset - end).find_first_not_of('\0') != std::string_view::npos)
      throw Error("the padding between its sections is not zero");
    section.content = in.raw(table.u64());
    verify(section, table.u64());
    end = offset + section.content.size();
    sections.push_back(section);
  }
  if (end != size)
    throw Error("there are bytes after its last section");
  return sections;
}

void writeSections(uint32_t formatVersion, std::span<const Section> sections,
                   const std::function<void(std::string_view)> &write) {
  const int64_t start = headerBytes + std::ssize(sections) * tableEntryBytes + checksumBytes;
  Encoder table;
  int64_t end = start;
  for (const Section &section : sections) {
    int64_t offset = roundUp(end, sectionAlignment);
    table.raw(section.tag);
    table.u32(section.required);
    table.u64(section.index);
    table.u64(offset);
    table.u64(section.content.size());
    table.u64(checksumOf(section));
    end = offset + std::ssize(section.content);
  }

  Encoder header;
  header.raw(artifactMagic);
  header.u32(formatVersion);
  header.u32(sections.size());
  header.u64(end);
  header.raw(table.bytes());
  header.u64(checksumOf({.content = header.bytes()}));
  write(header.bytes());

  end = start;
  for (const Section &section : sections) {
    int64_t offset = roundUp(end, sectionAlignment);
    write(std::string(offset - end, '\0'));
    forEachPiece(section, write);
    if (section.file)
      section.file->requireUnchanged();
    end = offset + std::ssize(section.content);
  }
}

} // namespace faltung::runtime
