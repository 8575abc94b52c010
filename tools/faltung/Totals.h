// The sums with which a profile ends.
#pragma once

#include "runtime/Program.h"

#include "llvm/ADT/ArrayRef.h"

namespace faltung::tool {

/// What a layer, or a group of them, takes of one call.
struct Total {
  std::string name;
  int64_t layers = 1;
  double seconds = 0;
  double flops = 0;
};

/// Each name once, the slowest first.
std::vector<Total> sumByName(llvm::ArrayRef<Total> layers);

/// The same where names are paths such as "decoder.up.0.conv". They are cut as deep as a short
/// list allows, and deepest where most time goes. The layers of a module that is cut further, but
/// in none of its parts, stay under its name.
std::vector<Total> sumByModule(llvm::ArrayRef<Total> layers);

} // namespace faltung::tool
