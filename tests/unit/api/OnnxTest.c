/* ONNX from C. */
#include "faltung/onnx.h"
#include "Expect.h"

/* g (float[n, 2] x) => (y) <float[2] w = {2, 10}> { y = Mul(x, w) } */
static const unsigned char file[] = {
    8,   9,  58,  65,  10, 14, 10, 1,  120, 10, 1,  119, 18, 1, 121, 34, 3,  77, 117,
    108, 18, 1,   103, 42, 17, 8,  2,  16,  1,  34, 8,   0,  0, 0,   64, 0,  0,  32,
    65,  66, 1,   119, 90, 20, 10, 1,  120, 18, 15, 10,  13, 8, 1,   18, 9,  10, 3,
    18,  1,  110, 10,  2,  8,  2,  98, 3,   10, 1,  121, 66, 4, 10,  0,  16, 17};

static void testCompiling(const faltung_onnx *model) {
  faltung_bytes *artifact = NULL;
  FAILS(faltung_compile(file, sizeof file, NULL, &artifact),
        "f32[n,2], so its shape must be given");
  FAILS(faltung_onnx_compile(model, &INTS(2, 3), 1, NULL, &artifact), "cannot be f32[2,3]");
  SUCCEEDS(faltung_onnx_compile(model, &INTS(2, 2), 1, NULL, &artifact));

  faltung_model *loaded = NULL;
  faltung_instance *instance = NULL;
  float x[] = {1, 2, 3, 4}, y[4] = {0};
  faltung_buffer input = {x, sizeof x}, result = {y, sizeof y};
  SUCCEEDS(faltung_model_load_from_memory(faltung_bytes_data(artifact),
                                          faltung_bytes_size(artifact), NULL, &loaded));
  SUCCEEDS(faltung_model_bind(loaded, NULL, 0, NULL, &instance));
  SUCCEEDS(faltung_instance_run(instance, &input, 1, &result, 1, NULL));
  EXPECT(y[0] == 2 && y[1] == 20 && y[2] == 6 && y[3] == 40);
  faltung_instance_free(instance);
  faltung_model_free(loaded);
  faltung_bytes_free(artifact);
}

int main(void) {
  faltung_onnx *model = NULL;
  EXPECT(faltung_is_onnx(file, sizeof file) && !faltung_is_onnx("module {}", 9));
  FAILS(faltung_onnx_open(NULL, NULL, 0, &model), "'path' is null");
  FAILS(faltung_onnx_open("no such model.onnx", NULL, 0, &model), "cannot read no such model.onnx");
  FAILS(faltung_onnx_open(NULL, file, sizeof file / 2, &model), "cut off or damaged");
  SUCCEEDS(faltung_onnx_open(NULL, file, sizeof file, &model));

  faltung_onnx_tensor tensor = {.name = ""};
  EXPECT(faltung_onnx_input_count(model) == 1);
  FAILS(faltung_onnx_input(model, 1, &tensor), "the model has 1 inputs");
  SUCCEEDS(faltung_onnx_input(model, 0, &tensor));
  EXPECT(strcmp(tensor.name, "x") == 0 && tensor.shape.size == 2 && tensor.shape.data[0] == -1);
  testCompiling(model);

  faltung_imported *imported = NULL;
  SUCCEEDS(faltung_onnx_import(model, &INTS(5, 2), 1, &imported));
  faltung_onnx_free(model);
  EXPECT(strstr(faltung_imported_text(imported), "tensor<5x2xf32>") != NULL);
  EXPECT(faltung_imported_weight_count(imported) == 1);
  SUCCEEDS(faltung_imported_weight(imported, 0, &tensor));
  EXPECT(strcmp(tensor.name, "w") == 0 && tensor.element_type == FALTUNG_F32 &&
         tensor.byte_size == 2 * sizeof(float) && ((const float *)tensor.data)[1] == 10);
  faltung_imported_free(imported);
  return failures != 0;
}
