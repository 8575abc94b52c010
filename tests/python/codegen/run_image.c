// The least of a runtime, small enough to build for an emulator:
//
//   run_image IMAGE IMPORTS ARENA_BYTES SCRATCH_BYTES ARGUMENT_FILE... -- RESULT_FILE...
//
// IMPORTS is the length of the import table, and each result file already has its size. Every
// buffer starts as NaNs and ends at a page that faults, so a kernel cannot overrun one unnoticed.
// With BACKWARDS in the environment, the tasks of each kernel run last to first.
#include "runtime/Abi.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { mostBuffers = 512 };

static void *scratch;

static void require(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "run_image: cannot %s\n", what);
    exit(1);
  }
}

static void *allocate(size_t bytes) {
  size_t page = sysconf(_SC_PAGESIZE), usable = (bytes + page - 1) / page * page;
  char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED, "map");
  require(usable == 0 || !mprotect(start + page, usable, PROT_READ | PROT_WRITE), "protect");
  memset(start + page, 0xff, usable);
  return start + page + usable - bytes;
}

static void *allocateBlock(const char *bytes) {
  return allocate((strtol(bytes, NULL, 10) + FALTUNG_BLOCK_ALIGNMENT - 1) &
                  -FALTUNG_BLOCK_ALIGNMENT);
}

static int32_t runInOrder(FaltungHost *host, FaltungKernel kernel, void *const *buffers,
                          int64_t tasks, int64_t layer) {
  (void)host, (void)layer;
  int backwards = getenv("BACKWARDS") != NULL;
  for (int64_t task = 0; task < tasks; ++task)
    kernel(buffers, backwards ? tasks - 1 - task : task, scratch);
  return FALTUNG_ABI_OK;
}

static int32_t neverCancel(FaltungHost *host) {
  (void)host;
  return FALTUNG_ABI_OK;
}

static FaltungEntry load(const char *path, long importCount) {
  void *image = dlopen(path, RTLD_NOW), *libm = dlopen("libm.so.6", RTLD_NOW);
  require(image && libm, "load the image");
#define NAME(name) #name,
  const char *names[] = {FALTUNG_IMPORTS(NAME)};
  void **imports = (void **)dlsym(image, FALTUNG_IMPORTS_SYMBOL);
  for (long index = 0; index < importCount; ++index)
    imports[index] = dlsym(libm, names[index]);
  return (FaltungEntry)dlsym(image, FALTUNG_RUN_SYMBOL);
}

int main(int argc, char **argv) {
  require(argc > 5 && argc < mostBuffers, "use these arguments");
  // These go by the place of each file's name in argv.
  void *buffers[mostBuffers];
  int files[mostBuffers], firstResult = argc;
  ssize_t sizes[mostBuffers];
  for (int index = 5; index < argc; ++index) {
    if (strcmp(argv[index], "--") == 0) {
      firstResult = index + 1;
      continue;
    }
    files[index] = open(argv[index], O_RDWR);
    sizes[index] = lseek(files[index], 0, SEEK_END);
    buffers[index] = allocate(sizes[index]);
    if (index < firstResult)
      require(pread(files[index], buffers[index], sizes[index], 0) == sizes[index], "read");
  }

  scratch = allocateBlock(argv[4]);
  FaltungHost host = {sizeof host, runInOrder, neverCancel};
  FaltungFrame frame = {buffers + 5, buffers + firstResult, NULL, allocateBlock(argv[3]), NULL,
                        NULL};
  require(load(argv[1], strtol(argv[2], NULL, 10))(&host, &frame) == FALTUNG_ABI_OK, "run");
  for (int index = firstResult; index < argc; ++index)
    require(pwrite(files[index], buffers[index], sizes[index], 0) == sizes[index], "write");
  return 0;
}
