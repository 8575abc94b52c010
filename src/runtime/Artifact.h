// The one-file form of a compiled model. docs/artifacts.md describes the format.
#pragma once

#include "runtime/InputFile.h"
#include "runtime/Program.h"
#include "runtime/Tensor.h"

#include <functional>

namespace faltung::runtime {

/// The newest.
inline constexpr uint32_t artifactFormatVersion = 2;

/// What a program was compiled from. With the signature, it lets a later compiler do so again.
struct Source {
  /// Keeps `bytes` alive.
  std::shared_ptr<const InputFile> file;
  /// StableHLO in any form that the compiler reads.
  std::string_view bytes;
  /// "fast" or "strict".
  std::string math;
  std::string compilerVersion;
};

struct Artifact {
  Program program;
  /// A place for each argument, or empty.
  ArgumentValues weights;
  Source source;
};

/// Whether `bytes` start as an artifact does.
bool isArtifact(std::string_view bytes);

/// Checks every checksum, and throws if the file is damaged or too new. Weights and source stay in
/// the file.
Artifact readArtifact(const std::shared_ptr<const InputFile> &file);

/// The same for a private copy of a file, so that the artifact stays as it is whatever becomes of
/// that.
Artifact loadArtifact(const std::string &path);

/// Hands the artifact's bytes to `write`, piece by piece.
void writeArtifact(const Artifact &artifact, const std::function<void(std::string_view)> &write);

} // namespace faltung::runtime
