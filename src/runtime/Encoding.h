// The two primitives of the artifact format: little-endian integers and strings with a length.
#pragma once

#include "runtime/Error.h"

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

namespace faltung::runtime {

static_assert(std::endian::native == std::endian::little);

class Encoder {
public:
  void raw(std::string_view bytes) { buffer += bytes; }
  void u32(uint32_t value) { raw({reinterpret_cast<const char *>(&value), sizeof value}); }
  void u64(uint64_t value) { raw({reinterpret_cast<const char *>(&value), sizeof value}); }
  void string(std::string_view text) {
    u64(text.size());
    raw(text);
  }

  const std::string &bytes() const { return buffer; }

private:
  std::string buffer;
};

/// Throws rather than read past the end.
class Decoder {
public:
  explicit Decoder(std::string_view bytes) : rest(bytes) {}

  std::string_view raw(uint64_t size) {
    if (size > rest.size())
      throw Error("a record is cut short");
    std::string_view bytes = rest.substr(0, size);
    rest.remove_prefix(size);
    return bytes;
  }
  uint32_t u32() { return integer<uint32_t>(); }
  uint64_t u64() { return integer<uint64_t>(); }
  std::string_view string() { return raw(u64()); }
  bool isAtEnd() const { return rest.empty(); }

private:
  template <typename T>
  T integer() {
    T value;
    raw(sizeof value).copy(reinterpret_cast<char *>(&value), sizeof value);
    return value;
  }

  std::string_view rest;
};

} // namespace faltung::runtime
