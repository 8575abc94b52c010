// libzip writes a member, and then goes back to put the checksum into its header, which no pipe
// allows. So it writes to a `Frame`, which keeps the finished headers and drops the contents, and
// the file is then written front to back with the contents from where they already are.
#include "runtime/Error.h"
#include "tensor_files/Npy.h"
#include "tensor_files/Npz.h"

#include <algorithm>
#include <array>
#include <zip.h>

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

struct Member {
  std::string name, npyHeader;
  std::string_view data;
};

/// An archive without the contents of its members.
struct Frame {
  size_t memberCount = 0;
  std::vector<std::string> headers;
  std::string directory;
  int64_t position = 0, size = 0;
};

zip_int64_t writeFrame(void *state, void *data, zip_uint64_t length, zip_source_cmd_t command) {
  Frame &frame = *static_cast<Frame *>(state);
  switch (command) {
  case ZIP_SOURCE_SUPPORTS:
    return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_TELL_WRITE:
    return frame.position;
  case ZIP_SOURCE_SEEK_WRITE:
    frame.position = static_cast<zip_source_args_seek_t *>(data)->offset;
    if (frame.position < frame.size)
      frame.headers.emplace_back();
    return 0;
  case ZIP_SOURCE_WRITE:
    if (frame.position < frame.size)
      frame.headers.back().append(static_cast<char *>(data), length);
    else if (frame.headers.size() == frame.memberCount)
      frame.directory.append(static_cast<char *>(data), length);
    frame.position += static_cast<int64_t>(length);
    frame.size = std::max(frame.size, frame.position);
    return static_cast<int64_t>(length);
  default:
    return 0;
  }
}

/// Stored, and with a fixed date, so that the same tensors give the same file.
bool add(zip_t *archive, const Member &member) {
  auto fragmentOf = [](std::string_view bytes) {
    return zip_buffer_fragment_t{reinterpret_cast<uint8_t *>(const_cast<char *>(bytes.data())),
                                 bytes.size()};
  };
  std::array fragments{fragmentOf(member.npyHeader), fragmentOf(member.data)};
  zip_source_t *source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  int64_t index = zip_file_add(archive, member.name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0)
    zip_source_free(source);
  constexpr uint16_t midnight = 0, firstDayOf1980 = 0x21;
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, midnight, firstDayOf1980, 0) == 0;
}

Frame frameOf(std::span<const Member> members, const std::string &fileName) {
  Frame frame{.memberCount = members.size()};
  zip_t *archive = zip_open_from_source(zip_source_function_create(writeFrame, &frame, nullptr),
                                        ZIP_TRUNCATE, nullptr);
  if (!archive)
    throw std::bad_alloc();
  if (!std::ranges::all_of(members, std::bind_front(add, archive)) || zip_close(archive) != 0) {
    std::string reason = zip_strerror(archive);
    zip_discard(archive);
    throw Error("cannot write " + fileName + ": " + reason);
  }
  if (frame.headers.size() != members.size())
    throw Error("libzip did not finish each header once", ErrorKind::Internal);
  return frame;
}

} // namespace

void writeNpz(const OutputFile &file, std::span<const NamedTensor> tensors) {
  // For no members libzip writes no file, where NumPy wants the end of an empty directory.
  if (tensors.empty())
    return file.write("PK\5\6" + std::string(18, '\0'));

  std::vector<Member> members;
  for (const auto &[name, tensor] : tensors)
    members.push_back({name + ".npy", encodeNpyHeader(tensor.type()), tensor.bytes()});
  Frame frame = frameOf(members, file.name());
  for (size_t i = 0; i < members.size(); ++i) {
    file.write(frame.headers[i] + members[i].npyHeader);
    file.write(members[i].data);
  }
  file.write(frame.directory);
}

} // namespace faltung::tensor_files
