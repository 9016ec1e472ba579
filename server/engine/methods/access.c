#include "methods/access.h"

enum { FEW_ROWS = 256 };

bool wd_owns(const wd_player *viewer, wd_entity entity) {
    return wd_bytes_equal(wd_entity_text(viewer->engine->world, entity, WD_OWNER),
                          viewer->identity);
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

bool wd_can_see(wd_player *viewer, wd_entity entity) {
    const wd_sight *sight = viewer ? wd_player_sight(viewer) : NULL;
    return !sight || is_in_sight(viewer->engine->world, sight, sight->parts.count, entity) ||
           wd_owns(viewer, entity);
}

bool wd_can_read(const wd_player *viewer, wd_entity entity, const wd_registration *component) {
    wd_read_rule rule = component->policy.read;
    if (!viewer || rule == WD_READ_ALL || rule == WD_READ_SERVER) {
        return !viewer || rule == WD_READ_ALL;
    }
    return wd_owns(viewer, entity) ||
           (rule == WD_READ_GROUP &&
            wd_player_is_in_group(viewer, wd_entity_text(viewer->engine->world, entity, WD_GROUP)));
}

static bool has_readable(const wd_player *viewer, wd_entity entity, wd_component component) {
    return wd_view_get(viewer->engine, viewer, entity,
                       wd_schema_component(viewer->engine->schema, component)) != NULL;
}

static size_t count_readable(const wd_player *viewer, wd_entity entity, const wd_terms *terms) {
    size_t count = 0;
    for (size_t i = 0; i < terms->count; i++) {
        count += has_readable(viewer, entity, terms->ids[i]);
    }
    return count;
}

/* The filter again, counting only what the viewer may read. */
static bool passes_as_read(const wd_player *viewer, const wd_filter *filter, wd_entity entity) {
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

/* It matches all that the viewer's query does. What a component that they cannot read would rule
 * out is left to `passes_as_read`. */
static wd_filter loosen(const wd_player *viewer, const wd_selection *selection) {
    wd_filter filter = selection->filter;
    filter.none.count = viewer && selection->is_restricted ? 0 : filter.none.count;
    return filter;
}

static bool sees_centre(wd_player *viewer, const wd_filter *filter) {
    const wd_near *near = filter->near;
    return !viewer || !near || !near->of ||
           (wd_can_see(viewer, near->of) && has_readable(viewer, near->of, near->axes.component));
}

bool wd_view_matches(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                     wd_entity entity) {
    wd_filter loose = loosen(viewer, selection);
    return wd_filter_matches(engine->world, &loose, entity) && wd_can_see(viewer, entity) &&
           sees_centre(viewer, &loose) &&
           (!viewer || !selection->is_restricted ||
            passes_as_read(viewer, &selection->filter, entity));
}

typedef struct search {
    wd_world *world;
    wd_player *viewer;
    const wd_selection *selection;
    wd_filter loose;
    const wd_sight *sight;
    wd_matches_fn *fn;
    void *context;
} search;

/* Where candidates come from: the query, one part of the sight, or the viewer's own. */
typedef struct source {
    const search *search;
    const wd_filter *filter;
    bool is_query;
    size_t earlier_parts; /* of the sight, which have offered their matches already */
} source;

static bool accepts(const search *self, const source *from, wd_entity entity) {
    if (from->is_query ? !wd_can_see(self->viewer, entity)
                       : !wd_filter_matches(self->world, &self->loose, entity) ||
                             is_in_sight(self->world, self->sight, from->earlier_parts, entity)) {
        return false;
    }
    return !self->selection->is_restricted ||
           passes_as_read(self->viewer, &self->selection->filter, entity);
}

static void hand_over_accepted(void *context, const wd_batch *rows) {
    const source *from = context;
    wd_batch accepted = *rows;
    accepted.dense = false;
    WD_EACH_ROW (row, rows) {
        wd_bits_put(accepted.mask, row, accepts(from->search, from, rows->entities[row]));
    }
    from->search->fn(from->search->context, &accepted);
}

static size_t draw_from(source from) {
    const search *self = from.search;
    bool accepts_all = !self->viewer || (!self->sight && !self->selection->is_restricted);
    return accepts_all ? wd_filter_each(self->world, from.filter, self->fn, self->context)
                       : wd_filter_each(self->world, from.filter, hand_over_accepted, &from);
}

static bool is_narrow(const wd_engine *engine, const wd_filter *filter) {
    for (size_t i = 0; i < filter->all.count; i++) {
        if (wd_world_holders(engine->world, filter->all.ids[i]) <= FEW_ROWS) {
            return true;
        }
    }
    return false;
}

/* A sight is usually a small part of the world, and so the better place to start. */
static bool starts_from_sight(const wd_engine *engine, const search *self) {
    if (!self->sight || is_narrow(engine, &self->loose)) {
        return false;
    }
    const wd_near *near = self->loose.near;
    for (size_t i = 0; near && i < self->sight->parts.count; i++) {
        const wd_near *seen = self->sight->parts.items[i]->filter.near;
        if (seen && seen->radius < near->radius) {
            return true;
        }
    }
    return !near;
}

size_t wd_view_each(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                    wd_matches_fn *fn, void *context) {
    search self = {engine->world,
                   viewer,
                   selection,
                   loosen(viewer, selection),
                   viewer ? wd_player_sight(viewer) : NULL,
                   fn,
                   context};
    if (!sees_centre(viewer, &self.loose)) {
        return 0;
    }
    if (!viewer || !self.sight || !starts_from_sight(engine, &self)) {
        return draw_from((source){&self, &self.loose, true, 0});
    }
    size_t examined = 0, parts = self.sight->parts.count;
    for (size_t i = 0; i < parts; i++) {
        examined += draw_from((source){&self, &self.sight->parts.items[i]->filter, false, i});
    }
    wd_condition owned = {
        .path = {WD_OWNER, 0, wd_type_builtin(WD_STRING)}, .op = WD_EQUAL, .value = &viewer->name};
    return examined + draw_from((source){&self, &(wd_filter){.where = &owned, .where_count = 1},
                                         false, parts});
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

size_t wd_view_select(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                      wd_entity after, size_t most, wd_ids *found) {
    lowest self = {found, after, UINT64_MAX, most};
    found->count = 0;
    size_t examined = wd_view_each(engine, viewer, selection, keep_lowest, &self);
    trim(&self);
    return examined;
}

bool wd_call_may_scan(wd_call *call) {
    return !call->viewer || wd_player_may_scan(call->engine, call->viewer, call->error);
}

void wd_call_charge_scan(wd_call *call, size_t rows) {
    call->engine->work_ns += rows * WD_EXAMINED_ROW_NS;
    if (call->viewer) {
        wd_player_spend_rows(call->engine, call->viewer, rows);
    }
}
