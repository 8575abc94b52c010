// JSON is nlohmann's throughout. Its parser does not recurse, so no file can exhaust the stack.
#pragma once

#include <nlohmann/json.hpp>

namespace faltung {

using Json = nlohmann::json;

/// Throws a runtime::Error that gives the place of the mistake, and calls the text "it".
Json parseJson(std::string_view text);

/// The same for the contents of a file, in any encoding that `decodeText` knows.
Json parseJsonFile(std::string_view bytes);

/// On one line, unless there is an `indent`. Names from a model may be any bytes, so those that are
/// not UTF-8 are replaced.
std::string formatJson(const Json &value, int indent = -1);

} // namespace faltung
