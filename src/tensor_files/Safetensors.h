#pragma once

#include "tensor_files/TensorFile.h"

namespace faltung::tensor_files {

std::vector<Entry> readSafetensors(const std::shared_ptr<const runtime::InputFile> &file);

/// An index is JSON whose `weight_map` names, for each tensor, a shard in the same folder.
std::vector<Entry> readSafetensorsIndex(const runtime::InputFile &index);
/// The paths of the shards, or none if the file is not a valid index.
std::vector<std::string> listShards(const runtime::InputFile &file);

void writeSafetensors(const runtime::OutputFile &file, std::span<const NamedTensor> tensors);

} // namespace faltung::tensor_files
