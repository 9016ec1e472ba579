/* A module's queries. Each is prepared in the scratch arena for one use, which costs a look-up for
 * each name and leaves the module nothing to free or to renew when the schema changes. */
#include <math.h>

#include "base/text.h"
#include "native/module_state.h"
#include "protocol/pack.h"
#include "schema/value.h"

typedef struct prepared_search {
    wd_state *state;
    wd_arena_mark start;
    wd_prepared_query query;
} prepared_search;

static const wd_registration *find_component(const wd_state *state, const char *name,
                                             wd_error *error) {
    return wd_schema_by_name(state->schema, wd_bytes_of(name ? name : ""), error);
}

static bool read_terms(wd_state *state, const char *const *names, wd_terms *terms,
                       wd_error *error) {
    size_t count = wd_native_count_names(names);
    wd_component *ids = WD_ARENA_NEW(&state->scratch, wd_component, count);
    for (size_t i = 0; i < count; i++) {
        const wd_registration *component = find_component(state, names[i], error);
        if (!component) {
            return false;
        }
        ids[i] = component->id;
    }
    *terms = (wd_terms){ids, count};
    return true;
}

static bool read_path(const wd_state *state, const char *text, wd_path *path, wd_error *error) {
    size_t length = strcspn(text, ".");
    const wd_registration *component =
        wd_schema_by_name(state->schema, (wd_bytes){text, length}, error);
    if (!component) {
        return false;
    }
    wd_bytes fields = wd_bytes_of(text + length + (text[length] == '.'));
    path->component = component->id;
    path->type = wd_type_follow(component->type, component->name, fields, &path->offset, error);
    return path->type != NULL;
}

static bool read_op(const char *text, wd_op *op, wd_error *error) {
    static const char *const ops[] = {
        [WD_EQUAL] = "=",    [WD_NOT_EQUAL] = "!=", [WD_LESS] = "<",
        [WD_AT_MOST] = "<=", [WD_MORE] = ">",       [WD_AT_LEAST] = ">="};
    for (size_t i = 0; text && i < WD_COUNT(ops); i++) {
        if (strcmp(text, ops[i]) == 0) {
            *op = (wd_op)i;
            return true;
        }
    }
    return wd_fail(error, WD_BAD_REQUEST, "the op cannot be '%s' (known: = != < <= > >=)",
                   text ? text : "");
}

static bool is_operand(wd_kind kind, const wd_where *given) {
    double number = given->number;
    switch (kind) {
    case WD_STRING: return given->text && wd_text_is_utf8(wd_bytes_of(given->text));
    case WD_BYTES: return given->text;
    case WD_BOOL: return !given->text && (number == 0 || number == 1);
    case WD_ENTITY:
        return !given->text && number >= 0 && number <= WD_HIGHEST_ENTITY &&
               number == floor(number);
    default: return !given->text && wd_kind_is_number(kind);
    }
}

static bool read_condition(wd_state *state, const wd_where *given, wd_condition *condition,
                           wd_error *error) {
    if (!read_path(state, given->path, &condition->path, error) ||
        !read_op(given->op, &condition->op, error)) {
        return false;
    }
    const wd_type *type = condition->path.type;
    if (!is_operand(type->kind, given)) {
        return wd_fail(error, WD_BAD_VALUE, "%s is %s, and cannot be compared with this %s",
                       given->path, type->name, given->text ? "text" : "number");
    }
    void *value = wd_arena_alloc(&state->scratch, type->size);
    condition->number = wd_number_in_precision(type->kind, given->number);
    if (given->text) {
        wd_bytes text = wd_bytes_of(given->text);
        if (!WD_WITHIN(&state->limits, value_bytes, text.size, WD_TOO_LARGE,
                       "the size of a condition's text", error)) {
            return false;
        }
        wd_value_put_blob(value, wd_blob_copy(&state->schema->heap, text));
    } else if (type->kind == WD_ENTITY) {
        *(wd_entity *)value = (wd_entity)given->number;
    } else if (type->kind == WD_BOOL) {
        *(bool *)value = given->number != 0;
    }
    condition->value = wd_kind_is_number(type->kind) ? NULL : value;
    return true;
}

static bool read_near(wd_state *state, const wd_search *search, wd_prepared_query *query,
                      wd_error *error) {
    const double *at = search->near.at;
    if (!search->near.component && !at && !search->near.of && search->near.radius == 0) {
        return true;
    }
    if (!search->near.component || !(search->near.radius >= 0) || !at == !search->near.of) {
        return wd_fail(
            error, WD_BAD_REQUEST,
            "near needs a component, a radius that is not negative, and either at or of");
    }
    wd_near *near = &query->near;
    *near = (wd_near){.radius = search->near.radius, .of = search->near.of, .grid = WD_GRID_FITTED};
    const wd_registration *component = find_component(state, search->near.component, error);
    if (!component || !wd_axes_find(state->world, component->id, &near->axes, error)) {
        return false;
    }
    for (size_t i = 0; at && i < near->axes.count; i++) {
        near->at[i] = (double)wd_number_in_precision(near->axes.kinds[i], at[i]);
    }
    query->filter.near = near;
    return true;
}

static bool read_search(wd_state *state, const wd_search *search, wd_prepared_query *query,
                        wd_error *error) {
    wd_filter *filter = &query->filter;
    size_t count = 0;
    while (search->where && search->where[count].path) {
        count++;
    }
    wd_condition *conditions = WD_ARENA_NEW(&state->scratch, wd_condition, count);
    filter->where = conditions;
    bool ok = read_terms(state, search->all, &filter->all, error) &&
              read_terms(state, search->any, &filter->any, error) &&
              read_terms(state, search->none, &filter->none, error) &&
              WD_WITHIN(&state->limits, query_terms,
                        filter->all.count + filter->any.count + filter->none.count + count,
                        WD_TOO_LARGE, "the number of terms in a query", error) &&
              read_near(state, search, query, error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_condition(state, &search->where[i], &conditions[i], error);
        filter->where_count += ok;
    }
    return ok;
}

static void release(prepared_search *prepared) {
    wd_prepared_query_release(&prepared->query);
    wd_arena_rewind(&prepared->state->scratch, prepared->start);
}

/* Release it if this succeeds. */
static bool prepare(wd_ops *ops, const wd_search *search, prepared_search *prepared,
                    wd_error *error) {
    *prepared = (prepared_search){.state = ops->state, .start = wd_arena_now(&ops->state->scratch)};
    if (!read_search(ops->state, search, &prepared->query, error)) {
        release(prepared);
        return false;
    }
    wd_prepared_query_finish(ops->state, &prepared->query);
    return true;
}

/* Searching */

bool wd_module_count(wd_module_call *call, const wd_search *search, size_t *count,
                     wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    prepared_search prepared;
    if (!ops || !prepare(ops, search, &prepared, error)) {
        return false;
    }
    bool ok = wd_op_count(ops, NULL, &prepared.query, count, error);
    release(&prepared);
    return ok;
}

static bool list(wd_ops *ops, const wd_search *search, const wd_query_page *page,
                 wd_entity *entities, size_t capacity, size_t *count, wd_error *error) {
    prepared_search prepared;
    if (!prepare(ops, search, &prepared, error)) {
        return false;
    }
    wd_ids found = {0};
    bool ok = wd_op_list(ops, NULL, &prepared.query, page, &found, error);
    for (size_t i = 0; i < WD_MIN(found.count, capacity); i++) {
        entities[i] = found.items[i];
    }
    *count = found.count;
    wd_vector_free(&found);
    release(&prepared);
    return ok;
}

bool wd_module_list(wd_module_call *call, const wd_search *search, wd_entity *entities,
                    size_t capacity, size_t *count, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    return ops && list(ops, search, WD_EVERY_MATCH, entities, capacity, count, error);
}

bool wd_module_nearest(wd_module_call *call, const wd_search *search, wd_entity *found,
                       wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    prepared_search prepared;
    if (!ops || !prepare(ops, search, &prepared, error)) {
        return false;
    }
    bool has_near = prepared.query.filter.near != NULL;
    *found = has_near ? wd_op_nearest(ops, &prepared.query) : 0;
    release(&prepared);
    return has_near || wd_fail(error, WD_BAD_REQUEST, "%s needs a search with near", __func__);
}

static bool find_holder(wd_ops *ops, const char *component, const wd_where *where, wd_entity *found,
                        wd_error *error) {
    *found = 0;
    return list(ops, &(wd_search){.all = WD_NAMES(component ? component : ""), .where = where},
                &(wd_query_page){.most = 1}, found, 1, &(size_t){0}, error);
}

bool wd_module_only(wd_module_call *call, const char *unique_component, wd_entity *found,
                    wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    const wd_registration *component =
        ops ? find_component(ops->state, unique_component, error) : NULL;
    if (component && !component->unique) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "%s needs a component that is registered as unique, and %s is not", __func__,
                       component->name);
    }
    return component && find_holder(ops, unique_component, NULL, found, error);
}

bool wd_module_owned(wd_module_call *call, const char *identity, const char *component,
                     wd_entity *found, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    return ops && wd_native_name(ops, identity, "the identity", &(wd_bytes){0}, error) &&
           find_holder(ops, component, WD_WHERE({"@owner", "=", 0, identity}), found, error);
}

/* Packing, for what the engine keeps */

static void pack_names(wd_buffer *out, const char *const *names) {
    size_t count = wd_native_count_names(names);
    wd_pack_array(out, count);
    for (size_t i = 0; i < count; i++) {
        wd_pack_text(out, names[i]);
    }
}

void wd_native_pack_terms(const wd_search *search, wd_buffer *out) {
    pack_names(wd_pack_key(out, "all"), search->all);
    pack_names(wd_pack_key(out, "any"), search->any);
    pack_names(wd_pack_key(out, "none"), search->none);
}

static void pack_condition(wd_buffer *out, const wd_where *given, const wd_condition *condition) {
    wd_pack_array(out, 3);
    wd_pack_text(out, given->path);
    wd_pack_text(out, given->op);
    if (condition->value) {
        wd_encode_value(out, condition->path.type, condition->value);
    } else {
        wd_pack_f64(out, given->number);
    }
}

static void pack_near(wd_buffer *out, const char *component, const wd_near *near) {
    wd_pack_map(out, 3);
    wd_pack_text(wd_pack_key(out, "component"), component);
    wd_pack_f64(wd_pack_key(out, "radius"), near->radius);
    if (near->of) {
        wd_pack_uint(wd_pack_key(out, "of"), near->of);
        return;
    }
    wd_pack_array(wd_pack_key(out, "at"), near->axes.count);
    for (size_t i = 0; i < near->axes.count; i++) {
        wd_pack_f64(out, near->at[i]);
    }
}

bool wd_native_pack_search(wd_ops *ops, const wd_search *search, wd_buffer *out, wd_error *error) {
    prepared_search prepared;
    if (!prepare(ops, search, &prepared, error)) {
        return false;
    }
    const wd_filter *filter = &prepared.query.filter;
    wd_pack_map(out, filter->near ? 5 : 4);
    wd_native_pack_terms(search, out);
    wd_pack_array(wd_pack_key(out, "where"), filter->where_count);
    for (size_t i = 0; i < filter->where_count; i++) {
        pack_condition(out, &search->where[i], &filter->where[i]);
    }
    if (filter->near) {
        pack_near(wd_pack_key(out, "near"), search->near.component, filter->near);
    }
    release(&prepared);
    return true;
}
