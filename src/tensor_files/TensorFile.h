// Reads and writes .npy, .npz and .safetensors files. Failures are runtime::Error, and name the
// file.
#pragma once

#include "runtime/OutputFile.h"
#include "runtime/Tensor.h"

#include <functional>
#include <span>

namespace faltung::tensor_files {

/// A tensor in a file, whose data has not been touched yet.
struct Entry {
  /// Empty for a .npy file.
  std::string name;
  std::shared_ptr<const runtime::InputFile> file;
  runtime::TensorType type;
  /// Why it cannot be loaded, or empty. An entry that nothing asks for does no harm.
  std::string obstacle;
  /// Whether the file says only that elements have two bytes, which is how NumPy saves bfloat16.
  bool isRaw = false;
  /// Gives it row-major and little-endian, mapped if the file has it so.
  std::function<runtime::Tensor()> load;

  /// Such as "x.npy" or "'w' in weights.npz".
  std::string describe() const;
};

/// Tells the formats, and an index of sharded safetensors, apart by content.
std::vector<Entry> readTensorFile(const std::string &path);
std::vector<Entry> readTensorFile(const std::shared_ptr<const runtime::InputFile> &file);

struct NamedTensor {
  std::string name;
  runtime::Tensor tensor;
};

/// Throws unless the format that `path` stands for can hold tensors of these types.
void checkWritable(const std::string &path, std::span<const runtime::TensorType> types);

/// Writes the format that the file's name ends with, and .npz for any other name. Does not commit.
void writeTensorFile(const runtime::OutputFile &file, std::span<const NamedTensor> tensors);

} // namespace faltung::tensor_files
