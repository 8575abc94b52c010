// A model, compiled for one size of its inputs. A file holds one or more (ArtifactFile.h).
#pragma once

#include "runtime/InputFile.h"
#include "runtime/Program.h"
#include "runtime/Tensor.h"

namespace faltung::runtime {

/// What a program was compiled from. With the signature, it lets a later compiler do so again.
struct Source {
  /// Keeps `bytes` alive.
  std::shared_ptr<const InputFile> file;
  /// StableHLO in any form that the compiler reads.
  std::string_view bytes;
  /// "fast" or "strict".
  std::string math;
  std::string compilerVersion;
};

struct Artifact {
  Program program;
  /// A place for each argument.
  ArgumentValues weights;
  Source source;
};

} // namespace faltung::runtime
