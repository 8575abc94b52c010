/* Reads and writes ONNX models. It is part of libfaltung_compiler, and follows faltung/compiler.h.
 *
 * faltung_compile takes ONNX as well. These functions are for a model with symbolic sizes or with
 * weights in other files, and for one that is wanted as StableHLO.
 */
#ifndef FALTUNG_ONNX_H
#define FALTUNG_ONNX_H

#include "faltung/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether a file that starts with these bytes is ONNX. It may still be damaged. */
FALTUNG_API int faltung_is_onnx(const void *bytes, size_t size);

/* A model with its own copy of its weights. Owned by the caller. It never changes, so any number of
 * threads may use it at once. */
typedef struct faltung_onnx faltung_onnx;

/* Reads `bytes`, or if they are NULL the file at `path`. Weights in other files are looked for
 * beside `path`, which may be NULL if there are none. */
FALTUNG_API faltung_error *faltung_onnx_open(const char *path, const void *bytes, size_t size,
                                             faltung_onnx **model);
FALTUNG_API void faltung_onnx_free(faltung_onnx *model);

/* The pointers are valid as long as what they came from. */
typedef struct faltung_onnx_tensor {
  const char *name;
  faltung_element_type element_type;
  /* A symbolic size is -1. */
  faltung_ints shape;
  /* NULL for an input. */
  const void *data;
  size_t byte_size;
} faltung_onnx_tensor;

FALTUNG_API size_t faltung_onnx_input_count(const faltung_onnx *model);
FALTUNG_API faltung_error *faltung_onnx_input(const faltung_onnx *model, size_t index,
                                              faltung_onnx_tensor *input);

/* In the next two, `shapes` has those of the first `shape_count` inputs. Any other input takes a
 * symbolic size from one that has the same symbol. */

/* Gives what `faltung compile` writes, with the weights. `options` may be NULL. */
FALTUNG_API faltung_error *faltung_onnx_compile(const faltung_onnx *model,
                                                const faltung_ints *shapes, size_t shape_count,
                                                const faltung_compile_options *options,
                                                faltung_bytes **output);

/* One size of a model, as StableHLO and the weights that it takes after its inputs. Owned by the
 * caller. It never changes, and may outlive the model, with which it shares the weights. */
typedef struct faltung_imported faltung_imported;

FALTUNG_API faltung_error *faltung_onnx_import(const faltung_onnx *model,
                                               const faltung_ints *shapes, size_t shape_count,
                                               faltung_imported **imported);
FALTUNG_API void faltung_imported_free(faltung_imported *imported);

FALTUNG_API const char *faltung_imported_text(const faltung_imported *imported);
FALTUNG_API size_t faltung_imported_weight_count(const faltung_imported *imported);
FALTUNG_API faltung_error *faltung_imported_weight(const faltung_imported *imported, size_t index,
                                                   faltung_onnx_tensor *weight);

/* Writes a model of any form that faltung_compile takes as ONNX, as the target "onnx" does whatever
 * target `options` name. `weights` are values for its arguments, by name, and are only read during
 * the call. The file at `path` appears whole or not at all, and external weights go to `path` with
 * ".data" added. With a NULL `path`, this only checks that the model can be written. `summary`
 * receives a line that counts the nodes. */
FALTUNG_API faltung_error *faltung_onnx_write(const void *model, size_t size,
                                              const faltung_onnx_tensor *weights,
                                              size_t weight_count,
                                              const faltung_compile_options *options,
                                              const char *path, faltung_bytes **summary);

#ifdef __cplusplus
}
#endif

#endif
