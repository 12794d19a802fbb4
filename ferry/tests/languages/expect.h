/* The checks of the test programs in C. A failed one ends the process, and so its job. */
#ifndef FERRY_TESTS_EXPECT_H
#define FERRY_TESTS_EXPECT_H

#include <ferry/ferry.h>
#include <stdio.h>
#include <stdlib.h>

static void expect(int condition, int line) {
  if (condition) return;
  fprintf(stderr, "line %d failed; the last error is: %s\n", line, ferry_last_error());
  exit(1);
}

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == FERRY_OK)

#endif
