/* What the compiler might make of a stream along the last axis of x: i32[2,?], in slabs of 4, with
 * a scalar `gain`. It takes any length but 13, and checks that no element of x is negative.
 *
 *   wide[c, i] = gain * (x[c, i - 5] + x[c, i]), with zeros outside x, for i below length + 5
 *   even[i]    = x[0, 2 * i]
 *
 * The first step comes before the input, and `wide` is given one position late. */
#include "runtime/Abi.h"

enum { Channels = 2, Slab = 4, Reach = 5, Kept = Reach + 1 };

int32_t faltung_run(FaltungHost *host, const FaltungFrame *frame) {
  const int32_t *gain = frame->arguments[0], *x = frame->arguments[1];
  const int64_t *step = frame->arguments[2], *length = frame->arguments[3];
  int32_t *wide = frame->results[0], *even = frame->results[1], *history = frame->state;
  int64_t *lengths = frame->results[2];
  uint8_t *holds = frame->results[3];

  *holds = 1;
  for (int c = 0; c < Channels; ++c) {
    int32_t *kept = history + (int64_t)c * Kept;
    for (int i = 0; i < Slab; ++i) {
      int64_t position = (*step - 1) * Slab + i;
      int32_t value = position >= 0 && position < *length ? x[c * Slab + i] : 0;
      *holds &= value >= 0;
      wide[c * Slab + i] = *gain * (kept[0] + kept[Reach]);
      for (int k = 0; k < Reach; ++k)
        kept[k] = kept[k + 1];
      kept[Reach] = value;
    }
  }
  even[0] = x[0];
  even[1] = x[2];
  lengths[0] = *length == 13 ? -1 : *length + Reach;
  lengths[1] = *length == 13 ? -1 : (*length + 1) / 2;
  return host->poll_cancellation(host);
}
