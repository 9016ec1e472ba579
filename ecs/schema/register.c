/* Registering components, and checking their options. */
#include <inttypes.h>

#include "base/error_fields.h"
#include "editing.h"
#include "schema/migration.h"
#include "schema/route.h"

enum { HIGHEST_ID = 32767 };

static bool choose_route(wd_registration *registration, wd_error *error) {
    wd_route strongest = wd_route_strongest(registration->type, registration->has_default);
    wd_route asked = registration->route_option;
    registration->route = asked ? asked : strongest;
    if (asked > WD_ROUTE_UNCONSTRAINED) {
        return wd_fail(error, WD_BAD_REQUEST, "%s asks for an unknown route", registration->name);
    }
    return (wd_route_row(strongest) >> registration->route & 1) ||
           wd_fail(error, WD_BAD_REQUEST,
                   "%s cannot take the route %s: the strongest that %s allows is %s",
                   registration->name, wd_route_name(asked), registration->type->name,
                   wd_route_name(strongest));
}

/* Copies it into the schema, with a default carried over from a value of the type `from`. */
static void put_copy(wd_schema *schema, const wd_registration *draft, const wd_type *from) {
    wd_arena *arena = &schema->arena;
    wd_registration *copy = wd_arena_copy(arena, draft, sizeof *draft);
    void *value = wd_arena_alloc(arena, draft->type->size + 1);
    /* A zero is not carried over: that of `T[3]` would become a `T[]` of three. */
    if (draft->has_default && draft->default_value) {
        wd_migration_convert(&schema->heap, from, draft->default_value, draft->type, value, NULL);
    }
    const char **index = WD_ARENA_NEW(arena, const char *, draft->policy.index_count);
    for (size_t i = 0; i < draft->policy.index_count; i++) {
        index[i] = wd_arena_strdup(arena, draft->policy.index[i]);
    }
    copy->name = wd_arena_strdup(arena, draft->name);
    copy->name_bytes = strlen(draft->name);
    copy->default_value = value;
    copy->policy.index = index;
    copy->history = wd_history_copy(arena, &draft->history);
    wd_schema_put(schema, copy->id, copy);
}

bool wd_schema_refresh(wd_schema *schema, const wd_registration *old, wd_error *error) {
    wd_registration draft = *old;
    draft.history = (wd_history){0};
    draft.type = wd_schema_type(schema, &schema->arena, wd_bytes_of(old->type->name), error);
    if (!draft.type) {
        return false;
    }
    if (!choose_route(&draft, NULL)) {
        draft.route_option = WD_ROUTE_STRONGEST;
        choose_route(&draft, NULL);
    }
    put_copy(schema, &draft, old->type);
    return true;
}

static bool same_policy(const wd_policy *a, const wd_policy *b) {
    bool same = a->read == b->read && a->write == b->write && a->save == b->save &&
                a->precision == b->precision && a->offset == b->offset &&
                a->index_count == b->index_count;
    for (size_t i = 0; same && i < a->index_count; i++) {
        same = strcmp(a->index[i], b->index[i]) == 0;
    }
    return same;
}

static bool changes_nothing(const wd_registration *old, const wd_registration *draft) {
    return strcmp(old->name, draft->name) == 0 && wd_type_equal(old->type, draft->type) &&
           old->has_default == draft->has_default && old->unique == draft->unique &&
           old->schema_id == draft->schema_id && old->route_option == draft->route_option &&
           same_policy(&old->policy, &draft->policy) &&
           (!old->has_default ||
            wd_value_equal(old->type, old->default_value, draft->default_value));
}

const wd_registration *wd_schema_predecessor(const wd_schema *schema, wd_bytes name,
                                             int64_t schema_id) {
    for (size_t id = 1; schema_id && id < schema->by_id.count; id++) {
        if (schema->by_id.items[id] && schema->by_id.items[id]->schema_id == schema_id) {
            return schema->by_id.items[id];
        }
    }
    return wd_schema_by_name(schema, name, NULL);
}

static bool check_succession(const wd_schema *schema, const wd_registration *old,
                             const wd_registration *draft, wd_error *error) {
    const wd_registration *namesake = wd_schema_by_name(schema, wd_bytes_of(draft->name), NULL);
    if (namesake && namesake != old) {
        return wd_fail(error, WD_SCHEMA_CONFLICT,
                       "the schema_id %" PRId64
                       " is %s's, which cannot be renamed %s: that name is taken",
                       draft->schema_id, old->name, draft->name);
    }
    if (old->schema_id && draft->schema_id && old->schema_id != draft->schema_id) {
        return wd_fail(error, WD_SCHEMA_CONFLICT,
                       "%s has the schema_id %" PRId64
                       ": keep that, or rename it before its name is used again",
                       old->name, old->schema_id);
    }
    return wd_migration_check(old->type, draft->type, &draft->history, draft->name, error);
}

/* An id is used again only when no new one is left. */
static wd_component choose_id(const wd_schema *schema, wd_error *error) {
    size_t id = schema->by_id.count, builtins = 0;
    if (id > HIGHEST_ID) {
        for (id = 1; id <= HIGHEST_ID && schema->by_id.items[id];) {
            id++;
        }
    }
    while (wd_schema_component(schema, builtins + 1) &&
           wd_registration_is_builtin(schema->by_id.items[builtins + 1])) {
        builtins++;
    }
    if (id > HIGHEST_ID ||
        schema->components.count - builtins >= schema->limits->schema_components) {
        wd_fail_limit(error, WD_OVERLOADED, "schema_components",
                      "there are %" PRIu64 " components already",
                      schema->limits->schema_components);
        return 0;
    }
    return (wd_component)id;
}

static const wd_type *type_for(wd_schema *schema, const wd_registration_def *def, wd_error *error) {
    wd_bytes name = wd_bytes_of(def->component.name ? def->component.name : "");
    wd_bytes text = wd_bytes_of(def->component.type ? def->component.type : "");
    if (!def->id && !wd_schema_check_name(schema, name, "component", error)) {
        return NULL;
    }
    const wd_type *own = def->id ? wd_string_map_find(&schema->types, text) : NULL;
    return own ? own : wd_schema_type(schema, &schema->arena, text, error);
}

wd_component wd_schema_register(wd_schema *schema, const wd_registration_def *def,
                                wd_error *error) {
    const wd_component_def *given = &def->component;
    wd_arena_mark start = wd_arena_now(&schema->arena);
    const wd_type *type = type_for(schema, def, error);
    wd_registration draft = {.name = given->name ? given->name : "",
                             .type = type,
                             .default_value = given->default_value,
                             .has_default = given->default_value != NULL,
                             .unique = given->unique,
                             .schema_id = given->schema_id,
                             .route_option = given->route,
                             .policy = def->policy,
                             .history = def->history};
    if (!type || !choose_route(&draft, error)) {
        return 0;
    }
    const wd_registration *old =
        wd_schema_predecessor(schema, wd_bytes_of(draft.name), draft.schema_id);
    if (old && changes_nothing(old, &draft)) {
        wd_arena_rewind(&schema->arena, start);
        return old->id;
    }
    if (old && !check_succession(schema, old, &draft, error)) {
        return 0;
    }
    draft.id = old ? old->id : def->id ? def->id : choose_id(schema, error);
    if (old) {
        draft.type = wd_schema_keep_dropped(schema, old->type, type, &def->history);
    }
    if (draft.id) {
        put_copy(schema, &draft, type);
    }
    return draft.id;
}

static bool is_numeric(const wd_type *type) {
    type = type->kind == WD_ARRAY ? type->element : type;
    bool all = type->kind == WD_STRUCT ? type->field_count > 0 : wd_kind_is_number(type->kind);
    for (uint32_t i = 0; all && i < type->field_count; i++) {
        all = is_numeric(type->fields[i].type);
    }
    return all;
}

static bool check_offset(const wd_schema *schema, const wd_registration *each, wd_error *error) {
    const wd_registration *offset = wd_schema_component(schema, each->policy.offset);
    if (!offset) {
        return wd_fail(error, WD_CONFLICT, "%s needs that component as its offset", each->name);
    }
    if (offset->policy.offset) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "%s cannot be the offset of %s, since it has an offset itself", offset->name,
                       each->name);
    }
    bool same = each->type == offset->type || wd_type_same_layout(each->type, offset->type);
    return (same && is_numeric(each->type)) ||
           wd_fail(error, WD_BAD_REQUEST,
                   "%s and its offset %s need the same type, of numbers only", each->name,
                   offset->name);
}

static bool check_index(const wd_registration *each, const char *path, wd_error *error) {
    uint32_t offset;
    const wd_type *type = wd_type_follow(each->type, each->name, wd_bytes_of(path), &offset, error);
    return type && (type->kind <= WD_BYTES ||
                    wd_fail(error, WD_BAD_REQUEST, "%s cannot have an index on '%s', which is a %s",
                            each->name, path, type->name));
}

bool wd_schema_check(const wd_schema *schema, wd_error *error) {
    for (size_t id = 1; id < schema->by_id.count; id++) {
        const wd_registration *each = schema->by_id.items[id];
        if (each && each->policy.offset && !check_offset(schema, each, error)) {
            return false;
        }
        for (size_t i = 0; each && i < each->policy.index_count; i++) {
            if (!check_index(each, each->policy.index[i], error)) {
                return false;
            }
        }
    }
    return true;
}
