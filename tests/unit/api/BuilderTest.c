/* Builds, compiles and runs a model from C, and makes the mistakes that only C can. */
#include "Expect.h"

static faltung_bytes *buildModel(void) {
  faltung_builder *builder = NULL;
  faltung_value x = 0, w = 0, y = 0;
  SUCCEEDS(faltung_builder_create(&builder));
  SUCCEEDS(faltung_builder_argument(builder, "x", FALTUNG_INPUT, FALTUNG_F32, INTS(1, 1, 4), &x));
  SUCCEEDS(faltung_builder_argument(builder, "w", FALTUNG_WEIGHT, FALTUNG_F32, INTS(1, 1, 2), &w));
  SUCCEEDS(faltung_builder_set_location(builder, "net.c", 12, 3, "stem"));

  faltung_convolution convolution;
  faltung_convolution_init(&convolution, sizeof(convolution));
  convolution.padding = INTS(1, 0, 1, 0);
  FAILS(faltung_builder_convolution(builder, x, w, &convolution, &y),
        "net.c:12:3: error: in stem: convolution: padding has 2 pairs, but the window has 1");
  EXPECT(y == 0);
  FAILS(faltung_builder_convolution(builder, x, w, NULL, &y), "'convolution' is null");
  FAILS(faltung_builder_convolution(builder, x, 0, &convolution, &y), "not come from this builder");
  FAILS(faltung_builder_reshape(NULL, x, INTS(4), &y), "'builder' is null");
  FAILS(faltung_builder_reshape(builder, x, (faltung_ints){NULL, 2}, &y), "has no data");
  FAILS(faltung_builder_dot_general(builder, x, x, INTS(2), INTS(2), INTS(0), INTS(0), 99, &y),
        "99 is not an element type");

  convolution.padding = INTS(1, 0);
  SUCCEEDS(faltung_builder_convolution(builder, x, w, &convolution, &y));
  SUCCEEDS(faltung_builder_elementwise(builder, "abs", &y, 1, &y));
  faltung_element_type type = FALTUNG_BOOL;
  faltung_ints shape = {NULL, 0};
  SUCCEEDS(faltung_builder_type_of(builder, y, &type, &shape));
  EXPECT(type == FALTUNG_F32 && shape.size == 3 && shape.data[2] == 4);

  faltung_bytes *text = NULL;
  SUCCEEDS(faltung_builder_finish(builder, &y, 1, &text));
  faltung_builder_free(builder);
  return text;
}

static void runModel(const faltung_bytes *artifact) {
  float x[] = {1, 2, 4, 8}, w[] = {1, -2}, y[4] = {0};
  faltung_model *model = NULL;
  faltung_instance *instance = NULL;
  SUCCEEDS(faltung_model_load_from_memory(faltung_bytes_data(artifact),
                                          faltung_bytes_size(artifact), NULL, &model));
  SUCCEEDS(faltung_model_bind(model, &(faltung_buffer){w, sizeof(w)}, 1, NULL, &instance));
  SUCCEEDS(faltung_instance_run(instance, &(faltung_buffer){x, sizeof(x)}, 1,
                                &(faltung_buffer){y, sizeof(y)}, 1, NULL));
  EXPECT(y[0] == 2 && y[1] == 3 && y[2] == 6 && y[3] == 12);
  faltung_instance_free(instance);
  faltung_model_free(model);
}

/* A caller whose header is older or newer than the library's. */
static void passOtherStructs(const char *model, size_t size) {
  faltung_bytes *output = NULL;
  /* Release 0.1.0 has the size and seven strings. What follows them is not to be read. */
  faltung_compile_options older;
  memset(&older, 0xff, sizeof(older));
  memset(&older, 0, 64);
  older.struct_size = 64;
  older.conv3d = "native";
  FAILS(faltung_compile(model, size, &older, &output), "conv3d is for the target 'ttnn'");
  older.target = "ttnn";
  SUCCEEDS(faltung_compile(model, size, &older, &output));
  EXPECT(strstr(faltung_bytes_data(output), "def forward(") != NULL);
  faltung_bytes_free(output);

  struct {
    faltung_compile_options known;
    int64_t later;
  } newer = {FALTUNG_COMPILE_OPTIONS_INIT, 0};
  newer.known.struct_size = sizeof(newer);
  SUCCEEDS(faltung_check_compile_options(&newer.known));
  newer.later = 1;
  FAILS(faltung_check_compile_options(&newer.known), "a field that needs a newer release");

  faltung_convolution convolution;
  int64_t shape[3] = {0};
  memset(&convolution, 0xff, sizeof(convolution));
  faltung_convolution_init(&convolution, offsetof(faltung_convolution, padding));
  convolution.strides = INTS(2);
  SUCCEEDS(faltung_convolution_infer_shape(&convolution, INTS(1, 1, 8), INTS(3, 1, 2), shape));
  EXPECT(shape[1] == 3 && shape[2] == 4);
}

static void passOptionsByName(const char *model, size_t size) {
  faltung_bytes *artifact = NULL;
  faltung_compile_options options = FALTUNG_COMPILE_OPTIONS_INIT;
  options.more_count = 1;
  FAILS(faltung_check_compile_options(&options), "'more' is null");
  options.more = &(faltung_option){"memory", "1K"};
  FAILS(faltung_check_compile_options(&options), "unknown option memory; there are entry, ");
  options.more = &(faltung_option){"memory-limit", "1K"};
  FAILS(faltung_compile(model, size, &options, &artifact), "but the memory limit is 1.00 KiB");
  options.more = &(faltung_option){"memory-limit", "1G"};
  SUCCEEDS(faltung_compile(model, size, &options, &artifact));
  runModel(artifact);
  faltung_bytes_free(artifact);
  options.more = &(faltung_option){"tune", "true"};
  SUCCEEDS(faltung_compile(model, size, &options, &artifact));
  runModel(artifact);
  faltung_bytes_free(artifact);
  options.cpu = "aarch64";
  FAILS(faltung_check_compile_options(&options), "tune times plans on this machine");
}

int main(void) {
  faltung_bytes *text = buildModel(), *artifact = NULL, *report = NULL, *legal = NULL;
  const char *model = faltung_bytes_data(text);
  size_t size = faltung_bytes_size(text);

  faltung_compile_options options = FALTUNG_COMPILE_OPTIONS_INIT;
  options.math = "loose";
  FAILS(faltung_compile(model, size, &options, &artifact), "math must be 'fast' or 'strict'");
  options.math = "strict";
  SUCCEEDS(faltung_compile(model, size, &options, &artifact));
  runModel(artifact);
  passOtherStructs(model, size);
  passOptionsByName(model, size);

  SUCCEEDS(faltung_inspect(faltung_bytes_data(artifact), faltung_bytes_size(artifact), INTS(1),
                           NULL, &report));
  EXPECT(strstr(faltung_bytes_data(report), "net.c:12:3 in stem") != NULL);
  SUCCEEDS(faltung_legalize(model, size, "conv2d", NULL, &legal));
  EXPECT(strstr(faltung_bytes_data(legal), "[b, 0, 1, f]") != NULL);

  faltung_bytes_free(legal);
  faltung_bytes_free(report);
  faltung_bytes_free(artifact);
  faltung_bytes_free(text);
  return failures > 0;
}
