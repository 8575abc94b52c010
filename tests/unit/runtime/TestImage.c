/* What the compiler might make of `y = x * (2 * scale) + bias` on 256 floats, with the arguments
 * (x, scale, bias). `prepare` doubles the scale. While x[0] is negative, `run` never ends. */
#include "runtime/Abi.h"

enum { Size = 256, MemcpyImport = 0 };

void *faltung_imports[3];

static void doubleScale(void *const *buffers, int64_t task, void *scratch) {
  (void)scratch;
  ((float *)buffers[1])[task] = 2 * ((const float *)buffers[0])[task];
}

static void multiply(void *const *buffers, int64_t task, void *scratch) {
  *(float *)scratch = ((const float *)buffers[0])[task] * ((const float *)buffers[1])[task];
  ((void *(*)(void *, const void *, uint64_t))faltung_imports[MemcpyImport])(
      (float *)buffers[2] + task, scratch, sizeof(float));
}

static void add(void *const *buffers, int64_t task, void *scratch) {
  (void)scratch;
  ((float *)buffers[2])[task] =
      ((const float *)buffers[0])[task] + ((const float *)buffers[1])[task];
}

/* The code serves as any version of the ABI. */
static void *doubledScale(const FaltungFrame *frame) {
  return frame->prepared ? frame->prepared : frame->pieces[0];
}

int32_t faltung_prepare(FaltungHost *host, const FaltungFrame *frame) {
  void *buffers[] = {frame->arguments[1], doubledScale(frame)};
  return host->parallel_for(host, doubleScale, buffers, Size, 0);
}

int32_t faltung_run(FaltungHost *host, const FaltungFrame *frame) {
  while (*(const float *)frame->arguments[0] < 0)
    if (host->poll_cancellation(host) != FALTUNG_ABI_OK)
      return FALTUNG_ABI_CANCELLED;
  void *first[] = {frame->arguments[0], doubledScale(frame), frame->arena};
  host->parallel_for(host, multiply, first, Size, 1);
  void *second[] = {frame->arena, frame->arguments[2], frame->results[0]};
  return host->parallel_for(host, add, second, Size, 2);
}
