#include "TestModel.h"

#include "runtime/CpuFeatures.h"

#include <algorithm>

namespace faltung::runtime {

Tensor filledWith(float value) {
  Tensor tensor = Tensor::allocate({ElementType::F32, {testSize}});
  std::fill_n(reinterpret_cast<float *>(tensor.mutableData()), testSize, value);
  return tensor;
}

Artifact makeTestArtifact() {
  TensorType type{ElementType::F32, {testSize}};
  Signature signature{"main",
                      {{"x", type},
                       {"scale", type, ArgumentType::Parameter},
                       {"bias", type, ArgumentType::Constant}},
                      {{"y", type}}};
  CodeVariant variant{
      .cpu = "test",
      .architecture = detectCpu().architecture,
      .importCount = 3,
      .image = std::string(InputFile::open(TEST_IMAGE)->bytes()),
      .memory = {.prepared = type.byteSize(), .arena = type.byteSize(), .scratch = 4},
      .argumentUses = {{}, {.prepare = true, .run = false}, {}},
      .layers = {{.name = "double", .inPrepare = true},
                 {"multiply", "f.py:1", "direct", 256},
                 {.name = "add"}}};
  return {{signature, {variant}},
          {std::nullopt, filledWith(3), filledWith(1)},
          {.bytes = "source", .math = "fast"}};
}

Artifact makeTestSize(int64_t rows, float bias) {
  Artifact artifact = makeTestArtifact();
  Signature &signature = artifact.program.signature;
  signature.arguments[0].type.shape = signature.results[0].type.shape = {rows, testSize / rows};
  artifact.weights[2] = filledWith(bias);
  return artifact;
}

std::string bytesOf(const Sizes &sizes) {
  std::string bytes;
  writeArtifact(sizes, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string errorOf(const std::function<void()> &action) {
  try {
    action();
    return "no error";
  } catch (const Error &error) {
    return error.what();
  }
}

} // namespace faltung::runtime
