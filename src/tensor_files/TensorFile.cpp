#include "tensor_files/TensorFile.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "support/DecodeText.h"
#include "support/FileKind.h"
#include "tensor_files/Npy.h"
#include "tensor_files/Npz.h"
#include "tensor_files/Safetensors.h"

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

/// What a file that is none of ours seems to be, and what to do about it.
std::string explainForeignFile(FileKind kind, std::string_view bytes) {
  constexpr const char *model = "this is a model, not a tensor; give it as MODEL";
  switch (kind) {
  case FileKind::Empty:
    return "the file is empty";
  case FileKind::Artifact:
  case FileKind::MlirBytecode:
    return model;
  case FileKind::Gguf:
    return "this is a GGUF file; use the model's safetensors instead";
  case FileKind::GitLfsPointer:
    return "this is a Git LFS pointer, not the data; fetch that with `git lfs pull`";
  case FileKind::Gzip:
    return "this is compressed with gzip; unpack it, and save a NIfTI volume with numpy.save";
  case FileKind::Hdf5:
    return "this is an HDF5 file; save the arrays with numpy.savez";
  case FileKind::Image:
    return "this is an image; decode it and save the array with numpy.save";
  case FileKind::Onnx:
    return "this is an ONNX model, not a tensor; save its initialisers with numpy.savez";
  case FileKind::Pickle:
    return "this is a pickle, such as an old PyTorch checkpoint, and pickles are never loaded; "
           "save the tensors with safetensors.torch.save_file or numpy.savez";
  case FileKind::WebPage:
    return "this is a web page, perhaps from a failed download";
  case FileKind::Zstd:
    return "this is compressed with zstd; unpack it first";
  default:
    if (bytes.substr(0, 4096).find("func.func") != std::string_view::npos)
      return model;
    return std::string(
               "this is not a .npy, .npz or .safetensors file, nor an index of shards in ") +
           textEncodings;
  }
}

} // namespace

std::string Entry::describe() const {
  return name.empty() ? file->name() : "'" + printable(name) + "' in " + file->name();
}

std::vector<Entry> readTensorFile(const std::string &path) {
  return readTensorFile(InputFile::open(path));
}

std::vector<Entry> readTensorFile(const std::shared_ptr<const InputFile> &file) {
  switch (FileKind kind = fileKindOf(file->bytes())) {
  case FileKind::Npy:
    return {readNpy(file)};
  case FileKind::Zip:
    return readNpz(file);
  case FileKind::Safetensors:
    return readSafetensors(file);
  case FileKind::Json:
    return readSafetensorsIndex(*file);
  default:
    throw Error(file->name() + ": " + explainForeignFile(kind, file->bytes()));
  }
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
