#pragma once

#include <cstdint>
#include <string_view>

namespace faltung {

/// The files that Faltung reads, and those that people give it by mistake.
enum class FileKind : uint8_t {
  Artifact,
  MlirBytecode,
  Npy,
  Onnx,
  Safetensors,
  Zip,
  Json,

  Gguf,
  GitLfsPointer,
  Gzip,
  Hdf5,
  Hlo,
  Image,
  Pickle,
  TensorFlowLite,
  WebPage,
  Zstd,

  Empty,       ///< Or nothing but white space.
  OtherText,   ///< StableHLO text has no mark.
  OtherBinary, ///< Nor has an export of JAX.
};

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// Goes by how the file starts, so it may still be damaged.
FileKind fileKindOf(std::string_view bytes);
/// Whether that is `Onnx`, from the first bytes alone.
bool isOnnx(std::string_view bytes);

} // namespace faltung
