/* A sorted result is two sorted lists of keys: those of the matches when it was built, and those of
 * the matches that have changed since. Nothing is taken out of either. A key that is no longer its
 * entity's, or whose entity no longer matches, is skipped when a page reaches it. */
#include "world/page.h"

#include <math.h>

#include "filter.h"
#include "spatial/axes.h"
#include "world.h"

enum {
    FEWEST_ROWS = 2048,
    FEWEST_PAGES = 4,
    PAGES_BEFORE_SORTING = 3, /* sorting costs several searches, and most readers stop early */
    ROWS_PER_CHANGE = 8,      /* with more changes than this between pages, searching is cheaper */
    MOST_RESULTS = 32,
    MOST_KEYS_PER_ENTITY = 4,
};

typedef WD_VECTOR(wd_sort_key) keys;

typedef struct result {
    wd_index base;
    wd_buffer name; /* the filter and the order, as bytes */
    uint64_t last_used;
    unsigned calm_pages; /* in a row, with few changes before each */
    keys built, changed;
    size_t skipped;
    wd_arena texts;
} result;

wd_sort_key wd_sort_key_of(const wd_ordering *order, wd_entity entity, const void *value) {
    wd_sort_key key = {.entity = entity,
                       .is_missing = !value,
                       .is_text = wd_ordering_is_by_text(order),
                       .descends = order->descends};
    if (value && key.is_text) {
        key.text = wd_blob_bytes(wd_value_blob((const uint8_t *)value + order->path.offset));
    } else if (value) {
        key.number = order->near ? wd_distance_squared(&order->near->axes, value, order->centre)
                                 : wd_field_number(order->path.type->kind,
                                                   (const uint8_t *)value + order->path.offset);
        key.is_missing = isnan(key.number);
    }
    return key;
}

int wd_sort_key_compare(const void *a, const void *b) {
    const wd_sort_key *x = a, *y = b;
    int order = x->is_missing - y->is_missing;
    if (!x->is_missing && !y->is_missing) {
        order = x->is_text ? wd_bytes_compare(x->text, y->text)
                           : (x->number > y->number) - (x->number < y->number);
        order = x->descends ? (order < 0) - (order > 0) : order;
    }
    return order ? order : (x->entity > y->entity) - (x->entity < y->entity);
}

static wd_sort_key present_key(const wd_world *world, const wd_ordering *order, wd_entity entity) {
    return wd_sort_key_of(order, entity, wd_entity_get(world, entity, order->path.component));
}

static void empty(result *self) {
    wd_vector_free(&self->built);
    wd_vector_free(&self->changed);
    wd_arena_free(&self->texts);
    self->skipped = 0;
}

static void free_result(wd_index *base) {
    empty((result *)base);
    wd_buffer_free(&((result *)base)->name);
}

static const wd_index_kind result_kind = {.expires = true, .free = free_result};

static void write_number(wd_buffer *name, long double number) {
    double high = (double)number, low = (double)(number - high);
    wd_buffer_append(name, (double[]){high, low}, 2 * sizeof(double));
}

#define WRITE_WORDS(name, ...)                                                                     \
    wd_buffer_append(name, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

/* False if the filter compares a value that has no simple form. */
static bool write_name(wd_buffer *name, const wd_filter *filter, const double centre[3],
                       const wd_ordering *order) {
    WRITE_WORDS(name, order->path.component, order->path.offset, order->descends, !order->near,
                filter->all.count, filter->any.count, filter->none.count, filter->where_count,
                filter->near ? filter->near->axes.component : 0);
    wd_buffer_append(name, order->centre, sizeof order->centre);
    wd_buffer_append(name, centre, 3 * sizeof *centre);
    write_number(name, filter->near ? filter->near->radius : 0);
    const wd_terms *lists[] = {&filter->all, &filter->any, &filter->none};
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        wd_buffer_append(name, lists[i]->ids, lists[i]->count * sizeof(wd_component));
    }
    for (size_t i = 0; i < filter->where_count; i++) {
        const wd_condition *condition = &filter->where[i];
        wd_kind kind = condition->path.type->kind;
        if (kind > WD_BYTES) {
            return false;
        }
        wd_bytes text =
            kind > WD_ENTITY ? wd_blob_bytes(wd_value_blob(condition->value)) : (wd_bytes){0};
        WRITE_WORDS(name, condition->path.component, condition->path.offset, condition->op,
                    text.size);
        wd_buffer_append(name, text.data, text.size);
        write_number(name, kind > WD_ENTITY ? 0 : condition->number);
    }
    return true;
}

typedef struct census {
    result *named, *oldest;
    size_t results, keys;
    uint64_t last_used;
} census;

static census take_census(const wd_world *world, wd_bytes name) {
    census found = {0};
    for (size_t i = 0; i < world->indexes.count; i++) {
        if (world->indexes.items[i]->kind == &result_kind) {
            result *each = (result *)world->indexes.items[i];
            found.named = wd_bytes_equal(wd_buffer_bytes(&each->name), name) ? each : found.named;
            found.oldest =
                !found.oldest || each->last_used < found.oldest->last_used ? each : found.oldest;
            found.last_used = WD_MAX(found.last_used, each->last_used);
            found.keys += each->built.count;
            found.results++;
        }
    }
    return found;
}

/* Drops the results that were used longest ago. The newest is within the bounds alone. */
static void evict(wd_world *world) {
    for (census all; (all = take_census(world, (wd_bytes){0})).results > 1 &&
                     (all.results > MOST_RESULTS ||
                      all.keys > MOST_KEYS_PER_ENTITY * world->slots.entity_count);) {
        wd_index_drop(&all.oldest->base);
    }
}

/* The result with this name, now the newest. One that is not there is added if it is large. */
static result *find_result(wd_world *world, const wd_filter *filter, const wd_page *page,
                           wd_bytes name) {
    census all = take_census(world, name);
    result *self = all.named;
    if (!self) {
        size_t rows = wd_filter_count(world, filter);
        if (rows < FEWEST_ROWS || rows / FEWEST_PAGES < page->most) {
            return NULL;
        }
        self = wd_index_add(world, &result_kind, 0, sizeof *self);
        wd_buffer_append(&self->name, name.data, name.size);
        self->base.cursor = wd_changes_now_quietly(world);
    }
    self->base.age = 0;
    self->last_used = all.last_used + 1;
    evict(world);
    return self;
}

static void list_changed(wd_world *world, wd_component component, wd_mark since, wd_ids *entities) {
    if (component) {
        /* So that undoing a write to it is logged. */
        wd_stamps_keep_recent(&world->stamps, component);
        wd_changes_list(world, component, since, entities);
    }
}

/* Lists the matches that have changed since the last page. False if they are more than `most`. */
static bool list_changed_matches(result *self, const wd_filter *filter, const wd_ordering *order,
                                 size_t most, wd_ids *entities) {
    wd_world *world = self->base.world;
    wd_cursor since = self->base.cursor;
    const wd_entity *reshaped;
    size_t count, kept = 0;
    bool is_complete = wd_changes_reshaped(world, since, &reshaped, &count);
    wd_ids_append(entities, reshaped, count);
    list_changed(world, order->path.component, since.mark, entities);
    list_changed(world, filter->near ? filter->near->axes.component : 0, since.mark, entities);
    for (size_t i = 0; i < filter->where_count; i++) {
        list_changed(world, filter->where[i].path.component, since.mark, entities);
    }
    self->base.cursor = wd_changes_now_quietly(world);
    for (size_t i = 0; i < entities->count && kept <= most; i++) {
        entities->items[kept] = entities->items[i];
        kept += wd_filter_matches(world, filter, entities->items[i]);
    }
    entities->count = kept;
    return is_complete && kept <= most;
}

static keys sorted_keys(result *self, const wd_ordering *order, wd_ids *entities) {
    keys sorted = {0};
    wd_ids_sort(entities);
    wd_vector_reserve(&sorted, entities->count);
    for (size_t i = 0; i < entities->count; i++) {
        wd_sort_key key = present_key(self->base.world, order, entities->items[i]);
        if (key.is_text && !key.is_missing) {
            key.text = wd_arena_copy_bytes(&self->texts, key.text);
        }
        sorted.items[sorted.count++] = key;
    }
    if (order->path.component) {
        wd_sort(sorted.items, sorted.count, sizeof *sorted.items, wd_sort_key_compare);
    }
    return sorted;
}

static void merge_into(keys *into, keys more) {
    wd_vector_reserve(into, more.count);
    size_t old = into->count;
    for (size_t at = into->count += more.count; more.count;) {
        bool takes_old =
            old && wd_sort_key_compare(&into->items[old - 1], &more.items[more.count - 1]) > 0;
        into->items[--at] = takes_old ? into->items[--old] : more.items[--more.count];
    }
    wd_vector_free(&more);
}

/* False if it is not sorted, and should not be yet. */
static bool catch_up(result *self, const wd_filter *filter, const wd_ordering *order,
                     size_t *examined) {
    wd_world *world = self->base.world;
    size_t rows = self->built.count ? self->built.count : wd_filter_count(world, filter);
    wd_ids entities = {0};
    bool is_calm = list_changed_matches(self, filter, order, rows / ROWS_PER_CHANGE, &entities);
    self->calm_pages = is_calm ? WD_MIN(self->calm_pages + 1, PAGES_BEFORE_SORTING) : 0;
    bool is_sorted = self->calm_pages == PAGES_BEFORE_SORTING;
    if (!is_sorted || self->changed.count + self->skipped > rows / 2) {
        empty(self);
    }
    if (is_sorted && self->built.count) {
        merge_into(&self->changed, sorted_keys(self, order, &entities));
    } else if (is_sorted) {
        wd_filter_list(world, filter, &entities);
        self->built = sorted_keys(self, order, &entities);
        evict(world);
    }
    *examined += is_sorted ? entities.count : 0;
    wd_vector_free(&entities);
    return is_sorted;
}

static size_t first_after(const keys *sorted, const wd_sort_key *key) {
    size_t low = 0, high = sorted->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (wd_sort_key_compare(&sorted->items[middle], key) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t read_page(result *self, const wd_filter *filter, const wd_page *page, wd_ids *found) {
    const wd_world *world = self->base.world;
    const keys *built = &self->built, *changed = &self->changed;
    size_t in_built = first_after(built, &page->after),
           in_changed = first_after(changed, &page->after);
    size_t examined = 0;
    wd_entity last = 0;
    for (; found->count < page->most && (in_built < built->count || in_changed < changed->count);
         examined++) {
        bool is_built =
            in_changed == changed->count ||
            (in_built < built->count &&
             wd_sort_key_compare(&built->items[in_built], &changed->items[in_changed]) < 0);
        const wd_sort_key *key =
            is_built ? &built->items[in_built++] : &changed->items[in_changed++];
        wd_sort_key present = present_key(world, page->order, key->entity);
        if (key->entity == last || wd_sort_key_compare(key, &present) != 0 ||
            !wd_filter_matches(world, filter, key->entity)) {
            self->skipped++;
            continue;
        }
        last = key->entity;
        if (!page->accepts || page->accepts(page->context, last)) {
            wd_vector_push(found, last);
        }
    }
    return examined;
}

bool wd_filter_page(wd_world *world, const wd_filter *filter, const wd_page *page,
                    wd_matches_fn *fn, void *context, size_t *examined) {
    wd_buffer name = {0};
    double centre[3] = {0};
    bool has_name = (!filter->near || wd_near_centre(world, filter->near, centre)) &&
                    write_name(&name, filter, centre, page->order);
    result *self = has_name ? find_result(world, filter, page, wd_buffer_bytes(&name)) : NULL;
    wd_buffer_free(&name);
    if (!self || !catch_up(self, filter, page->order, examined)) {
        return false;
    }
    wd_ids found = {0};
    *examined += read_page(self, filter, page, &found);
    wd_entities_hand_out(&found, fn, context);
    wd_vector_free(&found);
    return true;
}
