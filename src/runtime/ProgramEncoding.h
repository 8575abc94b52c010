// The content of an artifact's SIGN, CHCK, STRM and CODE sections. Decoding throws on anything
// inconsistent, and ignores bytes after the last field, where later releases may add more.
#pragma once

#include "runtime/Program.h"

namespace faltung::runtime {

/// Without its checks and its stream, which have sections of their own.
std::string encodeSignature(const Signature &signature);
Signature decodeSignature(std::string_view bytes);

std::string encodeChecks(const std::vector<Check> &checks);
std::vector<Check> decodeChecks(std::string_view bytes);

std::string encodeStream(const StreamLayout &stream);
StreamLayout decodeStream(std::string_view bytes, const Signature &signature);

/// Whether it needs the fields that the format's second version has added.
bool isStreamed(const CodeVariant &variant);
std::string encodeVariant(const CodeVariant &variant);
CodeVariant decodeVariant(std::string_view bytes, const Signature &signature);

} // namespace faltung::runtime
