#include <inttypes.h>

#include "world.h"

#include "base/error_fields.h"

typedef enum clause { ALL, ANY, NONE, CLAUSES } clause;

struct wd_query {
    wd_world *world;
    wd_query *next, **link; /* in the world's list */
    wd_filter filter;
    wd_component ids[];
};

static const wd_terms *terms_of(const wd_filter *filter, clause which) {
    return which == ALL ? &filter->all : which == ANY ? &filter->any : &filter->none;
}

static wd_query *allocate(wd_world *world, size_t term_count) {
    wd_query *query = wd_alloc_zeroed(1, sizeof *query + term_count * sizeof(wd_component));
    query->world = world;
    query->link = &world->queries;
    query->next = world->queries;
    if (query->next) {
        query->next->link = &query->next;
    }
    return world->queries = query;
}

wd_query *wd_query_create(wd_world *world) {
    return allocate(world, 0);
}

void wd_query_destroy(wd_query *query) {
    if (query) {
        *query->link = query->next;
        if (query->next) {
            query->next->link = query->link;
        }
        free(query);
    }
}

static const wd_registration *resolve(const wd_schema *schema, const wd_term *term,
                                      wd_error *error) {
    if (term->name) {
        return wd_schema_by_name(schema, wd_bytes_of(term->name), error);
    }
    return term->type ? wd_schema_by_type(schema, wd_bytes_of(term->type), error)
                      : wd_schema_by_id(schema, term->id, error);
}

static wd_query *extend(const wd_query *base, clause extended, const wd_term *terms, size_t count,
                        wd_error *error) {
    if (!base) {
        return NULL;
    }
    wd_world *world = base->world;
    size_t total =
        base->filter.all.count + base->filter.any.count + base->filter.none.count + count;
    if (total > world->limits.query_terms) {
        wd_fail_limit(error, WD_TOO_LARGE, "query_terms", "a query may have %" PRIu64 " terms",
                      world->limits.query_terms);
        return NULL;
    }
    wd_query *query = allocate(world, total);
    wd_component *next = query->ids;
    for (clause each = ALL; each < CLAUSES; each++) {
        const wd_terms *old = terms_of(&base->filter, each);
        const wd_component *first = next;
        for (size_t i = 0; i < old->count; i++) {
            *next++ = old->ids[i];
        }
        for (size_t i = 0; each == extended && i < count; i++) {
            const wd_registration *registration = resolve(&world->schema, &terms[i], error);
            if (!registration) {
                wd_query_destroy(query);
                return NULL;
            }
            *next++ = registration->id;
        }
        *(wd_terms *)terms_of(&query->filter, each) = (wd_terms){first, (size_t)(next - first)};
    }
    return query;
}

wd_query *wd_query_all(const wd_query *base, const wd_term *terms, size_t count, wd_error *error) {
    return extend(base, ALL, terms, count, error);
}

wd_query *wd_query_any(const wd_query *base, const wd_term *terms, size_t count, wd_error *error) {
    return extend(base, ANY, terms, count, error);
}

wd_query *wd_query_none(const wd_query *base, const wd_term *terms, size_t count, wd_error *error) {
    return extend(base, NONE, terms, count, error);
}

wd_iter *wd_iter_begin(const wd_query *query) {
    return wd_iter_begin_filter(query->world, &query->filter);
}

size_t wd_query_count(const wd_query *query) {
    size_t count = 0;
    wd_iter *iter = wd_iter_begin(query);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        count += wd_bits_count(batch->mask, WD_BATCH_WORDS);
    }
    wd_iter_end(iter, NULL);
    return count;
}

bool wd_query_matches(const wd_query *query, wd_entity entity) {
    return wd_filter_matches(query->world, &query->filter, entity);
}
