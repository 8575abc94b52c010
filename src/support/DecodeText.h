#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faltung {

/// For messages about a file that `decodeText` refuses.
inline constexpr const char *textEncodings = "UTF-8, or UTF-16 with a byte-order mark";

/// A text file's content as UTF-8 without a byte-order mark, in `storage` if it has to be converted
/// from UTF-16. Nothing if it is not text.
std::optional<std::string_view> decodeText(std::string_view bytes, std::string &storage);

bool isUtf8(std::string_view text);

} // namespace faltung
