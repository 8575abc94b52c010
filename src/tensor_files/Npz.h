#pragma once

#include "tensor_files/TensorFile.h"

namespace faltung::tensor_files {

/// Only headers are unpacked here, so an entry's size is known before any memory is spent on it.
std::vector<Entry> readNpz(const std::shared_ptr<const runtime::InputFile> &file);

/// Writes an uncompressed archive front to back, so that it can go to a pipe.
void writeNpz(const runtime::OutputFile &file, std::span<const NamedTensor> tensors);

} // namespace faltung::tensor_files
