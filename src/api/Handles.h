// What the plain types of faltung/compiler.h are to C++.
#pragma once

#include "faltung/compiler.h"
#include "runtime/CApiHandles.h"
#include "runtime/ForkDelay.h"

#include "llvm/ADT/ArrayRef.h"

struct faltung_bytes {
  std::string content;
  std::string warnings;
};

namespace faltung::api {

inline llvm::ArrayRef<int64_t> listOf(faltung_ints list) {
  if (list.size > 0 && !list.data)
    throw runtime::Error("a list of " + std::to_string(list.size) + " integers has no data");
  return {list.data, list.size};
}

/// The body of a C function that uses MLIR. Returns its failure or null.
template <typename Body>
faltung_error *catchErrors(const Body &body) noexcept {
  return runtime::catchErrors([&] {
    runtime::ForkDelay delay;
    body();
  });
}

/// The body of a C function that returns bytes. `body` takes a MessageSink for its warnings.
template <typename Body>
faltung_error *produceBytes(faltung_bytes **output, const Body &body) {
  return catchErrors([&] {
    runtime::requirePointer(static_cast<const void *>(output), "output");
    *output = nullptr;
    auto bytes = std::make_unique<faltung_bytes>();
    bytes->content = body([&](const std::string &warning) { bytes->warnings += warning + "\n"; });
    *output = bytes.release();
  });
}

} // namespace faltung::api
