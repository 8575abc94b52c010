/* Layers that the builder of faltung/compiler.h makes from several ops. They follow that header's
 * conventions: a call that fails leaves the graph and its results as they were.
 *
 * Structs, lists and strings are the caller's, and are only read during the call. A struct starts
 * with its own size, and zero in any other field stands for the default:
 *
 *   faltung_pooling pooling = {.struct_size = sizeof pooling, .sizes = {(int64_t[]){3, 3}, 2}};
 *
 * `axes` ascend, with one for each of `sizes`. By default they are the operand's last ones.
 */
#ifndef FALTUNG_RECIPES_H
#define FALTUNG_RECIPES_H

#include "faltung/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NumPy's functions of arrays */

/* Broadcasts the operand, whose axes become the last ones of `shape`. */
FALTUNG_API faltung_error *faltung_builder_expand(faltung_builder *builder, faltung_value operand,
                                                  faltung_ints shape, faltung_value *result);

/* Undoes the reduction of `axes` of `like` by broadcasting. */
FALTUNG_API faltung_error *faltung_builder_spread_over(faltung_builder *builder,
                                                       faltung_value reduced, faltung_value like,
                                                       faltung_ints axes, faltung_value *result);

/* Moves the `count` axes that start at `from`, so that they start at `to`. */
FALTUNG_API faltung_error *faltung_builder_move_axes(faltung_builder *builder,
                                                     faltung_value operand, int64_t from,
                                                     int64_t to, int64_t count,
                                                     faltung_value *result);

/* Keeps `size` elements along `axis`, which are `step` apart. */
FALTUNG_API faltung_error *faltung_builder_slice_axis(faltung_builder *builder,
                                                      faltung_value operand, int64_t axis,
                                                      int64_t start, int64_t size, int64_t step,
                                                      faltung_value *result);

/* A constant with `value` throughout. Floats round it, and other types must hold it exactly. */
FALTUNG_API faltung_error *faltung_builder_full(faltung_builder *builder, long double value,
                                                faltung_element_type element_type,
                                                faltung_ints shape, faltung_value *result);

/* A constant that holds the identity of "add", "multiply", "maximum" or "minimum" throughout. */
FALTUNG_API faltung_error *faltung_builder_identity(faltung_builder *builder, const char *combiner,
                                                    faltung_element_type element_type,
                                                    faltung_ints shape, faltung_value *result);

/* The result has the operand's type, so that of integers is rounded towards zero. */
FALTUNG_API faltung_error *faltung_builder_mean(faltung_builder *builder, faltung_value operand,
                                                faltung_ints axes, faltung_value *result);

/* Replaces `axis` by the axes of `indices`, which are clamped to it. */
FALTUNG_API faltung_error *faltung_builder_take(faltung_builder *builder, faltung_value operand,
                                                faltung_value indices, int64_t axis,
                                                faltung_value *result);

/* The axes before the last two broadcast. Floats narrower than FALTUNG_F32 give that type. */
FALTUNG_API faltung_error *faltung_builder_matmul(faltung_builder *builder, faltung_value left,
                                                  faltung_value right, faltung_value *result);

/* Padding */

/* Pads with the operand's own elements. `mode` is "edge", "reflect" or "circular". `low` and `high`
 * have an amount for each axis, which may exceed its length. Negative amounts remove elements,
 * after the positive ones have been added. */
FALTUNG_API faltung_error *faltung_builder_pad_by_mode(faltung_builder *builder,
                                                       faltung_value operand, faltung_ints low,
                                                       faltung_ints high, const char *mode,
                                                       faltung_value *result);

/* Resizing */

typedef struct faltung_resizing {
  size_t struct_size;
  /* The result's length along each of `axes`. */
  faltung_ints sizes;
  faltung_ints axes;
  /* For each of `sizes`, the factor that it was rounded from; by default size / length. */
  const double *scales;
  size_t scale_count;
  /* "nearest", the default, takes any type. "linear", "cubic", "lanczos" and "area" take floats and
   * FALTUNG_U8. */
  const char *filter;
  /* Where result i lies in the operand, with a step of 1 / scale:
   *   "half_pixel"              (i + 0.5) * step - 0.5, the default
   *   "asymmetric"              i * step
   *   "half_pixel_for_nearest"  (i + 0.5) * step
   *   "align_corners"           as "asymmetric", with the step (length - 1) / (size - 1)
   *   "half_pixel_corner_step"  as "half_pixel", with that step
   *   "half_pixel_fused"        as "half_pixel", but rounded once even for "linear" in f32 */
  const char *coordinates;
  /* How "nearest" rounds a position: "half_up", the default, or "floor". */
  const char *rounding;
  /* Not 0 widens "linear" and "cubic" as an axis shrinks, which "lanczos" always does. */
  int32_t antialias;
  /* Not 0 computes positions and weights in f32 also where they would be in f64: for FALTUNG_F64,
   * and for sums of FALTUNG_U8. */
  int32_t f32_positions;
} faltung_resizing;

FALTUNG_API faltung_error *faltung_builder_resize(faltung_builder *builder, faltung_value operand,
                                                  const faltung_resizing *resizing,
                                                  faltung_value *result);

/* Pooling. Where `indices` is not NULL, it receives the places of the maxima, as 64-bit row-major
 * positions among the pooled axes. Of equal elements that is the first, but of NaNs the last. */

typedef struct faltung_pooling {
  size_t struct_size;
  /* The window's size along each of `axes`. */
  faltung_ints sizes;
  faltung_ints axes;
  /* By default 1. */
  faltung_ints strides;
  /* A pair (low, high) for each of `axes`. Each amount is less than the window's span. */
  faltung_ints padding;
  faltung_ints dilations;
  /* Not 0 keeps a last window that overhangs the padding, unless it starts past the operand. */
  int32_t ceil_mode;
  /* Not 0 makes an average count the padding among its elements. It never counts an overhang. */
  int32_t count_padding;
  /* What an average divides by; by default the number of its elements. */
  int64_t divisor;
} faltung_pooling;

FALTUNG_API faltung_error *faltung_builder_max_pool(faltung_builder *builder, faltung_value operand,
                                                    const faltung_pooling *pooling,
                                                    faltung_value *indices, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_average_pool(faltung_builder *builder,
                                                        faltung_value operand,
                                                        const faltung_pooling *pooling,
                                                        faltung_value *result);

/* In adaptive pooling, `sizes` are the result's. Result i covers the elements from
 * i * length / size, rounded down, to before (i + 1) * length / size, rounded up. */

FALTUNG_API faltung_error *faltung_builder_adaptive_max_pool(faltung_builder *builder,
                                                             faltung_value operand,
                                                             faltung_ints sizes, faltung_ints axes,
                                                             faltung_value *indices,
                                                             faltung_value *result);

FALTUNG_API faltung_error *
faltung_builder_adaptive_average_pool(faltung_builder *builder, faltung_value operand,
                                      faltung_ints sizes, faltung_ints axes, faltung_value *result);

/* Norms, softmax and attention take floats. They are computed in at least FALTUNG_F32, and the
 * result has the first operand's type. */

/* What a norm has found. These stay in the type that they are computed in, and lack the axes that
 * they are of. */
typedef struct faltung_statistics {
  faltung_value mean;
  faltung_value variance;
  /* 1 / sqrt(variance + epsilon) */
  faltung_value inverse_deviation;
} faltung_statistics;

/* A norm ends by multiplying with `weight` and adding `bias`. Either may be 0 for none, and
 * `statistics` may be NULL. In the first four norms, axis 1 counts channels, and the other operands
 * have an element for each. */

FALTUNG_API faltung_error *faltung_builder_batch_norm(faltung_builder *builder,
                                                      faltung_value operand, faltung_value mean,
                                                      faltung_value variance, faltung_value weight,
                                                      faltung_value bias, double epsilon,
                                                      faltung_value *result);

/* Over each channel of the whole batch. */
FALTUNG_API faltung_error *
faltung_builder_batch_norm_training(faltung_builder *builder, faltung_value operand,
                                    faltung_value weight, faltung_value bias, double epsilon,
                                    faltung_statistics *statistics, faltung_value *result);

/* Over each channel of each example. */
FALTUNG_API faltung_error *
faltung_builder_instance_norm(faltung_builder *builder, faltung_value operand, faltung_value weight,
                              faltung_value bias, double epsilon, faltung_statistics *statistics,
                              faltung_value *result);

/* Over each of `groups` runs of channels of each example. */
FALTUNG_API faltung_error *
faltung_builder_group_norm(faltung_builder *builder, faltung_value operand, faltung_value weight,
                           faltung_value bias, int64_t groups, double epsilon,
                           faltung_statistics *statistics, faltung_value *result);

/* These two are over `axis` and all that follow. `weight` and `bias` broadcast to the operand. */

FALTUNG_API faltung_error *
faltung_builder_layer_norm(faltung_builder *builder, faltung_value operand, faltung_value weight,
                           faltung_value bias, int64_t axis, double epsilon,
                           faltung_statistics *statistics, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_rms_norm(faltung_builder *builder, faltung_value operand,
                                                    faltung_value weight, int64_t axis,
                                                    double epsilon, faltung_value *result);

/* These two are over all of `axes` together. */

FALTUNG_API faltung_error *faltung_builder_softmax(faltung_builder *builder, faltung_value operand,
                                                   faltung_ints axes, faltung_value *result);

FALTUNG_API faltung_error *faltung_builder_log_softmax(faltung_builder *builder,
                                                       faltung_value operand, faltung_ints axes,
                                                       faltung_value *result);

typedef struct faltung_attention {
  size_t struct_size;
  /* Broadcasts to the scores: booleans that say which count, or numbers that are added. A query
   * for which none counts gives zeros. */
  faltung_value mask;
  /* Not 0 lets query i see only the keys up to i. */
  int32_t is_causal;
  /* Not 0 puts `scale` in the place of 1 / sqrt(features). */
  int32_t has_scale;
  double scale;
} faltung_attention;

/* softmax(scale * query * key^T) * value. The last two axes of each are positions and features, and
 * those before them broadcast. The third from the end counts heads: with fewer in `key` or `value`,
 * each serves a run of the query's. `options` may be NULL. */
FALTUNG_API faltung_error *faltung_builder_attention(faltung_builder *builder, faltung_value query,
                                                     faltung_value key, faltung_value value,
                                                     const faltung_attention *options,
                                                     faltung_value *result);

#ifdef __cplusplus
}
#endif

#endif
