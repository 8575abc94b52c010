#include "support/DecodeText.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ConvertUTF.h"

std::optional<std::string_view> faltung::decodeText(std::string_view bytes, std::string &storage) {
  llvm::StringRef text = bytes;
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()})) {
    std::string aligned = text.str();
    if (text.size() % 2 != 0 ||
        !llvm::convertUTF16ToUTF8String(llvm::ArrayRef(aligned.data(), aligned.size()), storage))
      return std::nullopt;
    text = storage;
  }
  text.consume_front("\xef\xbb\xbf");
  if (text.take_front(4096).contains('\0'))
    return std::nullopt;
  return text;
}

bool faltung::isUtf8(std::string_view text) {
  const auto *start = reinterpret_cast<const llvm::UTF8 *>(text.data());
  return llvm::isLegalUTF8String(&start, start + text.size());
}
