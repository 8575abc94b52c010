#include "stablehlo/reading/ForeignFiles.h"

#include "support/FileKind.h"

using llvm::StringRef;

namespace faltung::stablehlo {

/// Goes by the name of the first member.
static StringRef recognizeZip(StringRef head) {
  if (head.contains(".npy"))
    return "a NumPy .npz archive of tensors, not a model. Pass it with --input or --weights";
  if (head.contains(".pkl") || head.contains("archive_format") || head.contains("/data/"))
    return "a file saved by PyTorch, not StableHLO. Load it in Python and pass the model to "
           "faltung.compile";
  return "a ZIP archive. Unpack it, and pass the StableHLO file";
}

StringRef recognizeForeignFile(StringRef bytes) {
  switch (fileKindOf(bytes)) {
  case FileKind::Empty:
    return "empty";
  case FileKind::Artifact:
    return "already compiled. `faltung inspect --source` prints its StableHLO";
  case FileKind::Npy:
    return "a NumPy .npy tensor, not a model. Pass tensors with --input";
  case FileKind::Safetensors:
    return "a safetensors file of weights, not a model. Pass it with --weights";
  case FileKind::Zip:
    return recognizeZip(bytes.take_front(512));
  case FileKind::Gguf:
    return "a GGUF file, which holds weights but no program";
  case FileKind::GitLfsPointer:
    return "a Git LFS pointer, not the file that it stands for. Fetch that with `git lfs pull`";
  case FileKind::Gzip:
    return "compressed with gzip. Unpack it first";
  case FileKind::Hdf5:
    return "an HDF5 file, such as Keras saves. Export the model as StableHLO";
  case FileKind::Hlo:
    return "XLA's HLO, not StableHLO. In JAX, save `jit(f).lower(...).as_text()` without compiling";
  case FileKind::Image:
    return "an image, not a model";
  case FileKind::Onnx:
    return "an ONNX model, not StableHLO. The `faltung` command and faltung.compile take it";
  case FileKind::Pickle:
    return "a Python pickle, which is never loaded. If it was saved by PyTorch, load it in Python "
           "and pass the model to faltung.compile";
  case FileKind::TensorFlowLite:
    return "a TensorFlow Lite model. Export the original model as StableHLO";
  case FileKind::WebPage:
    return "a web page, perhaps saved in place of a download";
  case FileKind::Zstd:
    return "compressed with zstd. Unpack it first";
  case FileKind::Json: // MLIR's text may start with a brace too.
  case FileKind::MlirBytecode:
  case FileKind::OtherText:
  case FileKind::OtherBinary:
    break;
  }
  return "";
}

} // namespace faltung::stablehlo
