#include "methods/preparing.h"

#include <math.h>

bool wd_path_read(wd_call *call, wd_bytes text, wd_path *path) {
    const char *start = text.data, *dot = text.size ? memchr(start, '.', text.size) : NULL;
    wd_bytes name = {start, dot ? (size_t)(dot - start) : text.size};
    wd_bytes fields = {dot ? dot + 1 : "", dot ? text.size - name.size - 1 : 0};
    const wd_registration *registration = wd_call_component(
        call, &(msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)name.size, start}});
    if (!registration) {
        return false;
    }
    /* It is never read for this caller, and an error would tell them its fields. */
    if (wd_is_closed(call->viewer, registration)) {
        *path = (wd_path){registration->id, 0, wd_type_builtin(WD_BOOL)};
        return true;
    }
    if (dot && fields.size == 0) {
        return wd_fail(call->error, WD_BAD_REQUEST, "the path '%.*s' lacks a field after its dot",
                       WD_SHOW(text));
    }
    path->component = registration->id;
    path->type =
        wd_type_follow(registration->type, registration->name, fields, &path->offset, call->error);
    return path->type &&
           (!wd_type_is_tag(path->type) ||
            wd_fail(call->error, WD_BAD_REQUEST, "%s is a tag, which has no value: use all or none",
                    registration->name));
}

static bool read_operand(wd_call *call, const msgpack_object *object, const char *name,
                         wd_arena *arena, wd_condition *condition) {
    const wd_type *type = condition->path.type;
    bool may_be_nil = type->kind == WD_ENTITY || type->kind == WD_ANY;
    if (wd_kind_is_number(type->kind) || (wd_object_is_nil(object) && !may_be_nil)) {
        bool ok = wd_object_number(object, &condition->number) &&
                  (call->decoder.from_script || isfinite(condition->number));
        condition->number = wd_number_in_precision(type->kind, condition->number);
        return ok ||
               wd_fail(call->error, WD_BAD_VALUE, "%s is %s, and cannot be compared with %s", name,
                       type->name,
                       wd_object_number(object, &(long double){0}) ? "a number that is not finite"
                                                                   : wd_object_kind(object));
    }
    if (condition->op > WD_NOT_EQUAL && type->kind > WD_BYTES) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "%s is %s, which has no order: name a field, or use = or !=", name,
                       type->name);
    }
    void *value = wd_arena_alloc(arena, type->size);
    condition->value = value;
    if (!wd_decode_value(&call->decoder, type, object, name, value, NULL, call->error)) {
        return false;
    }
    condition->number = type->kind <= WD_ENTITY ? wd_value_number(type->kind, value) : 0;
    return true;
}

static bool read_condition(wd_call *call, const msgpack_object *object, wd_arena *arena,
                           wd_condition *condition) {
    wd_bytes path;
    unsigned op = 0;
    /* A Lua list cannot end in nil. */
    size_t size = wd_object_is(object, MSGPACK_OBJECT_ARRAY) ? object->via.array.size : 0;
    if ((size != 3 && !(size == 2 && call->decoder.from_script)) ||
        !wd_object_text(&object->via.array.ptr[0], &path)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "where is a list of conditions, each [path, op, value]");
    }
    const msgpack_object *parts = object->via.array.ptr;
    if (!wd_path_read(call, path, &condition->path) ||
        !wd_call_choice(call, &parts[1], "the op", "= != < <= > >=", &op)) {
        return false;
    }
    condition->op = op;
    if (wd_is_closed(call->viewer,
                     wd_schema_component(call->state->schema, condition->path.component))) {
        return true;
    }
    const char *name = wd_arena_copy(&call->state->scratch, path.data, path.size);
    return read_operand(call, size == 3 ? &parts[2] : NULL, name, arena, condition);
}

static bool read_centre(wd_call *call, const msgpack_object *at, wd_near *near) {
    size_t count = wd_object_is(at, MSGPACK_OBJECT_ARRAY) ? at->via.array.size : 0;
    bool ok = count == 2 || count == 3;
    for (size_t i = 0; ok && i < count; i++) {
        long double number = 0;
        ok = wd_object_number(&at->via.array.ptr[i], &number) &&
             (call->decoder.from_script || isfinite(number));
        near->at[i] =
            i < near->axes.count ? (double)wd_number_in_precision(near->axes.kinds[i], number) : 0;
    }
    return ok || wd_fail(call->error, WD_BAD_REQUEST,
                         "near.at must be [x, y] or [x, y, z], of finite numbers");
}

static bool read_near(wd_call *call, const msgpack_object *object, wd_near *near) {
    const msgpack_object *component = wd_object_get(object, "component"),
                         *radius = wd_object_get(object, "radius");
    const msgpack_object *at = wd_object_get(object, "at"), *of = wd_object_get(object, "of");
    if (!wd_object_check_keys(object, "component radius at of", "near", call->error)) {
        return false;
    }
    if (!component || !radius || !at == !of) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "near needs a component, a radius, and either at or of");
    }
    const wd_registration *registration = wd_call_component(call, component);
    if (registration && wd_is_closed(call->viewer, registration)) {
        near->axes = (wd_axes){.component = registration->id};
    } else if (!registration ||
               !wd_axes_find(call->world, registration->id, &near->axes, call->error)) {
        return false;
    }
    near->grid = call->is_clients ? WD_GRID_STANDARD : WD_GRID_FITTED;
    if (wd_object_is(radius, MSGPACK_OBJECT_FLOAT64) && radius->via.f64 == INFINITY &&
        call->decoder.from_script) {
        near->radius = INFINITY;
    } else if (!wd_call_amount(call, radius, "near.radius", &near->radius)) {
        return false;
    }
    /* No entity has the highest id, so nothing is near "none". */
    bool ok = at ? read_centre(call, at, near) : wd_call_id(call, of, "near.of", &near->of);
    near->of = of && !near->of ? WD_HIGHEST_ENTITY + 1 : near->of;
    return ok;
}

static bool read_list(wd_call *call, const msgpack_object *query, const char *key, size_t *terms,
                      msgpack_object_array *list) {
    const msgpack_object *object = wd_object_get(query, key);
    *list = (msgpack_object_array){0};
    if (object && !wd_decode_list(&call->decoder, object, list)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s must be a list, not %s", key,
                       wd_object_kind(object));
    }
    *terms += list->size;
    return WD_WITHIN(&call->state->limits, query_terms, *terms, WD_TOO_LARGE,
                     "the number of terms in a query", call->error);
}

bool wd_prepared_query_read(wd_call *call, const msgpack_object *query, wd_arena *arena,
                            wd_prepared_query *prepared) {
    wd_filter *filter = &prepared->filter;
    *prepared = (wd_prepared_query){0};
    if (!wd_object_is(query, MSGPACK_OBJECT_MAP)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "a query must be a map, not %s",
                       wd_object_kind(query));
    }
    size_t terms = 0;
    msgpack_object_array all, any, none, where;
    if (!wd_object_check_keys(query, "all any none where near", "the query", call->error) ||
        !read_list(call, query, "all", &terms, &all) ||
        !read_list(call, query, "any", &terms, &any) ||
        !read_list(call, query, "none", &terms, &none) ||
        !read_list(call, query, "where", &terms, &where) ||
        !wd_call_terms(call, all, arena, &filter->all) ||
        !wd_call_terms(call, any, arena, &filter->any) ||
        !wd_call_terms(call, none, arena, &filter->none)) {
        return false;
    }
    wd_condition *conditions = WD_ARENA_NEW(arena, wd_condition, where.size);
    filter->where = conditions;
    for (size_t i = 0; i < where.size; i++) {
        if (!read_condition(call, &where.ptr[i], arena, &conditions[filter->where_count++])) {
            return false;
        }
    }
    const msgpack_object *near = wd_object_get(query, "near");
    if (near) {
        if (!read_near(call, near, &prepared->near)) {
            return false;
        }
        filter->near = &prepared->near;
    }
    wd_prepared_query_finish(call->state, prepared);
    return true;
}

static wd_prepared_query *make(wd_call *call, const msgpack_object *query) {
    wd_prepared_query *prepared = WD_NEW(wd_prepared_query);
    wd_arena arena = {0};
    wd_arena_mark start = wd_arena_now(&call->state->scratch);
    bool ok = wd_prepared_query_read(call, query, &arena, prepared);
    wd_arena_rewind(&call->state->scratch, start);
    prepared->arena = arena;
    if (!ok) {
        wd_prepared_query_free(prepared);
    }
    return ok ? prepared : NULL;
}

wd_prepared_query *wd_prepared_query_make_packed(wd_call *call, wd_bytes query) {
    wd_unpacked unpacked;
    wd_prepared_query *prepared = make(call, wd_unpack(&unpacked, query));
    wd_unpacked_free(&unpacked);
    return prepared;
}

wd_prepared_query *wd_prepared_query_unpack(wd_state *state, wd_bytes query, wd_error *error) {
    wd_call call = wd_call_to_read(state, error);
    return wd_prepared_query_make_packed(&call, query);
}
