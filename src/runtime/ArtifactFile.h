// The one-file form of a compiled model. docs/artifacts.md describes the format.
#pragma once

#include "runtime/Sizes.h"

#include <functional>

namespace faltung::runtime {

/// The newest.
inline constexpr uint32_t artifactFormatVersion = 3;

/// Whether `bytes` start as an artifact does.
bool isArtifact(std::string_view bytes);

/// Checks every checksum, and throws if the file is damaged or too new. Weights and source stay in
/// the file.
Sizes readArtifact(const std::shared_ptr<const InputFile> &file);

/// The same for a private copy of a file, so that the artifact stays as it is whatever becomes of
/// that.
Sizes loadArtifact(const std::string &path);

/// Hands the file's bytes to `write`, piece by piece.
void writeArtifact(const Sizes &sizes, const std::function<void(std::string_view)> &write);

} // namespace faltung::runtime
