/* Pads, resizes and pools from C, and makes the mistakes that only C can. */
#include "faltung/recipes.h"
#include "Expect.h"

enum { resultCount = 6, longestResult = 8 };

static void makeMistakes(faltung_builder *builder, faltung_value x) {
  faltung_value y = 0, indices = 0;
  FAILS(faltung_builder_pad_by_mode(builder, x, INTS(1), INTS(1), NULL, &y), "'mode' is null");
  FAILS(faltung_builder_resize(builder, x, NULL, &y), "'resizing' is null");
  FAILS(faltung_builder_average_pool(builder, x, NULL, &y), "'pooling' is null");

  faltung_resizing resizing = {.sizes = INTS(8), .scale_count = 1};
  FAILS(faltung_builder_resize(builder, x, &resizing, &y), "struct_size");
  resizing.struct_size = sizeof resizing;
  FAILS(faltung_builder_resize(builder, x, &resizing, &y), "'scales' is null");
  resizing = (faltung_resizing){.struct_size = sizeof resizing, .sizes = INTS(INT64_C(1) << 40)};
  faltung_error *error = faltung_builder_resize(builder, x, &resizing, &y);
  EXPECT(error && faltung_error_get_kind(error) == FALTUNG_ERROR_LIMIT);
  FAILS(error, "but the limit is 134217728");

  faltung_pooling pooling = {.struct_size = sizeof pooling, .sizes = {NULL, 1}};
  FAILS(faltung_builder_max_pool(builder, x, &pooling, &indices, &y), "has no data");
  pooling.sizes = INTS(2);
  FAILS(faltung_builder_max_pool(builder, x, &pooling, &indices, NULL), "'result' is null");
  FAILS(faltung_builder_max_pool(builder, 0, &pooling, &indices, &y), "not come from this builder");
  EXPECT(y == 0 && indices == 0);
}

static faltung_bytes *buildModel(void) {
  faltung_builder *builder = NULL;
  faltung_value x = 0, y[resultCount] = {0};
  SUCCEEDS(faltung_builder_create(&builder));
  SUCCEEDS(faltung_builder_argument(builder, "x", FALTUNG_INPUT, FALTUNG_F32, INTS(4), &x));
  makeMistakes(builder, x);

  SUCCEEDS(faltung_builder_pad_by_mode(builder, x, INTS(2), INTS(1), "reflect", &y[0]));
  faltung_resizing resizing = {
      .struct_size = sizeof resizing, .sizes = INTS(8), .filter = "linear"};
  SUCCEEDS(faltung_builder_resize(builder, x, &resizing, &y[1]));
  faltung_pooling pooling = {.struct_size = sizeof pooling, .sizes = INTS(2)};
  SUCCEEDS(faltung_builder_max_pool(builder, x, &pooling, &y[3], &y[2]));
  SUCCEEDS(faltung_builder_convert(builder, y[3], FALTUNG_F32, &y[3]));
  /* A program that was built before `divisor` existed has no such field. */
  pooling.divisor = 100;
  pooling.struct_size = offsetof(faltung_pooling, divisor);
  SUCCEEDS(faltung_builder_average_pool(builder, x, &pooling, &y[4]));
  SUCCEEDS(faltung_builder_adaptive_max_pool(builder, x, INTS(2), INTS(0), NULL, &y[5]));

  faltung_bytes *text = NULL;
  SUCCEEDS(faltung_builder_finish(builder, y, resultCount, &text));
  faltung_builder_free(builder);
  return text;
}

int main(void) {
  float x[] = {4, 8, 0, 16}, got[resultCount][longestResult] = {{0}};
  const float wanted[resultCount][longestResult] = {{0, 8, 4, 8, 0, 16, 0},
                                                    {4, 5, 7, 6, 2, 4, 12, 16},
                                                    {8, 8, 16},
                                                    {1, 1, 3},
                                                    {6, 4, 8},
                                                    {8, 16}};
  const size_t lengths[resultCount] = {7, 8, 3, 3, 3, 2};
  faltung_buffer results[resultCount];
  for (int i = 0; i < resultCount; ++i)
    results[i] = (faltung_buffer){got[i], lengths[i] * sizeof(float)};

  faltung_bytes *text = buildModel();
  runOnce(text, (faltung_buffer){x, sizeof x}, results, resultCount);
  for (int i = 0; i < resultCount; ++i)
    for (size_t j = 0; j < lengths[i]; ++j)
      EXPECT(got[i][j] == wanted[i][j]);
  faltung_bytes_free(text);
  return failures > 0;
}
