#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/SystemLimits.h"
#include "tensor_files/Npy.h"
#include "tensor_files/Npz.h"

#include <algorithm>
#include <zip.h>

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

class Archive {
public:
  explicit Archive(std::shared_ptr<const InputFile> source)
      : file(std::move(source)), handle(nullptr, zip_discard) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *buffer =
        zip_source_buffer_create(file->bytes().data(), file->bytes().size(), 0, &error);
    if (buffer)
      handle.reset(zip_open_from_source(buffer, ZIP_RDONLY, &error));
    std::string reason = handle ? "" : zip_error_strerror(&error);
    zip_error_fini(&error);
    if (!handle) {
      zip_source_free(buffer);
      throw Error(file->name() + " is cut short or damaged: " + reason);
    }
  }

  std::shared_ptr<const InputFile> file;
  std::unique_ptr<zip_t, void (*)(zip_t *)> handle;
};

class Member {
public:
  Member(const Archive &archive, zip_uint64_t index, const Entry &entry)
      : archive(archive), entry(entry),
        handle(zip_fopen_index(archive.handle.get(), index, 0), zip_fclose) {
    if (!handle)
      fail(zip_strerror(archive.handle.get()));
  }

  void read(void *destination, int64_t size) {
    constexpr int64_t pieceBytes = 16 << 20;
    for (int64_t done = 0; done < size;) {
      int64_t count = zip_fread(handle.get(), static_cast<char *>(destination) + done,
                                std::min(size - done, pieceBytes));
      if (count <= 0)
        fail(count == 0 ? "it is cut short" : zip_file_strerror(handle.get()));
      done += count;
      if (count > pieceBytes / 64)
        archive.file->releasePages();
    }
  }

  /// The checksum is compared only when a read meets the end.
  void finish() {
    char extra = 0;
    if (int64_t count = zip_fread(handle.get(), &extra, 1); count != 0)
      fail(count > 0 ? "it is longer than the archive says" : zip_file_strerror(handle.get()));
  }

private:
  [[noreturn]] void fail(const char *reason) const {
    throw Error("cannot unpack " + entry.describe() + ": " + reason);
  }

  const Archive &archive;
  const Entry &entry;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> handle;
};

Tensor unpack(const Archive &archive, zip_uint64_t index, const NpyHeader &header) {
  const TensorType &type = header.entry.type;
  constexpr int64_t alwaysAffordableBytes = 64 << 20;
  if (type.byteSize() > alwaysAffordableBytes && type.byteSize() > usableMemoryBytes())
    throw Error(header.entry.describe() + " unpacks to " + describeBytes(type.byteSize()) +
                    ", more than this machine's memory",
                ErrorKind::OutOfMemory);
  Member member(archive, index, header.entry);
  std::string skipped(header.size, '\0');
  member.read(skipped.data(), std::ssize(skipped));
  Tensor tensor = Tensor::allocate(type);
  member.read(tensor.mutableData(), type.byteSize());
  member.finish();
  return normalizeNpyData(header, std::move(tensor));
}

} // namespace

std::vector<Entry> readNpz(const std::shared_ptr<const InputFile> &file) {
  auto archive = std::make_shared<const Archive>(file);
  std::vector<Entry> entries;
  for (int64_t index = 0, count = zip_get_num_entries(archive->handle.get(), 0); index < count;
       ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive->handle.get(), index, 0, &status) != 0)
      throw Error(file->name() + " is damaged: " + zip_strerror(archive->handle.get()));
    std::string_view name = status.name;
    if (name.ends_with("data.pkl"))
      throw Error(file->name() +
                  ": this is a PyTorch checkpoint, and pickles are never loaded; save the "
                  "tensors with safetensors.torch.save_file(model.state_dict(), path)");
    if (!name.ends_with(".npy") || name.starts_with("__MACOSX/"))
      continue;

    Entry entry{.name = std::string(name.substr(0, name.size() - 4)), .file = file};
    std::string start(std::min<uint64_t>(status.size, maxNpyHeaderBytes), '\0');
    Member(*archive, index, entry).read(start.data(), std::ssize(start));
    NpyHeader header = parseNpyHeader(start, status.size, std::move(entry));
    entries.push_back(header.entry);
    entries.back().load = [archive, index, header] { return unpack(*archive, index, header); };
  }
  file->releasePages();
  return entries;
}

} // namespace faltung::tensor_files
