#include "methods/access.h"

#include "base/text.h"

enum { FEW_ROWS = 256 };

/* Says what a world without closed components would say. */
static const wd_registration *find_open(wd_call *call, const msgpack_object *object) {
    const wd_schema *schema = call->engine->schema;
    wd_bytes name, type = {0};
    uint64_t id;
    if (wd_object_uint(object, &id)) {
        wd_fail(call->error, WD_NO_SUCH_COMPONENT, "there is no component with the id %" PRIu64,
                id);
        return NULL;
    }
    bool is_by_name = wd_object_text(object, &name);
    wd_object_text(wd_object_get(object, "type"), &type);
    wd_hint hint = {.wrong = is_by_name ? name : type};
    for (size_t i = 1; i < schema->by_id.count; i++) {
        const wd_registration *each = schema->by_id.items[i];
        if (!each || wd_is_closed(call->viewer, each)) {
            continue;
        }
        if (is_by_name) {
            wd_hint_offer(&hint, each->name);
        } else if (i > WD_MACHINE && wd_bytes_equal(type, wd_bytes_of(each->type->name))) {
            return each;
        }
    }
    if (is_by_name) {
        wd_fail_named(call->error, WD_NO_SUCH_COMPONENT, "component", name,
                      "there is no component '%.*s'%s", WD_SHOW(name), wd_hint_words(&hint));
    } else {
        wd_fail(call->error, WD_NO_SUCH_COMPONENT, "no component has the type '%.*s'",
                WD_SHOW(type));
    }
    return NULL;
}

const wd_registration *wd_call_component(wd_call *call, const msgpack_object *object) {
    const wd_registration *found = wd_decode_component(call->engine->schema, object, call->error);
    wd_bytes name;
    bool is_final = found ? !wd_is_closed(call->viewer, found) || wd_object_text(object, &name)
                          : !call->viewer || call->error->code != WD_NO_SUCH_COMPONENT ||
                                wd_object_is(object, MSGPACK_OBJECT_NEGATIVE_INTEGER);
    return is_final ? found : find_open(call, object);
}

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
    wd_read_rule rule = viewer ? wd_read_rule_of(viewer->engine, component) : WD_READ_ALL;
    if (rule == WD_READ_ALL || rule == WD_READ_SERVER) {
        return rule == WD_READ_ALL;
    }
    return (component->id != WD_GROUP && wd_owns(viewer, entity)) ||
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

/* It matches all that the viewer's query does. Whether they have `any` or `none` of components that
 * may be hidden is left to `passes_as_read`. */
static wd_filter loosen(const wd_player *viewer, const wd_selection *selection) {
    wd_filter filter = selection->filter;
    if (viewer && selection->has_restricted_choice) {
        filter.any.count = filter.none.count = 0;
    }
    return filter;
}

static bool sees_centre(wd_player *viewer, const wd_filter *filter) {
    const wd_near *near = filter->near;
    return !viewer || !near || !near->of ||
           (wd_can_see(viewer, near->of) && has_readable(viewer, near->of, near->axes.component));
}

/* Of an entity that the viewer can see. No value is tested until it is known to be readable. */
static bool passes(const wd_world *world, const wd_player *viewer, const wd_selection *selection,
                   wd_entity entity) {
    wd_filter loose = loosen(viewer, selection);
    return (!viewer || !selection->is_restricted ||
            passes_as_read(viewer, &selection->filter, entity)) &&
           wd_filter_matches(world, &loose, entity);
}

bool wd_view_matches(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                     wd_entity entity) {
    return wd_can_see(viewer, entity) && passes(engine->world, viewer, selection, entity) &&
           sees_centre(viewer, &selection->filter);
}

/* A player's search, which draws its candidates from one source after another. */
typedef struct search {
    wd_world *world;
    wd_player *viewer;
    const wd_selection *selection;
    const wd_sight *sight;
    wd_matches_fn *fn;
    void *context;

    size_t parts_done;     /* of the sight: their matches have been offered already */
    bool has_own;          /* and so have the viewer's own entities */
    bool may_offer_hidden; /* the source does not lie within the sight */
} search;

/* Otherwise the query is tried on whole blocks, before `accepts`. */
static bool tests_one_by_one(const search *self) {
    return self->selection->is_restricted || self->may_offer_hidden;
}

static bool accepts(const search *self, wd_entity entity) {
    return !is_in_sight(self->world, self->sight, self->parts_done, entity) &&
           !(self->has_own && wd_owns(self->viewer, entity)) &&
           (!self->may_offer_hidden || wd_can_see(self->viewer, entity)) &&
           (!tests_one_by_one(self) || passes(self->world, self->viewer, self->selection, entity));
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

static size_t draw_from(search *self, const wd_filter *source) {
    const wd_filter *filter = tests_one_by_one(self) ? &(wd_filter){0} : &self->selection->filter;
    return wd_filter_each_within(self->world, source, filter, hand_over_accepted, self);
}

static size_t draw_equal(search *self, wd_component component, wd_blob *const *text) {
    wd_condition equal = {
        .path = {component, 0, wd_type_builtin(WD_STRING)}, .op = WD_EQUAL, .value = text};
    return draw_from(self, &(wd_filter){.where = &equal, .where_count = 1});
}

static size_t draw_from_groups(search *self) {
    wd_names drawn = {0};
    size_t examined = 0;
    for (wd_reader groups = wd_player_groups(self->viewer); groups.left && !groups.failed;) {
        wd_bytes name = wd_read_sized(&groups);
        if (!wd_names_put(&drawn, name, self)) {
            wd_blob *text = wd_blob_copy(&self->viewer->engine->schema->heap, name);
            examined += draw_equal(self, WD_GROUP, &text);
            wd_blob_release(text);
        }
    }
    wd_names_free(&drawn);
    return examined;
}

/* A grid that holds only what passes the part's terms offers nothing that those terms hide. So for
 * a part that has nothing but terms, it can also look where the query points. */
static size_t draw_from_part(search *self, wd_filter part) {
    const wd_near *circle = part.near;
    if (!circle && !part.where_count && self->selection->needs == WD_READ_ALL) {
        circle = self->selection->filter.near;
    }
    wd_near near = circle ? *circle : (wd_near){0};
    bool has_terms = part.any.count || part.none.count || part.all.count > 1 ||
                     (part.all.count && part.all.ids[0] != near.axes.component);
    near.grid = has_terms ? WD_GRID_OF_TERMS : near.grid;
    part.near = circle ? &near : NULL;
    return draw_from(self, &part);
}

/* A component that the query needs and that few entities have, or NULL. */
static const wd_component *find_rare(const wd_engine *engine, const wd_terms *all) {
    for (const wd_component *id = all->ids; all->count && id < all->ids + all->count; id++) {
        if (wd_read_rule_of(engine, wd_schema_component(engine->schema, *id)) == WD_READ_ALL &&
            wd_world_holders(engine->world, *id) <= FEW_ROWS) {
            return id;
        }
    }
    return NULL;
}

static size_t draw_from_sight(search *self) {
    const wd_component *rare = find_rare(self->viewer->engine, &self->selection->filter.all);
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

size_t wd_view_each(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                    wd_matches_fn *fn, void *context) {
    const wd_sight *sight = viewer ? wd_player_sight(viewer) : NULL;
    if (!viewer || (!sight && !selection->is_restricted)) {
        return wd_filter_each(engine->world, &selection->filter, fn, context);
    }
    if (selection->needs == WD_READ_SERVER || !sees_centre(viewer, &selection->filter)) {
        return 0;
    }
    search self = {engine->world, viewer, selection, sight, fn, .context = context};
    if (selection->needs == WD_READ_OWNER) {
        return draw_equal(&self, WD_OWNER, &viewer->name);
    }
    if (sight) {
        return draw_from_sight(&self);
    }
    if (selection->needs == WD_READ_GROUP) {
        size_t examined = draw_equal(&self, WD_OWNER, &viewer->name);
        self.has_own = true;
        return examined + draw_from_groups(&self);
    }
    wd_filter loose = loosen(viewer, selection);
    return wd_filter_each(engine->world, &loose, hand_over_accepted, &self);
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
