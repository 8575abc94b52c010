#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faltung {

/// A text file's content as UTF-8 without a byte-order mark, in `storage` if it has to be converted
/// from UTF-16. Nothing if it is not text.
std::optional<std::string_view> decodeText(std::string_view bytes, std::string &storage);

} // namespace faltung
