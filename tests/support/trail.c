#include "support/trail.h"

#include <criterion/criterion.h>
#include <execinfo.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "protocol/pack.h"

enum { KEPT_NOTES = 30 };

typedef struct note {
    const char *who;
    wd_buffer packed;
} note;

/* A signal handler has no other way to it. */
static struct {
    uint64_t seed, operations, noted;
    bool traces;
    value subject;
    note notes[KEPT_NOTES];
} trail;

static void print_trail(void) {
    for (uint64_t i = trail.noted - WD_MIN(trail.noted, KEPT_NOTES); i < trail.noted; i++) {
        const note *one = &trail.notes[i % KEPT_NOTES];
        value what;
        if (!trail.traces && unpack_next(wd_buffer_bytes(&one->packed), &(size_t){0}, &what)) {
            fprintf(stderr, "  %-8s %s\n", one->who, shown(what));
        }
    }
    fprintf(stderr, "Failed after %" PRIu64 " operations. Replay with TEST_SEED=%" PRIu64 "\n",
            trail.operations, trail.seed);
}

static void on_crash(int number) {
    fprintf(stderr, "Crashed with TEST_SEED=%" PRIu64 "\n", trail.seed);
    void *frames[32];
    backtrace_symbols_fd(frames, backtrace(frames, WD_COUNT(frames)), STDERR_FILENO);
    print_trail();
    raise(number);
}

void trail_begin(uint64_t seed) {
    trail.seed = seed;
    trail.noted = 0;
    trail.traces = getenv("TEST_TRACE");
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
#ifndef __SANITIZE_ADDRESS__ /* which reports it better, and then aborts */
    sigaction(SIGSEGV, &action, NULL);
#endif
}

wd_bytes trail_note(const char *who, value what) {
    note *one = &trail.notes[trail.noted++ % KEPT_NOTES];
    one->who = who;
    one->packed.size = 0;
    wd_pack_object(&one->packed, &what);
    if (trail.traces) {
        fprintf(stderr, "  %-8s %s\n", who, shown(what));
    }
    return wd_buffer_bytes(&one->packed);
}

void trail_checking(value subject) {
    trail.subject = subject;
}

void trail_detail(const char *to, value what) {
    if (trail.traces) {
        fprintf(stderr, "    to %s %s\n", to, shown(what));
    }
}

void trail_count(void) {
    trail.operations++;
}

uint64_t trail_operations(void) {
    return trail.operations;
}

void trail_fail(const char *format, ...) {
    print_trail();
    if (!is_nil(trail.subject)) {
        fprintf(stderr, "For %s:\n", shown(trail.subject));
    }
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    cr_assert_fail("seed %" PRIu64, trail.seed);
    abort();
}
