#pragma once

#include "mlir/IR/Location.h"

#include <string>

namespace faltung {

/// Where an op came from, in the user's terms. Either part may be empty.
struct UserLocation {
  /// Such as "vae.py:33:12".
  std::string place;
  /// The path of the module or named scope, such as "decoder.conv_in".
  std::string scope;
};

/// Understands JAX's call stacks and name stacks, and torch-xla's names, such as
/// `Conv3d[conv3d]/forward(model.py:33)/aten__convolution_overrideable`.
UserLocation findUserLocation(mlir::Location location);

/// Such as "vae.py:33:12 in decoder.conv_in".
std::string describeLocation(mlir::Location location);
/// The parts of such a text.
UserLocation parseLocation(llvm::StringRef text);

} // namespace faltung
