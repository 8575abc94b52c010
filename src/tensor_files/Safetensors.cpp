#include "tensor_files/Safetensors.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"
#include "support/FileKind.h"
#include "support/Json.h"
#include "tensor_files/Conversion.h"
#include "tensor_files/Npy.h"

#include <set>

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

/// The format's own limit.
constexpr uint64_t maxHeaderBytes = 100'000'000;
constexpr size_t lengthBytes = 8;

/// By ElementType. The format has no complex<f64>.
constexpr std::array<std::string_view, 14> typeNames{"BOOL", "I8",  "I16", "I32", "I64",
                                                     "U8",   "U16", "U32", "U64", "F16",
                                                     "BF16", "F32", "F64", "C64"};

std::string_view withinLimit(std::string_view json) {
  if (json.size() > maxHeaderBytes)
    throw Error("its JSON is longer than " + describeBytes(maxHeaderBytes));
  return json;
}

std::vector<int64_t> readSizes(const Json &record, const char *key, const Entry &entry) {
  auto list = record.find(key);
  auto isSize = [](const Json &size) {
    return size.is_number_unsigned() && size.get<uint64_t>() <= INT64_MAX;
  };
  if (list == record.end() || !list->is_array() || list->size() > maxRank ||
      !std::all_of(list->begin(), list->end(), isSize))
    throw Error("'" + printable(entry.name) + "' has no valid " + key);
  return list->get<std::vector<int64_t>>();
}

Entry readEntry(const std::string &name, const Json &record,
                const std::shared_ptr<const InputFile> &file, std::string_view data) {
  Entry entry{.name = name, .file = file};
  auto dtype = record.find("dtype");
  if (dtype == record.end() || !dtype->is_string())
    throw Error("'" + printable(name) + "' has no dtype");
  const auto &typeName = dtype->get_ref<const std::string &>();
  if (const auto *found = std::ranges::find(typeNames, typeName); found != typeNames.end())
    entry.type.element = static_cast<ElementType>(found - typeNames.begin());
  else
    entry.obstacle = "its element type " + printable(typeName) + " is not supported";
  entry.type.shape = readSizes(record, "shape", entry);

  std::vector<int64_t> offsets = readSizes(record, "data_offsets", entry);
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] > std::ssize(data))
    throw Error("'" + printable(name) + "' lies outside the file, which may be cut short");
  if (!entry.type.isValid() ||
      (entry.obstacle.empty() && entry.type.byteSize() != offsets[1] - offsets[0]))
    throw Error("'" + printable(name) + "' is " + entry.type.str() + ", but has " +
                std::to_string(offsets[1] - offsets[0]) + " bytes");
  entry.load = [file, type = entry.type, start = data.data() + offsets[0]] {
    return normalizeBooleans(Tensor::inFile(type, file, start));
  };
  return entry;
}

/// The names of the tensors in each shard, by its path.
std::map<std::string, std::set<std::string>> readWeightMap(const InputFile &index) try {
  Json root = parseJsonFile(withinLimit(index.bytes()));
  size_t slash = index.name().rfind('/');
  std::string folder = slash == std::string::npos ? "./" : index.name().substr(0, slash + 1);
  auto map = root.find("weight_map");
  if (map == root.end() || !map->is_object())
    throw Error("it has no weight_map");
  std::map<std::string, std::set<std::string>> shards;
  for (auto item = map->begin(); item != map->end(); ++item) {
    std::string shard = item->is_string() ? item->get<std::string>() : "";
    if (shard.empty() || shard.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
      throw Error("the shard of '" + printable(item.key()) +
                  "' is not the name of a file beside it");
    shards[folder + shard].insert(item.key());
  }
  return shards;
} catch (const Error &error) {
  throw Error(index.name() + " is not a valid index of safetensors: " + error.what());
}

} // namespace

std::vector<Entry> readSafetensors(const std::shared_ptr<const InputFile> &file) try {
  std::string_view rest = file->bytes().substr(lengthBytes);
  uint64_t length = Decoder(file->bytes()).u64();
  if (length > rest.size())
    throw Error("its header is cut short");
  Json header = parseJson(withinLimit(rest.substr(0, length)));
  std::vector<Entry> entries;
  for (auto item = header.begin(); item != header.end(); ++item)
    if (item.key() != "__metadata__")
      entries.push_back(readEntry(item.key(), *item, file, rest.substr(length)));
  return entries;
} catch (const Error &error) {
  throw Error(file->name() + " is not a valid safetensors file: " + error.what());
}

std::vector<std::string> listShards(const InputFile &file) try {
  std::vector<std::string> paths;
  if (fileKindOf(file.bytes()) == FileKind::Json)
    for (const auto &[path, names] : readWeightMap(file))
      paths.push_back(path);
  return paths;
} catch (const Error &) {
  return {};
}

std::vector<Entry> readSafetensorsIndex(const InputFile &index) {
  std::vector<Entry> entries;
  for (auto &[shard, names] : readWeightMap(index)) {
    auto file = InputFile::open(shard);
    // For any file but another index, the general reader has the best advice.
    if (fileKindOf(file->bytes()) == FileKind::Json)
      throw Error(file->name() + ", a shard of " + index.name() + ", is not a safetensors file");
    for (Entry &entry : readTensorFile(file))
      if (names.erase(entry.name) > 0)
        entries.push_back(std::move(entry));
    if (!names.empty())
      throw Error(file->name() + " lacks '" + printable(*names.begin()) + "', which " +
                  index.name() + " lists");
  }
  return entries;
}

void writeSafetensors(const OutputFile &file, std::span<const NamedTensor> tensors) {
  // The format allows no gaps, so the widest elements go first to keep all aligned.
  std::vector<const NamedTensor *> ordered;
  for (int64_t width : {8, 4, 2, 1})
    for (const NamedTensor &named : tensors)
      if (byteSizeOf(named.tensor.type().element) == width)
        ordered.push_back(&named);

  Json header = Json::object();
  int64_t offset = 0;
  for (const NamedTensor *named : ordered) {
    const TensorType &type = named->tensor.type();
    Json &record = header[named->name];
    record["dtype"] = typeNames.at(static_cast<size_t>(type.element));
    record["shape"] = type.shape;
    record["data_offsets"] = std::vector{offset, offset + type.byteSize()};
    offset += type.byteSize();
  }
  std::string text = formatJson(header);
  text.resize(roundUp(std::ssize(text), lengthBytes), ' ');
  Encoder start;
  start.string(text);
  file.write(start.bytes());
  for (const NamedTensor *named : ordered)
    file.write(named->tensor.bytes());
}

} // namespace faltung::tensor_files
