/* The seed of the run in hand and its last operations, which a failure or a crash prints.
 *
 * With TEST_TRACE set, each is printed as it happens. */
#ifndef SUPPORT_TRAIL_H
#define SUPPORT_TRAIL_H

#include "support/value.h"

void trail_begin(uint64_t seed);

/* `who` must last as long as the run. Gives the value packed, until the next note. */
wd_bytes trail_note(const char *who, value what);

/* What a failure is about, until it is set to nil again. */
void trail_checking(value subject);

/* Only for TEST_TRACE. */
void trail_detail(const char *to, value what);

/* Operations, over all runs. */
void trail_count(void);
uint64_t trail_operations(void);

_Noreturn void trail_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define REQUIRE(condition, ...) ((condition) ? (void)0 : trail_fail(__VA_ARGS__))

#endif
