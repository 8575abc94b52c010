/* Norms and attention from C, where operands and results can be left out. */
#include "Expect.h"
#include "faltung/recipes.h"

#include <math.h>

enum { resultCount = 6, longestResult = 4 };

static faltung_bytes *buildModel(void) {
  faltung_builder *builder = NULL;
  faltung_value x = 0, weight = 0, y[resultCount] = {0};
  const float weights[] = {2, 10};
  SUCCEEDS(faltung_builder_create(&builder));
  SUCCEEDS(faltung_builder_argument(builder, "x", FALTUNG_INPUT, FALTUNG_F32, INTS(2, 2), &x));
  SUCCEEDS(
      faltung_builder_constant(builder, FALTUNG_F32, INTS(2), weights, sizeof weights, &weight));

  faltung_statistics statistics = {0};
  FAILS(faltung_builder_group_norm(builder, x, 0, 0, 3, 0, &statistics, &y[0]), "into 3 groups");
  FAILS(faltung_builder_layer_norm(builder, x, 0, 0, 1, 0, &statistics, NULL), "'result' is null");
  FAILS(faltung_builder_rms_norm(builder, x, 7, 1, 0, &y[0]), "not come from this builder");
  FAILS(faltung_builder_batch_norm(builder, x, 0, weight, 0, 0, 0, &y[0]),
        "not come from this builder");
  FAILS(faltung_builder_identity(builder, NULL, FALTUNG_F32, INTS(1), &y[0]), "'combiner' is null");
  faltung_attention options = {.is_causal = 1, .has_scale = 1};
  FAILS(faltung_builder_attention(builder, x, x, x, &options, &y[0]), "struct_size");
  EXPECT(y[0] == 0 && statistics.mean == 0);

  SUCCEEDS(faltung_builder_layer_norm(builder, x, weight, 0, 1, 0, &statistics, &y[0]));
  y[1] = statistics.variance;
  SUCCEEDS(faltung_builder_batch_norm_training(builder, x, 0, weight, 0, NULL, &y[2]));
  SUCCEEDS(faltung_builder_softmax(builder, x, INTS(1), &y[3]));
  options.struct_size = sizeof options;
  SUCCEEDS(faltung_builder_attention(builder, x, x, x, &options, &y[4]));
  SUCCEEDS(faltung_builder_attention(builder, x, x, x, NULL, &y[5]));

  faltung_bytes *text = NULL;
  SUCCEEDS(faltung_builder_finish(builder, y, resultCount, &text));
  faltung_builder_free(builder);
  return text;
}

int main(void) {
  float x[] = {1, -1, 0, 4}, got[resultCount][longestResult] = {{0}};
  /* With a scale of 0, attention averages what it sees. By default the first query has the scores
   * (2, -4) / sqrt(2), and so the weights (0.985834, 0.014166). */
  const float wanted[resultCount][longestResult] = {
      {2, -10, -2, 10},    {1, 4},
      {3, 9, 1, 11},       {0.880797f, 0.119203f, 0.017986f, 0.982014f},
      {1, -1, 0.5f, 1.5f}, {0.985834f, -0.929170f, 0, 4}};
  faltung_buffer results[resultCount];
  for (int i = 0; i < resultCount; ++i)
    results[i] = (faltung_buffer){got[i], (i == 1 ? 2 : 4) * sizeof(float)};

  faltung_bytes *text = buildModel();
  runOnce(text, (faltung_buffer){x, sizeof x}, results, resultCount);
  for (int i = 0; i < resultCount; ++i)
    for (int j = 0; j < longestResult; ++j)
      EXPECT(fabsf(got[i][j] - wanted[i][j]) < 1e-5f);
  faltung_bytes_free(text);
  return failures > 0;
}
