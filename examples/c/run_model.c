/* Runs a compiled model, with the weights that it stores, on files of raw row-major data:
 *
 *   faltung compile model.mlir --weights model.safetensors -o model.faltung
 *   cc run_model.c $(pkg-config --cflags --libs faltung-runtime) -o run_model
 *   ./run_model model.faltung INPUT... RESULT...
 *
 * If the model has several sizes, each INPUT is a file and its shape, such as x.raw 4x3x224x224.
 */
#include <faltung/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void fail(const char *subject, const char *reason) {
  fprintf(stderr, "%s: %s\n", subject, reason);
  exit(1);
}

static void check(faltung_error *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", faltung_error_message(error));
  faltung_error_free(error);
  exit(1);
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    fail("error", "out of memory");
  return memory;
}

/* `words` has a file and a shape for each input. A scalar's shape is "". */
static size_t find_size(const faltung_model *model, char **words, size_t count) {
  enum { most_axes = 16 };
  faltung_shape *shapes = allocate(count, sizeof *shapes);
  int64_t (*extents)[most_axes] = allocate(count, sizeof *extents);
  for (size_t i = 0; i < count; ++i) {
    shapes[i].extents = extents[i];
    for (char *text = words[2 * i + 1], *end = NULL; *text; text = end + (*end == 'x')) {
      long long extent = strtoll(text, &end, 10);
      if (end == text || shapes[i].rank == most_axes)
        fail(words[2 * i + 1], "is not a shape");
      extents[i][shapes[i].rank++] = extent;
    }
  }
  size_t size = 0;
  check(faltung_model_find_size(model, shapes, count, &size));
  free(extents);
  free(shapes);
  return size;
}

static faltung_buffer *allocate_buffers(const faltung_model *model, size_t size,
                                        faltung_role role) {
  size_t count = faltung_model_tensor_count(model, role);
  faltung_buffer *buffers = allocate(count, sizeof *buffers);
  for (size_t i = 0; i < count; ++i) {
    buffers[i].size = faltung_model_tensor_of_size(model, size, role, i)->byte_size;
    buffers[i].data = allocate(buffers[i].size, 1);
  }
  return buffers;
}

static void free_buffers(faltung_buffer *buffers, size_t count) {
  for (size_t i = 0; i < count; ++i)
    free(buffers[i].data);
  free(buffers);
}

static void read_file(const char *path, faltung_buffer buffer) {
  FILE *file = fopen(path, "rb");
  if (!file || fread(buffer.data, 1, buffer.size, file) != buffer.size || fgetc(file) != EOF)
    fail(path, "cannot be read, or is not the size of its input");
  fclose(file);
}

static void write_file(const char *path, faltung_buffer buffer) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(buffer.data, 1, buffer.size, file) != buffer.size || fclose(file) != 0)
    fail(path, "cannot be written");
}

int main(int argc, char **argv) {
  if (argc < 2)
    fail("usage", "run_model MODEL INPUT... RESULT...");
  faltung_model *model = NULL;
  check(faltung_model_load(argv[1], NULL, &model));
  size_t input_count = faltung_model_tensor_count(model, FALTUNG_INPUT);
  size_t result_count = faltung_model_tensor_count(model, FALTUNG_RESULT);
  printf("%zu inputs, %zu results, code for %s, peak memory %lld bytes\n", input_count,
         result_count, faltung_model_cpu(model), (long long)faltung_model_peak_memory(model));
  int has_sizes = faltung_model_size_count(model) > 1;
  size_t input_words = has_sizes ? 2 : 1;
  if ((size_t)argc != 2 + input_words * input_count + result_count)
    fail("usage", has_sizes
                      ? "give a file and a shape for each input, and then a file for each result"
                      : "give a file for each input, and then one for each result");
  faltung_run_options options = FALTUNG_RUN_OPTIONS_INIT;
  if (has_sizes)
    options.size = find_size(model, argv + 2, input_count);

  faltung_instance *instance = NULL;
  check(faltung_model_bind(model, NULL, 0, NULL, &instance));

  faltung_buffer *inputs = allocate_buffers(model, options.size, FALTUNG_INPUT);
  faltung_buffer *results = allocate_buffers(model, options.size, FALTUNG_RESULT);
  for (size_t i = 0; i < input_count; ++i)
    read_file(argv[2 + input_words * i], inputs[i]);
  check(faltung_instance_run_with(instance, inputs, input_count, results, result_count, &options));
  for (size_t i = 0; i < result_count; ++i)
    write_file(argv[2 + input_words * input_count + i], results[i]);

  free_buffers(results, result_count);
  free_buffers(inputs, input_count);
  faltung_instance_free(instance);
  faltung_model_free(model);
  return 0;
}
