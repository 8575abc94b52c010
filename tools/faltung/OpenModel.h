#pragma once

#include "ModelOptions.h"
#include "driver/Compilation.h"
#include "runtime/Sizes.h"

namespace faltung::tool {

/// Which arguments must be given a value. That is checked before anything is compiled.
enum class Needed : uint8_t {
  Nothing,
  /// If any weight is given, all are.
  WholeWeights,
  Everything,
};

/// MODEL as it is. Wrong usage is reported first.
std::shared_ptr<const runtime::InputFile> openFile(const ModelOptions &options);

/// The file itself, or the source that a compiled model holds for the size that `--shape` names.
std::shared_ptr<const runtime::InputFile>
sourceOf(const std::shared_ptr<const runtime::InputFile> &file, const ModelOptions &options);

/// Reads a model, and applies the options that settle its entry's signature. Of a compiled model it
/// reads that source, with the stored weights.
tensor_files::Binding readAndBind(Compilation &compilation,
                                  const std::shared_ptr<const runtime::InputFile> &file,
                                  const ModelOptions &options, Needed needed);

struct OpenedModel {
  /// Those that `--shape` and the input files leave. A model that is about to run has one.
  std::vector<runtime::Size> sizes;
  /// What all the model's sizes have in common, and the files are bound to.
  runtime::Signature signature;
  tensor_files::Binding binding;

  /// The weights or the inputs, for that signature. `keep` is as for `Binding::load`.
  runtime::ArgumentValues
  load(bool weights,
       const std::function<runtime::Tensor(const runtime::Tensor &)> &keep = {}) const;
};

/// Compiles a model, unless it is compiled already and fits the memory limit. The given weights
/// stay in the binding, so that they can be let go once they are prepared.
OpenedModel openModel(const std::shared_ptr<const runtime::InputFile> &file,
                      const ModelOptions &options, Needed needed,
                      Purpose purpose = Purpose::Running);

/// The same, but a compiled model too is compiled, from its source.
OpenedModel compileAnew(const std::shared_ptr<const runtime::InputFile> &file,
                        const ModelOptions &options, Needed needed,
                        Purpose purpose = Purpose::Running);

} // namespace faltung::tool
