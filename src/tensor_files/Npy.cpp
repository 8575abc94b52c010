#include "tensor_files/Npy.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"
#include "support/FileKind.h"
#include "tensor_files/Conversion.h"

#include <algorithm>
#include <array>
#include <charconv>

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

/// By ElementType.
constexpr std::array<std::string_view, 15> typeCodes{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4",
                                                     "u8", "f2", "V2", "f4", "f8", "c8", "c16"};

/// Reads the Python dictionary `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class DictionaryParser {
public:
  DictionaryParser(std::string_view text, NpyHeader &header) : rest(text), header(header) {}

  void parse() {
    expect("{");
    unsigned seen = 0;
    while (!accept("}")) {
      std::string_view key = string();
      expect(":");
      if (key == "descr" && accept("[")) {
        header.entry.obstacle = "it is a structured array; save each field on its own";
        return;
      }
      if (key == "descr") {
        seen |= 1;
        readType(string());
      } else if (key == "fortran_order") {
        seen |= 2;
        header.isFortranOrder = accept("True");
        if (!header.isFortranOrder)
          expect("False");
      } else if (key == "shape") {
        seen |= 4;
        readShape();
      } else {
        throw Error("its header has the unknown key '" + printable(key) + "'");
      }
      accept(",");
    }
    if (seen != 7)
      throw Error("its header lacks one of descr, fortran_order and shape");
  }

private:
  bool accept(std::string_view token) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    bool matches = rest.starts_with(token);
    if (matches)
      rest.remove_prefix(token.size());
    return matches;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      throw Error("its header has '" + printable(rest, 20) + "' where " + std::string(token) +
                  " belongs");
  }

  std::string_view string() {
    std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'")
      expect(quote);
    std::string_view text = rest.substr(0, rest.find(quote));
    rest.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  void readType(std::string_view descriptor) {
    std::string_view code = descriptor;
    header.isBigEndian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0)
      code.remove_prefix(1);
    const auto *found = std::ranges::find(typeCodes, code);
    if (found != typeCodes.end())
      header.entry.type.element = static_cast<ElementType>(found - typeCodes.begin());
    else if (code.starts_with('O'))
      header.entry.obstacle =
          "it holds pickled Python objects, which are never loaded; save a numeric array";
    else
      header.entry.obstacle = "its element type '" + printable(descriptor) + "' is not supported";
    header.entry.isRaw = code == "V2";
  }

  void readShape() {
    std::vector<int64_t> &shape = header.entry.type.shape;
    shape.clear();
    expect("(");
    while (!accept(")")) {
      int64_t extent = 0;
      auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
      if (error != std::errc() || shape.size() == maxRank)
        throw Error("its shape is not a list of at most " + std::to_string(maxRank) + " sizes");
      rest.remove_prefix(end - rest.data());
      shape.push_back(extent);
      accept("L");
      accept(",");
    }
  }

  std::string_view rest;
  NpyHeader &header;
};

void parseInto(NpyHeader &header, std::string_view start, uint64_t totalBytes) {
  constexpr size_t longestPrefix = 12;
  if (!start.starts_with(npyMagic) || start.size() < longestPrefix)
    throw Error("it does not start with a whole header");
  Decoder in(start.substr(npyMagic.size()));
  int version = static_cast<unsigned char>(in.raw(2)[0]);
  if (version < 1 || version > 3)
    throw Error("its format version " + std::to_string(version) + " is unknown");
  size_t prefix = version == 1 ? 10 : longestPrefix;
  size_t length = version == 1 ? in.u32() & 0xffff : in.u32();
  header.size = prefix + length;
  if (header.size > std::min(start.size(), maxNpyHeaderBytes))
    throw Error("its header is cut short, or longer than " + describeBytes(maxNpyHeaderBytes));
  DictionaryParser(start.substr(prefix, length), header).parse();

  const TensorType &type = header.entry.type;
  if (!type.isValid())
    throw Error("its shape is impossible");
  if (header.entry.obstacle.empty() && totalBytes != header.size + type.byteSize())
    throw Error(type.str() + " takes " + std::to_string(type.byteSize()) + " bytes, but it has " +
                std::to_string(static_cast<int64_t>(totalBytes - header.size)));
}

Tensor toRowMajor(const Tensor &stored) {
  const TensorType &type = stored.type();
  Tensor result = Tensor::allocate(type);
  const int64_t size = byteSizeOf(type.element);
  std::vector<int64_t> strides(type.shape.size(), size), index(type.shape.size());
  for (size_t axis = 1; axis < strides.size(); ++axis)
    strides[axis] = strides[axis - 1] * type.shape[axis - 1];
  for (int64_t to = 0, from = 0, end = type.byteSize(); to < end; to += size) {
    std::memcpy(result.mutableData() + to, stored.data() + from, size);
    for (size_t axis = index.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < type.shape[axis])
        break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return result;
}

} // namespace

NpyHeader parseNpyHeader(std::string_view start, uint64_t totalBytes, Entry entry) {
  NpyHeader header{std::move(entry)};
  try {
    parseInto(header, start, totalBytes);
  } catch (const Error &error) {
    throw Error(header.entry.describe() + " is not a valid NumPy array: " + error.what());
  }
  return header;
}

Tensor normalizeNpyData(const NpyHeader &header, Tensor stored) {
  if (header.isFortranOrder)
    stored = toRowMajor(stored);
  if (header.isBigEndian) {
    stored = stored.copy();
    const int64_t word = alignmentOf(stored.type().element);
    for (int64_t offset = 0, end = stored.type().byteSize(); offset < end; offset += word)
      std::reverse(stored.mutableData() + offset, stored.mutableData() + offset + word);
  }
  return normalizeBooleans(std::move(stored));
}

Entry readNpy(const std::shared_ptr<const InputFile> &file) {
  NpyHeader header = parseNpyHeader(file->bytes(), file->bytes().size(), {.file = file});
  Entry entry = header.entry;
  entry.load = [file, header] {
    return normalizeNpyData(
        header, Tensor::inFile(header.entry.type, file, file->bytes().data() + header.size));
  };
  return entry;
}

std::string encodeNpyHeader(const TensorType &type) {
  bool hasByteOrder = byteSizeOf(type.element) > 1 && type.element != ElementType::BF16;
  std::string text = hasByteOrder ? "{'descr': '<" : "{'descr': '|";
  text += typeCodes[static_cast<size_t>(type.element)];
  text += "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : type.shape)
    text += std::to_string(extent) + ", ";
  text += ")}";
  constexpr int64_t prefix = 10;
  text.resize(roundUp(prefix + std::ssize(text) + 1, 64) - prefix - 1, ' ');
  text += '\n';
  return std::string(npyMagic) +
         std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)} +
         text;
}

} // namespace faltung::tensor_files
