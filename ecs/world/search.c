/* Answers about a filter that need no loop in the caller. */
#include "spatial/axes.h"
#include "world.h"

static void count_rows(void *count, const wd_batch *rows) {
    *(size_t *)count += wd_bits_count(rows->mask, WD_BATCH_WORDS);
}

size_t wd_filter_count(wd_world *world, const wd_filter *filter) {
    size_t count = 0;
    wd_filter_each(world, filter, count_rows, &count);
    return count;
}

void wd_filter_list(wd_world *world, const wd_filter *filter, wd_ids *entities) {
    entities->count = 0;
    wd_iter *iter = wd_iter_begin_filter(world, filter);
    for (const wd_batch *rows; (rows = wd_iter_next(iter));) {
        WD_EACH_ROW (row, rows) {
            wd_vector_push(entities, rows->entities[row]);
        }
    }
    wd_iter_end(iter, NULL);
}

wd_entity wd_filter_nearest(wd_world *world, const wd_filter *filter) {
    const wd_near *near = filter->near;
    double centre[3], least = 0;
    wd_entity best = 0;
    wd_ids matches = {0};
    if (wd_near_centre(world, near, centre)) {
        wd_filter_list(world, filter, &matches);
    }
    for (size_t i = 0; i < matches.count; i++) {
        wd_entity each = matches.items[i];
        double squared = wd_distance_squared(
            &near->axes, wd_entity_get(world, each, near->axes.component), centre);
        if (each != near->of && (!best || squared < least || (squared == least && each < best))) {
            best = each;
            least = squared;
        }
    }
    wd_vector_free(&matches);
    return best;
}
