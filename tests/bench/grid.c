/* Finds each unit's nearest enemy with a grid, as a C server would by hand.
 *
 * It reads the side of the square, the radius, the ticks and the number of units, and then each
 * unit's x and y. Odd and even units are enemies. It prints the nanoseconds for one search, and the
 * sum of the answers, which count from 1. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "base/memory.h"

typedef struct unit {
    float x, y;
    uint32_t id, team;
} unit;

typedef struct grid {
    float radius;
    size_t width;
    uint32_t *starts; /* of each cell's units */
    unit *units;
} grid;

static size_t cell_of(const grid *self, const unit *one) {
    return ((size_t)(one->y / self->radius) + 1) * self->width + (size_t)(one->x / self->radius) +
           1;
}

static void fill(grid *self, const unit *units, size_t count) {
    size_t cells = self->width * self->width;
    self->starts = wd_alloc_zeroed(cells + 1, sizeof *self->starts);
    self->units = wd_alloc(count * sizeof *units);
    for (size_t i = 0; i < count; i++) {
        self->starts[cell_of(self, &units[i])]++;
    }
    for (size_t cell = 1; cell <= cells; cell++) {
        self->starts[cell] += self->starts[cell - 1];
    }
    for (size_t i = count; i--;) {
        self->units[--self->starts[cell_of(self, &units[i])]] = units[i];
    }
}

static uint32_t nearest_enemy(const grid *self, const unit *one) {
    size_t middle = cell_of(self, one);
    float least = self->radius * self->radius;
    uint32_t found = 0;
    for (size_t row = middle - self->width; row <= middle + self->width; row += self->width) {
        for (uint32_t i = self->starts[row - 1]; i < self->starts[row + 2]; i++) {
            const unit *other = &self->units[i];
            float dx = other->x - one->x, dy = other->y - one->y, squared = dx * dx + dy * dy;
            if (squared <= least && other->team != one->team &&
                (squared < least || !found || other->id < found)) {
                least = squared;
                found = other->id;
            }
        }
    }
    return found;
}

static double read_number(void) {
    char line[64];
    WD_CHECK(fgets(line, sizeof line, stdin));
    return strtod(line, NULL);
}

int main(void) {
    double side = read_number(), radius = read_number();
    size_t ticks = (size_t)read_number(), count = (size_t)read_number();
    unit *units = wd_alloc(count * sizeof *units);
    for (uint32_t id = 1; id <= count; id++) {
        float x = (float)read_number();
        units[id - 1] = (unit){x, (float)read_number(), id, id % 2};
    }
    grid cells = {.radius = (float)radius, .width = (size_t)(side / radius) + 3};
    fill(&cells, units, count);

    uint64_t total = 0;
    clock_t before = clock();
    for (size_t i = 0; i < ticks * count; i++) {
        total += nearest_enemy(&cells, &units[i % count]);
    }
    double spent_ns = (double)(clock() - before) * 1e9 / CLOCKS_PER_SEC;
    printf("%f %f\n", spent_ns / (double)(ticks * count), (double)total / (double)ticks);
    free(cells.starts);
    free(cells.units);
    free(units);
    return 0;
}
