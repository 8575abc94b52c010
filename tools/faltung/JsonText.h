#pragma once

#include "runtime/Program.h"
#include "support/Json.h"

namespace faltung::tool {

/// A count that was summed as a double, written as an integer if one can hold it.
Json countToJson(double count);

Json layerToJson(const runtime::Layer &layer);

/// Indented, with a newline at the end.
std::string formatReport(const Json &report);

} // namespace faltung::tool
