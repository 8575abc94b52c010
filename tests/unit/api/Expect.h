/* What the tests in C share. A test returns whether there were `failures`. */
#pragma once

#include "faltung/compiler.h"

#include <stdio.h>
#include <string.h>

#define INTS(...)                                                                                  \
  (faltung_ints) {                                                                                 \
    (const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)             \
  }
#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define SUCCEEDS(call) expectError(call, NULL, __LINE__)
#define FAILS(call, message) expectError(call, message, __LINE__)

static int failures = 0;

static void expect(int holds, const char *what, int line) {
  if (!holds)
    fprintf(stderr, "line %d: %s\n", line, what);
  failures += !holds;
}

static void expectError(faltung_error *error, const char *wanted, int line) {
  const char *message = error ? faltung_error_message(error) : "no error";
  expect(wanted ? error && strstr(message, wanted) : !error, message, line);
  faltung_error_free(error);
}

/* Compiles a model that has one input and no weights, and runs it. */
static inline void runOnce(const faltung_bytes *text, faltung_buffer input, faltung_buffer *results,
                           size_t resultCount) {
  faltung_bytes *artifact = NULL;
  faltung_model *model = NULL;
  faltung_instance *instance = NULL;
  SUCCEEDS(faltung_compile(faltung_bytes_data(text), faltung_bytes_size(text), NULL, &artifact));
  SUCCEEDS(faltung_model_load_from_memory(faltung_bytes_data(artifact),
                                          faltung_bytes_size(artifact), NULL, &model));
  SUCCEEDS(faltung_model_bind(model, NULL, 0, NULL, &instance));
  SUCCEEDS(faltung_instance_run(instance, &input, 1, results, resultCount, NULL));
  faltung_instance_free(instance);
  faltung_model_free(model);
  faltung_bytes_free(artifact);
}
