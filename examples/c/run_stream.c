/* Runs a saved stream with one input and one result as a filter, from standard input to standard
 * output:
 *
 *   faltung compile model.mlir --weights model.safetensors --stream-axis 1 -o stream.faltung
 *   cc run_stream.c $(pkg-config --cflags --libs faltung-runtime) -o run_stream
 *   ./run_stream stream.faltung < frames.raw > results.raw
 *
 * Both are raw data, frame after frame. A frame is a row-major tensor with one position along the
 * streamed axis.
 */
#include <faltung/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void fail(const char *reason) {
  fprintf(stderr, "error: %s\n", reason);
  exit(1);
}

static void check(faltung_error *error) {
  if (error)
    fail(faltung_error_message(error));
}

/* A piece has a block for each index of the axes before the streamed one, and each block has a row
 * for each frame. */
static int write_frames(void *model, const faltung_piece *piece) {
  const faltung_tensor_info *result = faltung_model_tensor(model, FALTUNG_RESULT, piece->result);
  size_t blocks = 1, length = piece->length;
  for (int axis = 0; axis < result->stream_axis; ++axis)
    blocks *= result->shape[axis];
  for (size_t frame = 0; frame < length; ++frame)
    for (size_t block = 0; block < blocks; ++block) {
      size_t row = piece->size / blocks / length;
      fwrite((const char *)piece->data + (block * length + frame) * row, 1, row, stdout);
    }
  if (fflush(stdout) == 0 && !ferror(stdout))
    return 0;
  perror("standard output");
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2)
    fail("usage: run_stream MODEL < FRAMES > RESULTS");
  faltung_model *model = NULL;
  faltung_instance *instance = NULL;
  faltung_stream *stream = NULL;
  check(faltung_model_load(argv[1], NULL, &model));
  if (faltung_model_tensor_count(model, FALTUNG_RESULT) != 1)
    fail("the model must have one result");
  check(faltung_model_bind(model, NULL, 0, NULL, &instance));
  check(faltung_stream_create(instance, NULL, 0, write_frames, model, &stream));

  const faltung_tensor_info *input = faltung_model_tensor(model, FALTUNG_INPUT, 0);
  faltung_buffer frame = {NULL, input->byte_size / input->shape[input->stream_axis]};
  frame.data = malloc(frame.size);
  if (!frame.data)
    fail("out of memory");
  size_t size = 0;
  while ((size = fread(frame.data, 1, frame.size, stdin)) == frame.size)
    check(faltung_stream_push(stream, frame, 1, NULL));
  if (size > 0 || ferror(stdin))
    fail("the input cannot be read, or ends within a frame");
  check(faltung_stream_flush(stream, NULL));

  free(frame.data);
  faltung_stream_free(stream);
  faltung_instance_free(instance);
  faltung_model_free(model);
  return 0;
}
