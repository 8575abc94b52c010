#pragma once

#include "conv/Features.h"
#include "conv/Layouts.h"

#include "llvm/Support/Error.h"

namespace faltung::conv {

/// The convolutions that one op of a back end accepts.
struct ConvolutionForm {
  int64_t rank = 2; ///< The number of spatial axes.
  Layouts layouts;
  Features features = Features::None;
};

/// When a convolution may become a `dot_general`.
enum class MatrixProduct {
  Never,
  Allowed,  ///< If no form accepts the convolution, and it is the better way.
  Preferred ///< Also for pointwise convolutions that a form accepts.
};

/// What a back end accepts. docs/legalize.md describes the JSON that it is read from.
struct Profile {
  llvm::SmallVector<ConvolutionForm, 2> convolutions;
  /// The layout, and with it the rank, of pooling. If missing, any pooling is accepted.
  std::optional<stablehlo::ActivationLayout> pooling;
  MatrixProduct matrixProduct = MatrixProduct::Allowed;
  /// With at most so many input channels, the taps of the outer axis are stacked and not summed.
  int64_t stackedChannels = 0;
  /// Of every tensor. graph/rank/LegalizeWithinRank.h sees to it.
  std::optional<int64_t> maxRank;
};

/// The built-in profile of this name, or else the one in the file at this path. Text that starts
/// with a brace is read as the JSON itself.
llvm::Expected<Profile> loadProfile(llvm::StringRef nameOrPath);

llvm::SmallVector<llvm::StringRef> builtInProfileNames();

} // namespace faltung::conv
