/* Orders of a filter's matches, and pages of them.
 *
 * A page is the first few matches after a key, and a search finds it by looking at every match.
 * When one large result is paged through, the world sorts it once and follows its changes, so each
 * later page costs only its own rows. That is a cache: a page is the same with it and without. */
#ifndef WORLD_PAGE_H
#define WORLD_PAGE_H

#include "world/filter.h"

/* By a field, by distance or, if `path.component` is zero, by id. */
typedef struct wd_ordering {
    wd_path path;
    bool descends;
    const wd_near *near; /* for distance; `path.component` is then that of its axes */
    double centre[3];
} wd_ordering;

/* Those whose value is missing or NaN come last in either direction. Ties go by rising id. */
typedef struct wd_sort_key {
    /* Not a union: a compiler may copy that as a long double, which keeps only ten of its bytes. */
    long double number;
    wd_bytes text;
    wd_entity entity;
    bool is_missing, is_text, descends;
} wd_sort_key;

static inline bool wd_ordering_is_by_text(const wd_ordering *order) {
    return order->path.component && !order->near && order->path.type->kind > WD_ENTITY;
}

/* `value` is the entity's whole component, or NULL. A key's text points into it. */
wd_sort_key wd_sort_key_of(const wd_ordering *order, wd_entity entity, const void *value);

/* For wd_sort. */
int wd_sort_key_compare(const void *a, const void *b);

typedef struct wd_page {
    const wd_ordering *order;
    wd_sort_key after;
    size_t most;

    /* May be NULL. It leaves out matches, and must neither change nor search the world. */
    bool (*accepts)(void *context, wd_entity entity);
    void *context;
} wd_page;

/* Hands `fn` the page's entities, and adds the rows that it examined, which depend only on the
 * filter's matches. False if this result is not worth sorting yet: search for the page instead. */
bool wd_filter_page(wd_world *world, const wd_filter *filter, const wd_page *page,
                    wd_matches_fn *fn, void *context, size_t *examined);

#endif
