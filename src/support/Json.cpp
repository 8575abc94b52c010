#include "support/Json.h"

#include "runtime/Error.h"
#include "support/DecodeText.h"

#include "llvm/ADT/StringRef.h"

namespace faltung {

Json parseJson(std::string_view text) try {
  return Json::parse(text.begin(), text.end());
} catch (const Json::exception &error) {
  // Leaves out the library's code for the error, and its quotation, which may be any bytes.
  llvm::StringRef reason = llvm::StringRef(error.what()).split("] ").second;
  constexpr size_t longestReason = 200;
  throw runtime::Error("it is not valid JSON: " +
                       reason.split("; last read").first.take_front(longestReason).str());
}

Json parseJsonFile(std::string_view bytes) {
  std::string storage;
  std::optional<std::string_view> text = decodeText(bytes, storage);
  if (!text)
    throw runtime::Error(std::string("it is not text in ") + textEncodings);
  return parseJson(*text);
}

std::string formatJson(const Json &value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

} // namespace faltung
