// All that generated code and the runtime know of each other. Saved artifacts must load in every
// later release, so this is a file format: fields and imports are appended, never changed.
//
// An image is an ELF shared object with no undefined symbols and no initialisers. It exports:
//
//   int32_t faltung_prepare(FaltungHost *, const FaltungFrame *);   optional
//   int32_t faltung_run(FaltungHost *, const FaltungFrame *);
//   void *faltung_imports[];                                        optional, writable
//
// `prepare` runs once for each set of weights and fills the pieces, or before version 3 the
// prepared block. `run` only reads those and keeps nothing outside its frame, so any number of
// calls may be in flight.
//
// Tensors are dense and row-major. An i1 is one byte, 0 or 1. Blocks, pieces and scratch are
// aligned to FALTUNG_BLOCK_ALIGNMENT and, but for the state, hold garbage at first. Arguments and
// results are aligned to their elements only, and no byte beyond them may be touched. Results
// overlap nothing else.
#pragma once

#include <stdint.h>

/// Code carries the lowest version that has all it needs.
#define FALTUNG_ABI_VERSION 3
#define FALTUNG_BLOCK_ALIGNMENT 64

#define FALTUNG_PREPARE_SYMBOL "faltung_prepare"
#define FALTUNG_RUN_SYMBOL "faltung_run"
#define FALTUNG_IMPORTS_SYMBOL "faltung_imports"

/// What entries and host functions return.
#define FALTUNG_ABI_OK 0
#define FALTUNG_ABI_CANCELLED 1

#ifdef __cplusplus
extern "C" {
#endif

/// One task of a layer. `scratch` belongs to the calling thread until the kernel returns.
typedef void (*FaltungKernel)(void *const *buffers, int64_t task, void *scratch);

/// The runtime's services for one call. Every field takes eight bytes.
typedef struct FaltungHost {
  /// The size of this table, which tells later code which fields exist.
  uint64_t size;
  /// Runs tasks 0 to `task_count - 1` in any order on any threads, and waits for them. `layer`
  /// indexes the variant's layers, or is -1. Once the call is cancelled, this and every later
  /// dispatch skip their tasks and return FALTUNG_ABI_CANCELLED. So straight-line code may ignore
  /// the result, but a loop must stop.
  int32_t (*parallel_for)(struct FaltungHost *host, FaltungKernel kernel, void *const *buffers,
                          int64_t task_count, int64_t layer);
  /// Returns FALTUNG_ABI_CANCELLED once the call is cancelled.
  int32_t (*poll_cancellation)(struct FaltungHost *host);
} FaltungHost;

/// The memory of one call.
typedef struct FaltungFrame {
  /// One pointer for each argument of the signature, in both entries. Those that the entry does not
  /// read may be null. A step of a stream has two more, to an int64_t each: its index, and the
  /// input's length.
  void *const *arguments;
  /// One pointer for each result and then for each check; null in `prepare`. A step of a stream
  /// has one more between them, to an int64_t for the length of each result.
  void *const *results;
  /// Until version 2.
  void *prepared;
  void *arena;
  /// Since version 2. What a step of a stream leaves for the next. It is zeros before the first.
  void *state;
  /// Since version 2. Like the arena of `run`, but in a mapped file.
  void *file;
  /// Since version 3. One pointer for each piece of the variant.
  void *const *pieces;
} FaltungFrame;

typedef int32_t (*FaltungEntry)(FaltungHost *host, const FaltungFrame *frame);

#ifdef __cplusplus
}
#endif

/// The functions that an image may call, by their place in `faltung_imports`. The runtime fills as
/// many entries as the code variant asks for. Each has the platform's usual signature.
// clang-format off
#define FALTUNG_IMPORTS(X)                                                                         \
  X(memcpy) X(memmove) X(memset)                                                                   \
  X(__extendhfsf2) X(__truncsfhf2) X(__truncdfhf2) X(__truncsfbf2) X(__truncdfbf2)                 \
  X(acos) X(acosf) X(acosh) X(acoshf) X(asin) X(asinf) X(asinh) X(asinhf)                          \
  X(atan) X(atanf) X(atan2) X(atan2f) X(atanh) X(atanhf) X(cbrt) X(cbrtf) X(ceil) X(ceilf)         \
  X(cos) X(cosf) X(cosh) X(coshf) X(erf) X(erff) X(erfc) X(erfcf)                                  \
  X(exp) X(expf) X(exp2) X(exp2f) X(exp10) X(exp10f) X(expm1) X(expm1f)                            \
  X(floor) X(floorf) X(fma) X(fmaf) X(fmax) X(fmaxf) X(fmin) X(fminf) X(fmod) X(fmodf)             \
  X(hypot) X(hypotf) X(ldexp) X(ldexpf) X(lgamma) X(lgammaf)                                       \
  X(log) X(logf) X(log10) X(log10f) X(log1p) X(log1pf) X(log2) X(log2f)                            \
  X(nearbyint) X(nearbyintf) X(nextafter) X(nextafterf) X(pow) X(powf) X(rint) X(rintf)            \
  X(round) X(roundf) X(roundeven) X(roundevenf) X(sin) X(sinf) X(sincos) X(sincosf)                \
  X(sinh) X(sinhf) X(sqrt) X(sqrtf) X(tan) X(tanf) X(tanh) X(tanhf) X(trunc) X(truncf)
// clang-format on
