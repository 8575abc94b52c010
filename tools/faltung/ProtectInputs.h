#pragma once

#include "ModelOptions.h"

namespace faltung::tool {

/// What an output may do to MODEL.
enum class Replacing : uint8_t { Nothing, CompiledModel };

/// Throws if `output` is, by whatever name, a file that the command was given: MODEL, a file of
/// tensors or one of its shards, or one of `others`.
void protectInputs(const std::string &output, const ModelOptions &options, Replacing replacing,
                   const std::vector<std::string> &others = {});

} // namespace faltung::tool
