#pragma once

#include "tensor_files/TensorFile.h"

namespace faltung::tensor_files {

inline constexpr size_t maxRank = 64;
inline constexpr size_t maxNpyHeaderBytes = 1 << 16;

struct NpyHeader {
  /// All but its `load`.
  Entry entry;
  bool isFortranOrder = false;
  bool isBigEndian = false;
  /// Where the data starts.
  size_t size = 0;
};

/// `start` is at least the header of an array of `totalBytes`, which are checked against its shape.
NpyHeader parseNpyHeader(std::string_view start, uint64_t totalBytes, Entry entry);

/// Takes the data as stored to row-major, little-endian form with booleans of 0 and 1.
runtime::Tensor normalizeNpyData(const NpyHeader &header, runtime::Tensor stored);

Entry readNpy(const std::shared_ptr<const runtime::InputFile> &file);

std::string encodeNpyHeader(const runtime::TensorType &type);

} // namespace faltung::tensor_files
