#include "tensor_files/TensorFile.h"

#include "runtime/Artifact.h"
#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "tensor_files/Npy.h"
#include "tensor_files/Npz.h"
#include "tensor_files/Safetensors.h"

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

/// What a file that is none of ours seems to be, and what to do about it.
std::string_view explainForeignFile(std::string_view bytes) {
  std::string_view head = bytes.substr(0, 4096);
  auto contains = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  if (bytes.empty())
    return "the file is empty";
  if (bytes.starts_with("version https://git-lfs"))
    return "this is a Git LFS pointer, not the data; fetch that with `git lfs pull`";
  if (bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5)
    return "this is a pickle, such as an old PyTorch checkpoint, and pickles are never loaded; "
           "save "
           "the tensors with safetensors.torch.save_file or numpy.savez";
  if (bytes.starts_with("\x89HDF"))
    return "this is an HDF5 file; save the arrays with numpy.savez";
  if (bytes.starts_with("GGUF"))
    return "this is a GGUF file; use the model's safetensors instead";
  if (bytes.starts_with("\x1f\x8b"))
    return "this is compressed with gzip; unpack it, and save a NIfTI volume with numpy.save";
  if (bytes.starts_with("\x89PNG") || bytes.starts_with("\xff\xd8\xff"))
    return "this is an image; decode it and save the array with numpy.save";
  if (isArtifact(bytes) || bytes.starts_with("ML\xefR") || contains("func.func"))
    return "this is a model, not a tensor; give it as MODEL";
  if (bytes.size() > 3 && bytes[0] == '\x08' && (bytes[2] == '\x12' || bytes[2] == '\x3a'))
    return "this is an ONNX model, not a tensor; save its initialisers with numpy.savez";
  if (contains("<html") || contains("<!DOCTYPE") || contains("<!doctype"))
    return "this is a web page, perhaps from a failed download";
  return "this is not a .npy, .npz or .safetensors file";
}

} // namespace

std::string Entry::describe() const {
  return name.empty() ? file->name() : "'" + printable(name) + "' in " + file->name();
}

std::vector<Entry> readTensorFile(const std::string &path) {
  return readTensorFile(InputFile::open(path));
}

std::vector<Entry> readTensorFile(const std::shared_ptr<const InputFile> &file) {
  std::string_view bytes = file->bytes();
  if (isNpy(bytes))
    return {readNpy(file)};
  if (isZip(bytes))
    return readNpz(file);
  if (isSafetensors(bytes))
    return readSafetensors(file);
  if (isSafetensorsIndex(bytes))
    return readSafetensorsIndex(*file);
  throw Error(file->name() + ": " + std::string(explainForeignFile(bytes)));
}

void checkWritable(const std::string &path, std::span<const TensorType> types) {
  if (path.ends_with(".npy") && types.size() != 1)
    throw Error(path + ": a .npy file holds one tensor, but there are " +
                std::to_string(types.size()) + "; write .npz or .safetensors");
  for (const TensorType &type : types)
    if (path.ends_with(".safetensors") && type.element == ElementType::Complex128)
      throw Error(path + ": safetensors cannot hold " + type.str() + "; write .npz");
}

void writeTensorFile(const OutputFile &file, std::span<const NamedTensor> tensors) {
  std::vector<TensorType> types;
  for (const NamedTensor &named : tensors)
    types.push_back(named.tensor.type());
  checkWritable(file.name(), types);
  if (file.name().ends_with(".npy")) {
    file.write(encodeNpyHeader(types.front()));
    file.write(tensors.front().tensor.bytes());
  } else if (file.name().ends_with(".safetensors")) {
    writeSafetensors(file, tensors);
  } else {
    writeNpz(file, tensors);
  }
}

} // namespace faltung::tensor_files
