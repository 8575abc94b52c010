#include "targets/cpu/codegen/LinkImage.h"

#include "runtime/Error.h"
#include "runtime/FileDescriptor.h"

#include "lld/Common/Driver.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <future>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace faltung::cpu {
namespace {

/// lld reads only files. This one is in memory and has no name, so it needs no folder and cannot be
/// left behind. It is one archive, as a model may have more objects than a process has descriptors.
Expected<runtime::FileDescriptor> archiveOf(ArrayRef<std::string> objects) {
  runtime::FileDescriptor file(memfd_create("faltung-objects", MFD_CLOEXEC));
  if (!file)
    throw runtime::Error::fromErrno("cannot link the model's code", errno);
  std::vector<NewArchiveMember> members;
  for (const std::string &object : objects)
    members.emplace_back(MemoryBufferRef(object, "model.o"));
  raw_fd_ostream stream(file.get(), /*shouldClose=*/false);
  Error error =
      writeArchiveToStream(stream, members, SymtabWritingMode::NoSymtab, object::Archive::K_GNU,
                           /*Deterministic=*/true, /*Thin=*/false);
  stream.flush();
  std::error_code code = stream.error();
  // A stream that is destroyed with its error set ends the process.
  stream.clear_error();
  if (error)
    return error;
  if (code)
    throw runtime::Error::fromErrno("cannot link the model's code", code.value());
  return file;
}

std::string pathOf(const runtime::FileDescriptor &file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

std::string readToEnd(const runtime::FileDescriptor &pipe) {
  std::string bytes;
  std::array<char, 1 << 16> piece;
  std::exception_ptr failure;
  // The writer must never be left waiting, so a failure is put off until the end.
  for (ssize_t count = 0;
       (count = sys::RetryAfterSignal(-1, read, pipe.get(), piece.data(), piece.size())) > 0;) {
    try {
      if (!failure)
        bytes.append(piece.data(), count);
    } catch (const std::bad_alloc &) {
      failure = std::current_exception();
    }
  }
  if (failure)
    std::rethrow_exception(failure);
  return bytes;
}

Error runLinker(const std::string &archive, const std::string &output) {
  // lld keeps global state, which a fatal error leaves unusable.
  static std::mutex mutex;
  static bool isUsable = true;
  std::scoped_lock lock(mutex);
  if (!isUsable)
    return createStringError("the linker failed earlier in this process and cannot run again");

  std::string messages;
  raw_string_ostream stream(messages);
  lld::Result result =
      lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--threads=1", "-znoexecstack",
                    "--strip-all", "-o", output.c_str(), "--whole-archive", archive.c_str()},
                   stream, stream, {{lld::Gnu, &lld::elf::link}});
  isUsable = result.canRunAgain;
  return result.retCode == 0 ? Error::success() : createStringError(StringRef(messages).trim());
}

} // namespace

Expected<std::string> linkImage(ArrayRef<std::string> objects) {
  Expected<runtime::FileDescriptor> archive = archiveOf(objects);
  if (!archive)
    return archive.takeError();
  // For an output that is a regular file, lld would make a temporary one beside it, and install
  // signal handlers to remove that.
  int ends[2];
  if (access(pathOf(*archive).c_str(), R_OK) != 0 || pipe2(ends, O_CLOEXEC) != 0)
    throw runtime::Error::fromErrno("cannot link the model's code through /proc/self/fd", errno);
  runtime::FileDescriptor reading(ends[0]);
  std::future<std::string> image;
  {
    runtime::FileDescriptor writing(ends[1]);
    image = std::async(std::launch::async, readToEnd, std::cref(reading));
    if (Error error = runLinker(pathOf(*archive), pathOf(writing)))
      return error;
  }
  return image.get();
}

} // namespace faltung::cpu
