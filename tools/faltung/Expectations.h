#pragma once

#include "SpareMemory.h"
#include "tensor_files/TensorFile.h"

namespace faltung::tool {

/// What `--expect` says that the results should be.
class Expectations {
public:
  /// Throws unless the file has a tensor of the right shape for each result. The shapes of a
  /// stream's are only known to `check`.
  Expectations(const std::string &path, const runtime::Signature &signature, SpareMemory &memory);

  /// Adds a line for each result to `report`, and says whether all are within `tolerance`. A
  /// negative one stands for the default of each result's type.
  bool check(std::span<const runtime::Tensor> results, double tolerance, std::string &report) const;

private:
  std::vector<tensor_files::Entry> entries;
  std::vector<runtime::Tensor> tensors;
};

} // namespace faltung::tool
