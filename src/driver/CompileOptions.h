#pragma once

#include "targets/Target.h"

namespace faltung {

extern const runtime::Option targetOption, entryOption, argumentTypesOption, noCacheOption;

/// Every option of the compiler and of its targets, at its default.
runtime::Options
defaultOptions(runtime::Options::Spelling spelling = runtime::Options::Spelling::Keyword);

/// The target that has `option` as its own, or null.
const Target *ownerOf(const runtime::Option &option);

/// The target that `options` names. Throws a UsageError if they set an option of another.
const Target &chooseTarget(const runtime::Options &options);

} // namespace faltung
