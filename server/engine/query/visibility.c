#include "query/visibility.h"

enum { FEW_ROWS = 256 };

bool wd_owns(const wd_viewer *viewer, wd_entity entity) {
    return wd_bytes_equal(wd_entity_text(viewer->state->world, entity, WD_OWNER), viewer->identity);
}

static bool is_in_sight(const wd_world *world, const wd_sight *sight, size_t parts,
                        wd_entity entity) {
    for (size_t i = 0; i < parts; i++) {
        if (wd_filter_matches(world, &sight->parts.items[i]->filter, entity)) {
            return true;
        }
    }
    return false;
}

bool wd_can_see(wd_viewer *viewer, wd_entity entity) {
    const wd_sight *sight = viewer ? wd_viewer_sight(viewer) : NULL;
    return !sight || is_in_sight(viewer->state->world, sight, sight->parts.count, entity) ||
           wd_owns(viewer, entity);
}

bool wd_can_read(const wd_viewer *viewer, wd_entity entity, const wd_registration *component) {
    wd_read_rule rule = viewer ? wd_read_rule_of(viewer->state, component) : WD_READ_ALL;
    if (rule == WD_READ_ALL || rule == WD_READ_SERVER) {
        return rule == WD_READ_ALL;
    }
    return (component->id != WD_GROUP && wd_owns(viewer, entity)) ||
           (rule == WD_READ_GROUP &&
            wd_viewer_is_in_group(viewer, wd_entity_text(viewer->state->world, entity, WD_GROUP)));
}

static bool has_readable(const wd_viewer *viewer, wd_entity entity, wd_component component) {
    return wd_view_get(viewer->state, viewer, entity,
                       wd_schema_component(viewer->state->schema, component)) != NULL;
}

static size_t count_readable(const wd_viewer *viewer, wd_entity entity, const wd_terms *terms) {
    size_t count = 0;
    for (size_t i = 0; i < terms->count; i++) {
        count += has_readable(viewer, entity, terms->ids[i]);
    }
    return count;
}

/* The filter again, counting only what the viewer may read. */
static bool passes_as_read(const wd_viewer *viewer, const wd_filter *filter, wd_entity entity) {
    for (size_t i = 0; i < filter->where_count; i++) {
        if (!has_readable(viewer, entity, filter->where[i].path.component)) {
            return false;
        }
    }
    return count_readable(viewer, entity, &filter->all) == filter->all.count &&
           (!filter->any.count || count_readable(viewer, entity, &filter->any)) &&
           !count_readable(viewer, entity, &filter->none) &&
           (!filter->near || has_readable(viewer, entity, filter->near->axes.component));
}

/* It matches all that the viewer's query does. Whether they have `any` or `none` of components that
 * may be hidden is left to `passes_as_read`. */
static wd_filter loosen(const wd_viewer *viewer, const wd_prepared_query *prepared) {
    wd_filter filter = prepared->filter;
    if (viewer && prepared->has_restricted_choice) {
        filter.any.count = filter.none.count = 0;
    }
    return filter;
}

static bool sees_centre(wd_viewer *viewer, const wd_filter *filter) {
    const wd_near *near = filter->near;
    return !viewer || !near || !near->of ||
           (wd_can_see(viewer, near->of) && has_readable(viewer, near->of, near->axes.component));
}

/* Of an entity that the viewer can see. No value is tested until it is known to be readable. */
static bool passes(const wd_world *world, const wd_viewer *viewer,
                   const wd_prepared_query *prepared, wd_entity entity) {
    wd_filter loose = loosen(viewer, prepared);
    return (!viewer || !prepared->is_restricted ||
            passes_as_read(viewer, &prepared->filter, entity)) &&
           wd_filter_matches(world, &loose, entity);
}

bool wd_view_matches(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                     wd_entity entity) {
    return wd_can_see(viewer, entity) && passes(state->world, viewer, prepared, entity) &&
           sees_centre(viewer, &prepared->filter);
}

/* A player's search, which draws its candidates from one source after another. */
typedef struct search {
    wd_world *world;
    wd_viewer *viewer;
    const wd_prepared_query *prepared;
    const wd_sight *sight;
    wd_matches_fn *fn;
    void *context;
    const wd_page *page; /* NULL if every match is wanted */

    size_t parts_done;     /* of the sight: their matches have been offered already */
    bool has_own;          /* and so have the viewer's own entities */
    bool may_offer_hidden; /* the source does not lie within the sight */
} search;

/* Otherwise the query is tried on whole blocks, before `accepts`. */
static bool tests_one_by_one(const search *self) {
    return self->prepared->is_restricted || self->may_offer_hidden;
}

static bool accepts(const search *self, wd_entity entity) {
    return !is_in_sight(self->world, self->sight, self->parts_done, entity) &&
           !(self->has_own && wd_owns(self->viewer, entity)) &&
           (!self->may_offer_hidden || wd_can_see(self->viewer, entity)) &&
           (!tests_one_by_one(self) || passes(self->world, self->viewer, self->prepared, entity));
}

static void hand_over_accepted(void *context, const wd_batch *rows) {
    const search *self = context;
    wd_batch accepted = *rows;
    accepted.dense = false;
    WD_EACH_ROW (row, rows) {
        wd_bits_put(accepted.mask, row, accepts(self, rows->entities[row]));
    }
    self->fn(self->context, &accepted);
}

static bool accepts_for_page(void *context, wd_entity entity) {
    const search *self = context;
    return accepts(self, entity) &&
           (tests_one_by_one(self) ||
            wd_filter_matches(self->world, &self->prepared->filter, entity));
}

/* False if the world does not keep the source's matches sorted. */
static bool draw_page(search *self, const wd_filter *source, size_t *examined) {
    if (!self->page || self->may_offer_hidden) {
        return false;
    }
    wd_page page = *self->page;
    page.accepts = source == &self->prepared->filter ? NULL : accepts_for_page;
    page.context = self;
    return wd_filter_page(self->world, source, &page, self->fn, self->context, examined);
}

static size_t draw_from(search *self, const wd_filter *source) {
    size_t examined = 0;
    if (draw_page(self, source, &examined)) {
        return examined;
    }
    const wd_filter *filter = tests_one_by_one(self) ? &(wd_filter){0} : &self->prepared->filter;
    return wd_filter_each_within(self->world, source, filter, hand_over_accepted, self);
}

static size_t draw_equal(search *self, wd_component component, wd_blob *const *text) {
    wd_condition equal = {
        .path = {component, 0, wd_type_builtin(WD_STRING)}, .op = WD_EQUAL, .value = text};
    return draw_from(self, &(wd_filter){.where = &equal, .where_count = 1});
}

static size_t draw_from_groups(search *self) {
    wd_string_map drawn = {0};
    size_t examined = 0;
    for (wd_reader groups = wd_viewer_groups(self->viewer); groups.left && !groups.failed;) {
        wd_bytes name = wd_read_sized(&groups);
        if (!wd_string_map_put(&drawn, name, self)) {
            wd_blob *text = wd_blob_copy(&self->viewer->state->schema->heap, name);
            examined += draw_equal(self, WD_GROUP, &text);
            wd_blob_release(text);
        }
    }
    wd_string_map_free(&drawn);
    return examined;
}

/* A grid that holds only what passes the part's terms offers nothing that those terms hide. So for
 * a part that has nothing but terms, it can also look where the query points. */
static size_t draw_from_part(search *self, wd_filter part) {
    const wd_near *circle = part.near;
    if (!circle && !part.where_count && self->prepared->needs == WD_READ_ALL) {
        circle = self->prepared->filter.near;
    }
    wd_near near = circle ? *circle : (wd_near){0};
    bool has_terms = part.any.count || part.none.count || part.all.count > 1 ||
                     (part.all.count && part.all.ids[0] != near.axes.component);
    near.grid = has_terms ? WD_GRID_OF_TERMS : near.grid;
    part.near = circle ? &near : NULL;
    return draw_from(self, &part);
}

/* A component that the query needs and that few entities have, or NULL. */
static const wd_component *find_rare(const wd_state *state, const wd_terms *all) {
    for (const wd_component *id = all->ids; all->count && id < all->ids + all->count; id++) {
        if (wd_read_rule_of(state, wd_schema_component(state->schema, *id)) == WD_READ_ALL &&
            wd_world_holders(state->world, *id) <= FEW_ROWS) {
            return id;
        }
    }
    return NULL;
}

static size_t draw_from_sight(search *self) {
    const wd_component *rare = find_rare(self->viewer->state, &self->prepared->filter.all);
    if (rare) {
        self->may_offer_hidden = true;
        return draw_from(self, &(wd_filter){.all = {rare, 1}});
    }
    size_t examined = 0;
    for (; self->parts_done < self->sight->parts.count; self->parts_done++) {
        examined += draw_from_part(self, self->sight->parts.items[self->parts_done]->filter);
    }
    return examined + draw_equal(self, WD_OWNER, &self->viewer->name);
}

static size_t search_for(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                         const wd_page *page, wd_matches_fn *fn, void *context) {
    const wd_sight *sight = viewer ? wd_viewer_sight(viewer) : NULL;
    search self = {state->world, viewer, prepared, sight, fn, context, .page = page};
    size_t examined = 0;
    if (!viewer || (!sight && !prepared->is_restricted)) {
        return draw_page(&self, &prepared->filter, &examined)
                   ? examined
                   : wd_filter_each(state->world, &prepared->filter, fn, context);
    }
    if (prepared->needs == WD_READ_SERVER || !sees_centre(viewer, &prepared->filter)) {
        return 0;
    }
    if (prepared->needs == WD_READ_OWNER) {
        return draw_equal(&self, WD_OWNER, &viewer->name);
    }
    if (sight) {
        return draw_from_sight(&self);
    }
    if (prepared->needs == WD_READ_GROUP) {
        examined = draw_equal(&self, WD_OWNER, &viewer->name);
        self.has_own = true;
        return examined + draw_from_groups(&self);
    }
    wd_filter loose = loosen(viewer, prepared);
    return draw_page(&self, &loose, &examined)
               ? examined
               : wd_filter_each(state->world, &loose, hand_over_accepted, &self);
}

size_t wd_view_each(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                    wd_matches_fn *fn, void *context) {
    return search_for(state, viewer, prepared, NULL, fn, context);
}

size_t wd_view_page(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                    const wd_page *page, wd_matches_fn *fn, void *context) {
    /* The world sorts by the values that it holds, so the viewer must be able to read them all. */
    wd_component by = page->order->path.component;
    bool may_be_sorted =
        page->after.entity &&
        (!viewer || !by ||
         wd_read_rule_of(state, wd_schema_component(state->schema, by)) == WD_READ_ALL);
    return search_for(state, viewer, prepared, may_be_sorted ? page : NULL, fn, context);
}

typedef struct lowest {
    wd_ids *found;
    wd_entity after, ceiling;
    size_t most;
} lowest;

static void trim(lowest *self) {
    wd_ids_sort(self->found);
    if (self->found->count > self->most) {
        self->found->count = self->most;
        self->ceiling = self->most ? self->found->items[self->most - 1] : 0;
    }
}

static void keep_lowest(void *context, const wd_batch *rows) {
    lowest *self = context;
    wd_vector_reserve(self->found, rows->count);
    wd_entity *next = self->found->items + self->found->count;
    wd_entity after = self->after, ceiling = self->ceiling;
    for (uint32_t first = 0; first < rows->count; first += 64) {
        for (uint64_t left = rows->mask[first / 64]; left; left &= left - 1) {
            wd_entity entity = *next = rows->entities[first + (uint32_t)__builtin_ctzll(left)];
            next += entity > after && entity <= ceiling;
        }
    }
    self->found->count = (size_t)(next - self->found->items);
    if (self->found->count / 2 > self->most) {
        trim(self);
    }
}

size_t wd_view_select(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                      wd_entity after, size_t most, wd_ids *found) {
    lowest self = {found, after, UINT64_MAX, most};
    found->count = 0;
    wd_page page = {.order = &(wd_ordering){.descends = false},
                    .after = {.entity = after, .is_missing = true},
                    .most = most};
    size_t examined = wd_view_page(state, viewer, prepared, &page, keep_lowest, &self);
    trim(&self);
    return examined;
}
