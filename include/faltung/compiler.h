/* Builds StableHLO models op by op, and compiles or legalizes them. Link libfaltung_compiler, which
 * also has every function of faltung/runtime.h and follows its conventions for errors.
 *
 *   faltung_builder_*        ops -> a model, as StableHLO text
 *   faltung_compile          a model -> an artifact, for faltung_model_load_from_memory
 *   faltung_legalize         a model -> a model with only the convolutions of a profile
 *
 * Ops mean what the StableHLO specification says. Their result types are inferred.
 */
#ifndef FALTUNG_COMPILER_H
#define FALTUNG_COMPILER_H

#include "faltung/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A list of integers in the caller's memory, which is only read during the call. */
typedef struct faltung_ints {
  const int64_t *data;
  size_t size;
} faltung_ints;

/* Bytes that a function has made. Owned by the caller. They never change, so any thread may read
 * them, and a zero follows them, so text is also a C string. */
typedef struct faltung_bytes faltung_bytes;

FALTUNG_API const char *faltung_bytes_data(const faltung_bytes *bytes);
FALTUNG_API size_t faltung_bytes_size(const faltung_bytes *bytes);
/* The warnings and notes that making them gave, as lines of text, or "". */
FALTUNG_API const char *faltung_bytes_warnings(const faltung_bytes *bytes);
FALTUNG_API void faltung_bytes_free(faltung_bytes *bytes);

/* Builders */

/* A graph under construction. Owned by its creator, and for one thread at a time. A call that fails
 * leaves the graph and its `result` as they were. */
typedef struct faltung_builder faltung_builder;

/* A tensor in one builder's graph. It is never 0, and other builders refuse it. */
typedef uint64_t faltung_value;

FALTUNG_API faltung_error *faltung_builder_create(faltung_builder **builder);
FALTUNG_API void faltung_builder_free(faltung_builder *builder);

/* Sets the place that errors and reports give for the ops that follow. `file` may be NULL, and so
 * may `scope`, which names a part of the model such as "decoder.conv_in". */
FALTUNG_API faltung_error *faltung_builder_set_location(faltung_builder *builder, const char *file,
                                                        uint32_t line, uint32_t column,
                                                        const char *scope);

/* The shape is owned by the builder. */
FALTUNG_API faltung_error *faltung_builder_type_of(faltung_builder *builder, faltung_value value,
                                                   faltung_element_type *element_type,
                                                   faltung_ints *shape);

/* Gives the model that computes `results` from all the arguments, as StableHLO text. The builder
 * stays usable. */
FALTUNG_API faltung_error *faltung_builder_finish(faltung_builder *builder,
                                                  const faltung_value *results, size_t result_count,
                                                  faltung_bytes **text);

/* The same, where `names` has a name or NULL for each result. */
FALTUNG_API faltung_error *faltung_builder_finish_named(faltung_builder *builder,
                                                        const faltung_value *results,
                                                        const char *const *names,
                                                        size_t result_count, faltung_bytes **text);

/* Makes a call of the model fail, with the current place and `message`, unless the boolean scalar
 * `condition` is true. `kind` is "index" for an index that is out of range, and otherwise "value".
 */
FALTUNG_API faltung_error *faltung_builder_check(faltung_builder *builder, faltung_value condition,
                                                 const char *message, const char *kind);

/* Sources of values */

/* Adds an argument, whose `role` is FALTUNG_INPUT or FALTUNG_WEIGHT. `name` may be NULL. */
FALTUNG_API faltung_error *faltung_builder_argument(faltung_builder *builder, const char *name,
                                                    faltung_role role,
                                                    faltung_element_type element_type,
                                                    faltung_ints shape, faltung_value *result);

/* Makes an argument a constant: a weight that a checkpoint for the model need not hold. */
FALTUNG_API faltung_error *faltung_builder_mark_constant(faltung_builder *builder,
                                                         faltung_value argument);

/* Copies `data`, which holds every element in row-major order, or one element for all. */
FALTUNG_API faltung_error *faltung_builder_constant(faltung_builder *builder,
                                                    faltung_element_type element_type,
                                                    faltung_ints shape, const void *data,
                                                    size_t byte_size, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_iota(faltung_builder *builder,
                                                faltung_element_type element_type,
                                                faltung_ints shape, int64_t axis,
                                                faltung_value *result);

/* Elementwise ops */

/* Any op of StableHLO or CHLO that works on each element and has no attribute, by its name: "add",
 * "exponential", "erf", "select", "clamp". */
FALTUNG_API faltung_error *faltung_builder_elementwise(faltung_builder *builder, const char *op,
                                                       const faltung_value *operands,
                                                       size_t operand_count, faltung_value *result);

/* `direction` is "EQ", "NE", "GE", "GT", "LE" or "LT". */
FALTUNG_API faltung_error *faltung_builder_compare(faltung_builder *builder, faltung_value left,
                                                   faltung_value right, const char *direction,
                                                   faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_convert(faltung_builder *builder, faltung_value operand,
                                                   faltung_element_type element_type,
                                                   faltung_value *result);

/* The same bits as another type. A narrower type adds a last axis to `shape`, and a wider one
 * removes it. */
FALTUNG_API faltung_error *faltung_builder_bitcast(faltung_builder *builder, faltung_value operand,
                                                   faltung_element_type element_type,
                                                   faltung_ints shape, faltung_value *result);

/* Data movement */

/* `axes` has, for each axis of the operand, the axis of `shape` that it becomes. */
FALTUNG_API faltung_error *faltung_builder_broadcast(faltung_builder *builder,
                                                     faltung_value operand, faltung_ints shape,
                                                     faltung_ints axes, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_reshape(faltung_builder *builder, faltung_value operand,
                                                   faltung_ints shape, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_transpose(faltung_builder *builder,
                                                     faltung_value operand,
                                                     faltung_ints permutation,
                                                     faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_reverse(faltung_builder *builder, faltung_value operand,
                                                   faltung_ints axes, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_slice(faltung_builder *builder, faltung_value operand,
                                                 faltung_ints starts, faltung_ints limits,
                                                 faltung_ints strides, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_concatenate(faltung_builder *builder,
                                                       const faltung_value *operands,
                                                       size_t operand_count, int64_t axis,
                                                       faltung_value *result);

/* `fill` is a scalar. Negative amounts remove elements. */
FALTUNG_API faltung_error *faltung_builder_pad(faltung_builder *builder, faltung_value operand,
                                               faltung_value fill, faltung_ints low,
                                               faltung_ints high, faltung_ints interior,
                                               faltung_value *result);

/* Addressing by indices. In gather and scatter the last axis of `indices` holds one coordinate for
 * each of `axes`. What is addressed has the other axes of `indices`, followed by the operand's
 * axes that are not in `axes`. */

/* Coordinates are clamped to the operand. */
FALTUNG_API faltung_error *faltung_builder_gather(faltung_builder *builder, faltung_value operand,
                                                  faltung_value indices, faltung_ints axes,
                                                  faltung_value *result);

/* Updates outside the operand are dropped. `combiner` is as for reductions, or NULL to replace. */
FALTUNG_API faltung_error *faltung_builder_scatter(faltung_builder *builder, faltung_value operand,
                                                   faltung_value indices, faltung_value updates,
                                                   faltung_ints axes, const char *combiner,
                                                   faltung_value *result);

/* Sorting. Equal elements keep their order. Floats are in the total order of IEEE 754:
 * -NaN < -inf < -0 < +0 < +inf < +NaN. */

/* The positions along `axis`, as 64-bit integers, of the elements in order. */
FALTUNG_API faltung_error *faltung_builder_argsort(faltung_builder *builder, faltung_value operand,
                                                   int64_t axis, int32_t descending,
                                                   faltung_value *result);

/* The positions along the last axis, as 32-bit integers, of the `k` largest, the largest first.
 * `method` is NULL, or asks for equal elements in the order in which an algorithm of GCC's C++
 * library leaves them: "sort", "partial_sort", "nth_element_then_sort", or "nth_element", which
 * leaves all but the last unsorted. */
FALTUNG_API faltung_error *faltung_builder_top_k(faltung_builder *builder, faltung_value operand,
                                                 int64_t k, const char *method,
                                                 faltung_value *result);

/* Reductions. `init` is a scalar, and `combiner` names a binary elementwise op such as "add". */

FALTUNG_API faltung_error *faltung_builder_reduce(faltung_builder *builder, faltung_value operand,
                                                  faltung_value init, const char *combiner,
                                                  faltung_ints axes, faltung_value *result);

/* Each list has an entry for every axis of the operand, and `padding` a pair (low, high). All but
 * `sizes` may be empty. */
FALTUNG_API faltung_error *
faltung_builder_reduce_window(faltung_builder *builder, faltung_value operand, faltung_value init,
                              const char *combiner, faltung_ints sizes, faltung_ints strides,
                              faltung_ints padding, faltung_ints dilations, faltung_value *result);

/* Contractions. The result has `element_type`, or the first operand's for FALTUNG_SAME_TYPE. */

#define FALTUNG_SAME_TYPE (-1)

FALTUNG_API faltung_error *
faltung_builder_dot_general(faltung_builder *builder, faltung_value left, faltung_value right,
                            faltung_ints left_contracting, faltung_ints right_contracting,
                            faltung_ints left_batching, faltung_ints right_batching,
                            int32_t element_type, faltung_value *result);

/* The same with the precision HIGHEST, so that no accelerator shortens its f32 factors. */
FALTUNG_API faltung_error *faltung_builder_precise_dot_general(
    faltung_builder *builder, faltung_value left, faltung_value right,
    faltung_ints left_contracting, faltung_ints right_contracting, faltung_ints left_batching,
    faltung_ints right_batching, int32_t element_type, faltung_value *result);

/* A convolution with any number of spatial axes. An empty list stands for its default. */
typedef struct faltung_convolution {
  /* The size of this struct, so that later releases can add fields. */
  size_t struct_size;
  /* The axes of batch, feature and then space; by default in that order. */
  faltung_ints input_layout;
  /* The axes of output feature, input feature and then space; by default in that order. */
  faltung_ints filter_layout;
  /* As `input_layout`, which is also its default. */
  faltung_ints output_layout;
  faltung_ints strides;
  /* A pair (low, high) for each spatial axis. */
  faltung_ints padding;
  /* More than 1 puts zeros between the input's elements, as a transposed convolution does. */
  faltung_ints input_dilations;
  faltung_ints filter_dilations;
  /* For each spatial axis, 1 to reverse the window and 0 not to. */
  faltung_ints reversal;
  int64_t feature_groups;
  int64_t batch_groups;
  int32_t element_type;
} faltung_convolution;

/* Sets every field to its default. `struct_size` is the size of the caller's struct. */
FALTUNG_API void faltung_convolution_init(faltung_convolution *convolution, size_t struct_size);

FALTUNG_API faltung_error *faltung_builder_convolution(faltung_builder *builder,
                                                       faltung_value input, faltung_value filter,
                                                       const faltung_convolution *convolution,
                                                       faltung_value *result);

/* Checks a convolution and writes its result's shape, of as many entries as `input_shape`. */
FALTUNG_API faltung_error *faltung_convolution_infer_shape(const faltung_convolution *convolution,
                                                           faltung_ints input_shape,
                                                           faltung_ints filter_shape,
                                                           int64_t *result_shape);

/* Compiling. `model` is StableHLO as text or as a portable artifact. Any number of threads may call
 * these functions at once. */

/* One of the command's options, such as {"memory-limit", "8G"} or {"no-cache", "true"}. A value of
 * NULL leaves it as it is. */
typedef struct faltung_option {
  const char *name;
  const char *value;
} faltung_option;

/* The strings are those of the command's options of the same names, or NULL for their defaults. */
typedef struct faltung_compile_options {
  /* The size of this struct, so that later releases can add fields. */
  size_t struct_size;
  /* What errors call the model. */
  const char *name;
  const char *entry;
  const char *argument_types;
  const char *math;
  const char *target;
  const char *cpu;
  const char *conv3d;
  /* Any options by name, which apply after those above. */
  const faltung_option *more;
  size_t more_count;
} faltung_compile_options;

#define FALTUNG_COMPILE_OPTIONS_INIT                                                               \
  {sizeof(faltung_compile_options), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0}

/* Fails as `faltung_compile` would for a mistake in `options`. */
FALTUNG_API faltung_error *faltung_check_compile_options(const faltung_compile_options *options);

/* Gives what `faltung compile` writes when it is given no weights. `options` may be NULL. */
FALTUNG_API faltung_error *faltung_compile(const void *model, size_t size,
                                           const faltung_compile_options *options,
                                           faltung_bytes **output);

/* A stream is derived from a model of one length. Given the same model as it is built for two
 * lengths, and options with "stream-axis", this fails with FALTUNG_ERROR_LIMIT, at an op that
 * differs, unless both give the same stream. If the second is the shorter, it only has to do its
 * arithmetic at the same source locations. No code is generated. */
FALTUNG_API faltung_error *faltung_compare_steps(const void *first, size_t first_size,
                                                 const void *second, size_t second_size,
                                                 const faltung_compile_options *options);

/* Gives StableHLO text with dynamic shapes, from the texts that builders have made of one model for
 * arguments of several sizes. Each number in which they differ becomes a multiple of a result of
 * `sizes`, plus a constant. `sizes` is a builder's text too. It takes a scalar i64 for each axis of
 * the arguments that differs, and its checks refuse the sizes that the model does not take.
 * Fails with FALTUNG_ERROR_LIMIT, at an op, unless that gives each of the models back. */
FALTUNG_API faltung_error *faltung_generalize_shapes(const char *const *models, size_t count,
                                                     const char *sizes, faltung_bytes **text);

/* Gives StableHLO text. `profile` is the name of a built-in profile, a path, or JSON. Of
 * `options`, which may be NULL, only `name` and `argument_types` apply, and a "memory-limit" with
 * its `entry`. */
FALTUNG_API faltung_error *faltung_legalize(const void *model, size_t size, const char *profile,
                                            const faltung_compile_options *options,
                                            faltung_bytes **text);

/* Gives what `faltung inspect` prints for an artifact, once its first size also stores the
 * weights whose positions are in `weights`. `options` may be NULL. */
FALTUNG_API faltung_error *faltung_inspect(const void *artifact, size_t size, faltung_ints weights,
                                           const faltung_load_options *options,
                                           faltung_bytes **text);

/* The compile cache, for a front end that wants to spare later processes its own work. A key is any
 * bytes, and must cover all that the value depends on but the build of this library. An entry may
 * be forgotten at any time, and `value` is then empty. */
FALTUNG_API faltung_error *faltung_cache_find(const void *key, size_t key_size,
                                              faltung_bytes **value);
FALTUNG_API faltung_error *faltung_cache_keep(const void *key, size_t key_size, const void *value,
                                              size_t size);

#ifdef __cplusplus
}
#endif

#endif
