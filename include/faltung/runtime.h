/* Loads and runs models that `faltung compile` has made. It needs neither LLVM nor Python.
 *
 *   faltung_model_load      a file -> a model: its code, and a signature to query
 *   faltung_model_find_size the inputs' shapes -> which of the model's sizes takes them
 *   faltung_model_bind      a model and weights -> an instance, with the weights prepared
 *   faltung_instance_run    an instance and the caller's buffers -> results
 *   faltung_stream_push     the next frames of an input of any length -> the results they complete
 *
 * A function that can fail returns NULL on success, and otherwise an error that the caller owns.
 * No function ends the process or prints. Every `_free` accepts NULL. Handles stay usable in the
 * child of a `fork`.
 *
 * A compiled model is machine code: trust it as you would a shared library.
 */
#ifndef FALTUNG_RUNTIME_H
#define FALTUNG_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#define FALTUNG_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "0.1.0". */
FALTUNG_API const char *faltung_version(void);

/* Errors */

/* Owned by whoever it was returned to. It never changes, so any thread may read it. */
typedef struct faltung_error faltung_error;

typedef enum faltung_error_kind {
  /* A file or an argument is invalid or unsupported. */
  FALTUNG_ERROR_INVALID = 1,
  /* The operating system refused something, such as opening a file. */
  FALTUNG_ERROR_SYSTEM,
  FALTUNG_ERROR_OUT_OF_MEMORY,
  FALTUNG_ERROR_CANCELLED,
  /* A bug in Faltung. */
  FALTUNG_ERROR_INTERNAL,
  /* A check in the model has found an index out of range, or other values that it does not take. */
  FALTUNG_ERROR_BAD_INDEX,
  FALTUNG_ERROR_BAD_VALUE,
  /* A builder is asked for a tensor or a table that is beyond its limits, or a model cannot be
   * streamed. */
  FALTUNG_ERROR_LIMIT
} faltung_error_kind;

FALTUNG_API faltung_error_kind faltung_error_get_kind(const faltung_error *error);
/* Valid until the error is freed. */
FALTUNG_API const char *faltung_error_message(const faltung_error *error);
FALTUNG_API void faltung_error_free(faltung_error *error);

/* Cancellation */

/* Owned by its creator, and must outlive the calls that it is passed to, which may be many. */
typedef struct faltung_cancellation faltung_cancellation;

FALTUNG_API faltung_error *faltung_cancellation_create(faltung_cancellation **cancellation);
/* Makes running and future calls with this handle fail with FALTUNG_ERROR_CANCELLED, as soon as
 * their current tasks end. Any thread, or a signal handler, may call it. */
FALTUNG_API void faltung_cancel(faltung_cancellation *cancellation);
FALTUNG_API void faltung_cancellation_free(faltung_cancellation *cancellation);

/* Models */

/* Owned by its loader. It never changes, so any number of threads may use it at once. */
typedef struct faltung_model faltung_model;

typedef struct faltung_load_options {
  /* The size of this struct, so that later releases can add fields. */
  size_t struct_size;
  /* The threads of each call, the caller's included; 0 for the CPUs that the process may use. */
  int32_t threads;
  /* A model whose peak would pass this many bytes is refused; 0 for what the machine or the
   * cgroup has. */
  int64_t memory_limit;
} faltung_load_options;

#define FALTUNG_LOAD_OPTIONS_INIT {sizeof(faltung_load_options), 0, 0}

/* Loads the file's best code for this CPU, for each of its sizes. The model keeps a private copy of
 * the file, so nothing that happens to the file afterwards affects it. The copy is an unnamed file
 * in TMPDIR if that is on a disk with room, and otherwise in memory. `options` may be NULL. */
FALTUNG_API faltung_error *faltung_model_load(const char *path, const faltung_load_options *options,
                                              faltung_model **model);
/* The same for a file's content, which is copied into memory. */
FALTUNG_API faltung_error *faltung_model_load_from_memory(const void *bytes, size_t size,
                                                          const faltung_load_options *options,
                                                          faltung_model **model);
/* Its instances stay usable. */
FALTUNG_API void faltung_model_free(faltung_model *model);

typedef enum faltung_element_type {
  /* One byte, 0 or 1. */
  FALTUNG_BOOL,
  FALTUNG_I8,
  FALTUNG_I16,
  FALTUNG_I32,
  FALTUNG_I64,
  FALTUNG_U8,
  FALTUNG_U16,
  FALTUNG_U32,
  FALTUNG_U64,
  FALTUNG_F16,
  FALTUNG_BF16,
  FALTUNG_F32,
  FALTUNG_F64,
  FALTUNG_COMPLEX64,
  FALTUNG_COMPLEX128
} faltung_element_type;

/* The three lists of a signature. Inputs and weights keep the order that they have among the entry
 * function's arguments. */
typedef enum faltung_role { FALTUNG_INPUT, FALTUNG_WEIGHT, FALTUNG_RESULT } faltung_role;

/* Owned by the model. Later releases may add fields at the end. */
typedef struct faltung_tensor_info {
  /* As the model records it, or "". */
  const char *name;
  /* Its place among the entry function's arguments or results. Weights that the first size does not
   * take come after its arguments. */
  size_t position;
  faltung_element_type element_type;
  size_t rank;
  const int64_t *shape;
  size_t byte_size;
  /* Whether this is a weight whose value the file holds. */
  int is_stored;
  /* For the input and the results of a stream, the axis along which they may have any length.
   * `shape` and `byte_size` are then those of one step. Otherwise -1. */
  int stream_axis;
} faltung_tensor_info;

FALTUNG_API size_t faltung_model_tensor_count(const faltung_model *model, faltung_role role);
/* Of the first size. NULL if `index` is out of range. */
FALTUNG_API const faltung_tensor_info *faltung_model_tensor(const faltung_model *model,
                                                            faltung_role role, size_t index);

/* A model is compiled for one or more sizes of its inputs, which are numbered from 0. They differ
 * only in the shapes of the inputs and the results. There is one list of weights for all. */
FALTUNG_API size_t faltung_model_size_count(const faltung_model *model);
/* NULL if `size` or `index` is out of range. */
FALTUNG_API const faltung_tensor_info *faltung_model_tensor_of_size(const faltung_model *model,
                                                                    size_t size, faltung_role role,
                                                                    size_t index);

typedef struct faltung_shape {
  size_t rank;
  const int64_t *extents;
} faltung_shape;

/* Finds the size whose inputs have these shapes, one for each FALTUNG_INPUT. If there is none, the
 * error lists the sizes. */
FALTUNG_API faltung_error *faltung_model_find_size(const faltung_model *model,
                                                   const faltung_shape *shapes, size_t shape_count,
                                                   size_t *size);

/* The CPU whose code was chosen, such as "x86-64-v3". Owned by the model. */
FALTUNG_API const char *faltung_model_cpu(const faltung_model *model);
/* The bytes needed to bind the stored weights and make one call at a time, of any size, with its
 * inputs and results. A copy of the file that is in memory counts. */
FALTUNG_API int64_t faltung_model_peak_memory(const faltung_model *model);

/* Instances */

/* A model with one set of weights. Owned by its creator. It never changes, so any number of threads
 * may run it at once; each call in flight has its own working memory. */
typedef struct faltung_instance faltung_instance;

/* A tensor in the caller's memory: dense, row-major and aligned to its elements. Only the buffers
 * of results are written to. `size` must be the tensor's `byte_size`. */
typedef struct faltung_buffer {
  void *data;
  size_t size;
} faltung_buffer;

/* Prepares the weights for all sizes, which share them. Their buffers are not needed afterwards.
 * `weights` has one buffer for each FALTUNG_WEIGHT, where {NULL, 0} stands for the stored value;
 * `weight_count` may be 0 to take them all from the file. For other weights, bind again.
 * `cancellation` may be NULL. */
FALTUNG_API faltung_error *faltung_model_bind(const faltung_model *model,
                                              const faltung_buffer *weights, size_t weight_count,
                                              const faltung_cancellation *cancellation,
                                              faltung_instance **instance);

/* Runs the first size. Computes the results straight into their buffers, which must overlap no
 * other. After a failure, such as that of one of the model's checks, their content is unspecified,
 * and the instance is still usable. `cancellation` may be NULL. */
FALTUNG_API faltung_error *faltung_instance_run(const faltung_instance *instance,
                                                const faltung_buffer *inputs, size_t input_count,
                                                const faltung_buffer *results, size_t result_count,
                                                const faltung_cancellation *cancellation);

/* Called on the calling thread as a call starts, then at most ten times a second, and with a
 * `fraction` of 1 at its end. A result other than 0 makes the call fail with
 * FALTUNG_ERROR_CANCELLED. */
typedef int (*faltung_progress_callback)(void *user_data, double fraction, double seconds_left);

typedef struct faltung_run_options {
  /* The size of this struct, so that later releases can add fields. */
  size_t struct_size;
  /* Each may be NULL. */
  const faltung_cancellation *cancellation;
  faltung_progress_callback on_progress;
  void *user_data;
  /* Which of the model's sizes to run, as `faltung_model_find_size` gives it. */
  size_t size;
} faltung_run_options;

#define FALTUNG_RUN_OPTIONS_INIT {sizeof(faltung_run_options), NULL, NULL, NULL, 0}

/* `faltung_instance_run` with more options, which may be NULL. */
FALTUNG_API faltung_error *
faltung_instance_run_with(const faltung_instance *instance, const faltung_buffer *inputs,
                          size_t input_count, const faltung_buffer *results, size_t result_count,
                          const faltung_run_options *options);

/* No call of it may be in flight. */
FALTUNG_API void faltung_instance_free(faltung_instance *instance);

/* Streams, for a model that was compiled with `--stream-axis` or saved from `faltung.stream` */

/* What is kept of one input between pushes. Owned by its creator, and for one thread at a time. Its
 * memory is fixed when it is made. Any number of streams may run on one instance at once. */
typedef struct faltung_stream faltung_stream;

/* The next positions of a result: a dense tensor with `length` along the result's `stream_axis`,
 * which is at least 1 and at most that of a step. Later releases may add fields at the end. */
typedef struct faltung_piece {
  size_t result;
  /* How many positions of this result have come before, for this input. */
  int64_t start;
  int64_t length;
  const void *data;
  size_t size;
} faltung_piece;

/* Called on the thread that pushes or flushes, as soon as a piece is complete. The piece is valid
 * until it returns, and it must not use the stream. Any result but 0 cancels the call. */
typedef int (*faltung_piece_sink)(void *user_data, const faltung_piece *piece);

/* `inputs` has one buffer for each FALTUNG_INPUT. That of the streamed one is ignored, and if there
 * is no other, `input_count` may be 0. The others are copied, and hold for every input of the
 * stream. `instance` must outlive it. */
FALTUNG_API faltung_error *faltung_stream_create(const faltung_instance *instance,
                                                 const faltung_buffer *inputs, size_t input_count,
                                                 faltung_piece_sink sink, void *user_data,
                                                 faltung_stream **stream);

/* `frames` is the next part of the input: a dense tensor with any `length` along its `stream_axis`,
 * which is not needed afterwards. If it is refused for its size, nothing has changed. After any
 * other failure, such as a cancellation or a false check, the rest of this input's results is lost,
 * and pushes fail until the next flush. `cancellation` may be NULL. */
FALTUNG_API faltung_error *faltung_stream_push(faltung_stream *stream, faltung_buffer frames,
                                               int64_t length,
                                               const faltung_cancellation *cancellation);

/* Ends the input, and gives the rest of the results. It fails if a push has, or if the model does
 * not take the input's length. Either way, the next push starts a new input. */
FALTUNG_API faltung_error *faltung_stream_flush(faltung_stream *stream,
                                                const faltung_cancellation *cancellation);

/* Drops an input that has not been flushed. No call of it may be in flight. */
FALTUNG_API void faltung_stream_free(faltung_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
