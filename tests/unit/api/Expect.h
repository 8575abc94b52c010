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
