#include "support/FileKind.h"

#include "runtime/Sections.h"
#include "support/DecodeText.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

using llvm::StringRef;
using namespace std::string_view_literals;

namespace faltung {
namespace {

struct Magic {
  FileKind kind;
  std::string_view bytes;
  size_t offset = 0;
};

constexpr Magic binaryMagics[] = {
    // First, because it starts with the length of its header, which can look like anything.
    {FileKind::Safetensors, "\0\0\0{"sv, 5},
    {FileKind::Artifact, runtime::artifactMagic},
    {FileKind::MlirBytecode, "ML\xefR"},
    {FileKind::Npy, npyMagic},
    {FileKind::Zip, "PK\3\4"},
    {FileKind::Zip, "PK\5\6"},
    {FileKind::Zip, "PK\6\6"},
    {FileKind::Gguf, "GGUF"},
    {FileKind::Gzip, "\x1f\x8b"},
    {FileKind::Hdf5, "\x89HDF"},
    {FileKind::Image, "\x89PNG"},
    {FileKind::Image, "\xff\xd8\xff"},
    {FileKind::Pickle, "\x80\2"},
    {FileKind::Pickle, "\x80\3"},
    {FileKind::Pickle, "\x80\4"},
    {FileKind::Pickle, "\x80\5"},
    {FileKind::TensorFlowLite, "TFL3", 4},
    {FileKind::Zstd, "\x28\xb5\x2f\xfd"},
};

/// In any encoding and either case, and after any white space.
constexpr Magic textMagics[] = {
    {FileKind::Json, "{"},         {FileKind::GitLfsPointer, "version https://git-lfs"},
    {FileKind::Hlo, "HloModule "}, {FileKind::WebPage, "<!doctype"},
    {FileKind::WebPage, "<html"},  {FileKind::WebPage, "<?xml"},
};

FileKind kindOfText(StringRef text) {
  text = text.ltrim();
  for (const Magic &magic : textMagics)
    if (text.starts_with_insensitive(magic.bytes))
      return magic.kind;
  return text.empty() ? FileKind::Empty : FileKind::OtherText;
}

} // namespace

static const Magic *findBinaryMagic(StringRef bytes) {
  for (const Magic &magic : binaryMagics)
    if (bytes.substr(magic.offset).starts_with(magic.bytes))
      return &magic;
  return nullptr;
}

/// A protocol buffer that starts with a small version, and then a text, the graph or an opset.
bool isOnnx(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < 32 &&
         StringRef("\x12\x1a\x22\x28\x32\x3a\x42").contains(bytes[2]) && !findBinaryMagic(bytes);
}

FileKind fileKindOf(std::string_view bytes) {
  if (const Magic *magic = findBinaryMagic(bytes))
    return magic->kind;
  if (isOnnx(bytes))
    return FileKind::Onnx;
  std::string storage;
  std::optional<std::string_view> text = decodeText(bytes, storage);
  return text ? kindOfText(*text) : FileKind::OtherBinary;
}

} // namespace faltung
