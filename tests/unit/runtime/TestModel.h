#pragma once

#include "runtime/ArtifactFile.h"
#include "runtime/Error.h"

namespace faltung::runtime {

inline constexpr int64_t testSize = 256;

Tensor filledWith(float value);

/// The program of TestImage.c, with a stored scale of 3 and a stored bias of 1.
Artifact makeTestArtifact();
/// The same with this bias, and with the input and the result as matrices of so many rows.
Artifact makeTestSize(int64_t rows, float bias);

std::string bytesOf(const Sizes &sizes);
inline std::string bytesOf(const Artifact &artifact) { return bytesOf(Sizes(artifact)); }

/// The message of the Error that `action` throws, or "no error".
std::string errorOf(const std::function<void()> &action);

} // namespace faltung::runtime
