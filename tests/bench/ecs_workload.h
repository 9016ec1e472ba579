/* What the two sides of the ECS benchmarks share, in C and C++: the data, the clock and the checks.
 *
 * Each program runs the one workload that its argument names, and prints its figure. */
#ifndef BENCH_ECS_WORKLOAD_H
#define BENCH_ECS_WORKLOAD_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/random.h"

enum { ENTITIES = 1000000, MOVES = 100, ROUNDS = 5 };

/* Every value is a small multiple of this, so that no sum is rounded. */
#define DT 0.25F

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

static inline __attribute__((noreturn)) void give_up(const char *what) {
    (void)fprintf(stderr, "the workload's check failed: %s\n", what);
    exit(1);
}

typedef struct vec2 {
    float x, y;
} vec2;

static inline vec2 position_after(size_t entity, int moves) {
    vec2 place = {(float)(entity % 1024) + (float)(entity % 7 + 1) * DT * (float)moves,
                  (float)(entity >> 10) - DT * (float)moves};
    return place;
}

static inline vec2 velocity_of(size_t entity) {
    vec2 speed = {(float)(entity % 7 + 1), -1};
    return speed;
}

static inline bool has_moved(const vec2 *place, size_t entity, int moves) {
    vec2 expected = position_after(entity, moves);
    return place && place->x == expected.x && place->y == expected.y;
}

/* Each entity has each tag with a chance of one in two. */
static inline bool has_tag(size_t entity, unsigned tag) {
    uint64_t seed = entity;
    return random_next(&seed) >> tag & 1;
}

static inline bool passes_filter(size_t entity) {
    return has_tag(entity, 0) && has_tag(entity, 1) && (has_tag(entity, 2) || has_tag(entity, 3)) &&
           !has_tag(entity, 4);
}

/* The numbers below ENTITIES, shuffled. */
static inline const uint32_t *random_order(void) {
    static uint32_t order[ENTITIES];
    uint64_t seed = 1;
    for (uint32_t i = 0; i < ENTITIES; i++) {
        uint32_t other = random_below(&seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static inline double sum_of_x(void) {
    double sum = 0;
    for (size_t i = 0; i < ENTITIES; i++) {
        sum += position_after(i, 0).x;
    }
    return sum;
}

/* User and system time, so page faults count and other programs do not. */
static inline double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double ns_each(double start_ns, int passes) {
    return (cpu_ns() - start_ns) / passes / (int)ENTITIES;
}

static inline double resident_bytes_each(void) {
    char line[128], *after_size;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    (void)strtod(line, &after_size);
    return strtod(after_size, NULL) * (double)sysconf(_SC_PAGESIZE) / (int)ENTITIES;
}

typedef struct workload {
    const char *name;
    double (*run)(void);
} workload;

static inline int run_workload(const workload *workloads, size_t count, int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < count; i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            return printf("%g\n", workloads[i].run()) < 0;
        }
    }
    (void)fprintf(stderr, "Usage: %s WORKLOAD\n", argv[0]);
    return 2;
}

#endif
