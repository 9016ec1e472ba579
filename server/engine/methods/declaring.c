#include "methods/declaring.h"

#include "schema/route.h"

/* In the order of their enumerations. */
#define READ_RULES "all group owner server"
#define WRITE_RULES "server owner"
#define SAVE_RULES "commit snapshot never"
#define ROUTES "unmanaged struct class_new class new unconstrained"

static bool read_string(wd_call *call, const msgpack_object *object, const char *what,
                        const char **string) {
    wd_bytes text;
    if (!wd_object_text(object, &text) || (text.size && memchr(text.data, 0, text.size))) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "%s must be a string without a zero byte, not %s", what,
                       wd_object_kind(object));
    }
    *string = wd_arena_copy(&call->state->scratch, text.data, text.size);
    return true;
}

static bool read_strings(wd_call *call, const msgpack_object *object, const char *what,
                         const char *const **strings, size_t *count) {
    msgpack_object_array list = {0};
    if (object && !wd_decode_list(&call->decoder, object, &list)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s must be a list of fields, not %s", what,
                       wd_object_kind(object));
    }
    if (!WD_WITHIN(&call->state->limits, type_fields, list.size, WD_TOO_LARGE,
                   "the length of a list of fields", call->error)) {
        return false;
    }
    const char **read = WD_ARENA_NEW(&call->state->scratch, const char *, list.size);
    for (size_t i = 0; i < list.size; i++) {
        if (!read_string(call, &list.ptr[i], what, &read[i])) {
            return false;
        }
    }
    *strings = read;
    *count = list.size;
    return true;
}

/* A map from string to string, as pairs. */
static bool read_pairs(wd_call *call, const msgpack_object *object, const char *what,
                       const wd_rename **pairs, size_t *count) {
    bool is_empty =
        !object || (object->type == MSGPACK_OBJECT_ARRAY && object->via.array.size == 0);
    if (!is_empty && object->type != MSGPACK_OBJECT_MAP) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s must be a map, not %s", what,
                       wd_object_kind(object));
    }
    size_t size = is_empty ? 0 : object->via.map.size;
    if (!WD_WITHIN(&call->state->limits, type_fields, size, WD_TOO_LARGE, "the number of fields",
                   call->error)) {
        return false;
    }
    wd_rename *read = WD_ARENA_NEW(&call->state->scratch, wd_rename, size);
    *pairs = read;
    *count = size;
    for (size_t i = 0; i < size; i++) {
        const msgpack_object_kv *pair = &object->via.map.ptr[i];
        if (!read_string(call, &pair->key, "a field's name", &read[i].name) ||
            !read_string(call, &pair->val, read[i].name, &read[i].was)) {
            return false;
        }
    }
    return true;
}

static bool check_not_an_object(wd_call *call, const char *type) {
    return call->is_import ||
           !wd_bytes_equal((wd_bytes){type, strcspn(type, "[")}, wd_bytes_of("object")) ||
           wd_fail(call->error, WD_NOT_FOUND,
                   "the type object is for native modules only; did you mean any?");
}

bool wd_call_fields(wd_call *call, const msgpack_object *fields, wd_type_def *def) {
    const wd_rename *pairs = NULL;
    def->field_count = 0;
    if (!read_pairs(call, fields, "fields", &pairs, &def->field_count)) {
        return false;
    }
    wd_field_def *read = WD_ARENA_NEW(&call->state->scratch, wd_field_def, def->field_count);
    for (size_t i = 0; i < def->field_count; i++) {
        read[i] = (wd_field_def){.name = pairs[i].name, .type = pairs[i].was};
        if (!check_not_an_object(call, read[i].type)) {
            return false;
        }
    }
    def->fields = read;
    return true;
}

static bool read_history(wd_call *call, wd_history *history) {
    return read_pairs(call, wd_call_option(call, "was"), "was", &history->renames,
                      &history->rename_count) &&
           read_strings(call, wd_call_option(call, "drop"), "drop", &history->drops,
                        &history->drop_count);
}

/* Nothing would tell a swap that is done from one that is not. */
static bool check_no_swap(wd_call *call, const wd_history *history, const wd_rename *rename) {
    const char *name = rename->was;
    for (size_t step = 0; step < history->rename_count; step++) {
        for (size_t i = 0; i < history->rename_count; i++) {
            name = strcmp(history->renames[i].name, name) == 0 && &history->renames[i] != rename
                       ? history->renames[i].was
                       : name;
        }
    }
    return strcmp(name, rename->name) != 0 || strcmp(rename->was, rename->name) == 0 ||
           wd_fail(call->error, WD_BAD_REQUEST,
                   "was cannot swap %s with %s: swap their values in a wd.migration", rename->name,
                   rename->was);
}

static bool check_renames(wd_call *call, const wd_type *type, const wd_history *history) {
    for (size_t i = 0; i < history->rename_count; i++) {
        wd_bytes name = wd_bytes_of(history->renames[i].name);
        if (!check_no_swap(call, history, &history->renames[i])) {
            return false;
        }
        if (!wd_type_find_field(type, name)) {
            wd_type_no_field(type, type->name, name, WD_BAD_REQUEST, call->error);
            return wd_fail_from(call->error, WD_BAD_REQUEST, call->error,
                                "was is {new: \"old\"}, and %s", call->error->message);
        }
    }
    return true;
}

static bool define(wd_call *call, const char *name, const wd_history *history) {
    wd_type_def def = {.name = name, .drop = history->drops, .drop_count = history->drop_count};
    if (!wd_call_arg(call, 1)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s needs its fields; a tag's are {}", name);
    }
    if (!wd_call_fields(call, wd_call_arg(call, 1), &def)) {
        return false;
    }
    for (wd_field_def *field = (wd_field_def *)def.fields; field < def.fields + def.field_count;
         field++) {
        for (size_t i = 0; i < history->rename_count; i++) {
            field->was = strcmp(history->renames[i].name, field->name) == 0
                             ? history->renames[i].was
                             : field->was;
        }
    }
    const wd_type *type = wd_schema_define(call->state->schema, &def, call->error);
    return type && check_renames(call, type, history);
}

bool wd_declare_type(wd_call *call) {
    const char *name = "";
    wd_history history = {0};
    return read_string(call, wd_call_arg(call, 0), "the name", &name) &&
           read_history(call, &history) && define(call, name, &history);
}

static bool read_policy(wd_call *call, wd_policy *policy) {
    const msgpack_object *offset = wd_call_option(call, "offset"),
                         *precision = wd_call_option(call, "precision");
    const wd_registration *offset_component =
        offset ? wd_decode_component(call->state->schema, offset, call->error) : NULL;
    unsigned read = 0, write = 0, save = 0;
    bool ok = (!offset || offset_component) &&
              wd_call_choice(call, wd_call_option(call, "read"), "read", READ_RULES, &read) &&
              wd_call_choice(call, wd_call_option(call, "write"), "write", WRITE_RULES, &write) &&
              wd_call_choice(call, wd_call_option(call, "save"), "save", SAVE_RULES, &save) &&
              wd_call_amount(call, precision, "precision", &policy->precision) &&
              (!precision || policy->precision > 0 ||
               wd_fail(call->error, WD_BAD_REQUEST, "precision must be above zero")) &&
              read_strings(call, wd_call_option(call, "index"), "index", &policy->index,
                           &policy->index_count);
    policy->read = read;
    policy->write = write;
    policy->save = save;
    policy->offset = offset_component ? offset_component->id : 0;
    return ok;
}

static bool read_options(wd_call *call, wd_registration_def *def) {
    const msgpack_object *route = wd_call_option(call, "route"),
                         *schema_id = wd_call_option(call, "schema_id");
    unsigned route_index = 0;
    long double id = 0;
    if (schema_id && !(wd_object_number(schema_id, &id) && id >= INT64_MIN && id <= INT64_MAX &&
                       id == (int64_t)id && id != 0)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "schema_id must be a whole number other than zero");
    }
    bool ok =
        wd_call_bool(call, wd_call_option(call, "unique"), "unique", &def->component.unique) &&
        wd_call_choice(call, route, "route", ROUTES, &route_index) &&
        read_policy(call, &def->policy) && read_history(call, &def->history);
    def->component.schema_id = (int64_t)id;
    def->component.route = route ? WD_ROUTE_UNMANAGED + route_index : WD_ROUTE_STRONGEST;
    return ok;
}

static bool check_read_is_kept(wd_call *call, const wd_registration *old) {
    return !old || old->policy.read == WD_READ_ALL || wd_call_option(call, "read") ||
           wd_fail(call->error, WD_SCHEMA_CONFLICT,
                   "%s has read = \"%.*s\", and leaving that out would show it to every player: "
                   "keep it, or write read = \"all\"",
                   old->name, WD_SHOW(wd_word_at(READ_RULES, old->policy.read)));
}

static wd_component register_with_default(wd_call *call, wd_registration_def *def) {
    wd_schema *schema = call->state->schema;
    const msgpack_object *given = wd_call_option(call, "default");
    const wd_type *type =
        wd_schema_type(schema, &schema->arena, wd_bytes_of(def->component.type), call->error);
    if (!type || !check_renames(call, type, &def->history)) {
        return 0;
    }
    /* Only an import gives an id. It names every route, though most were never chosen and must go
     * on following their type. */
    if (def->id && def->component.route == wd_route_strongest(type, given != NULL)) {
        def->component.route = WD_ROUTE_STRONGEST;
    }
    void *usual = wd_arena_alloc(&call->state->scratch, type->size + 1);
    def->component.default_value = given ? usual : NULL;
    bool ok =
        wd_decode_value(&call->decoder, type, given, def->component.name, usual, NULL, call->error);
    wd_component id = ok ? wd_schema_register(schema, def, call->error) : 0;
    wd_value_release(type, usual, 1);
    return id;
}

wd_component wd_declare_component(wd_call *call, wd_component id) {
    wd_schema *schema = call->state->schema;
    wd_registration_def def = {.component.name = "", .id = id};
    wd_component_def *component = &def.component;
    if (!read_string(call, wd_call_arg(call, 0), "the name", &component->name) ||
        !wd_schema_check_name(schema, wd_bytes_of(component->name), "component", call->error) ||
        !read_options(call, &def) ||
        !check_read_is_kept(call, wd_schema_predecessor(schema, wd_bytes_of(component->name),
                                                        component->schema_id))) {
        return 0;
    }
    component->type = component->name;
    bool names_type = wd_object_text(wd_call_arg(call, 1), &(wd_bytes){0});
    bool ok = names_type ? read_string(call, wd_call_arg(call, 1), "the type", &component->type)
                         : define(call, component->name, &def.history);
    return ok && check_not_an_object(call, component->type) ? register_with_default(call, &def) : 0;
}

void wd_pack_registration(wd_buffer *out, const wd_schema *schema,
                          const wd_registration *registration, const char *kind) {
    const wd_policy *policy = &registration->policy;
    wd_pack_map(out, 10U + (kind != NULL) + registration->has_default +
                         (registration->schema_id != 0) + (policy->offset != 0) +
                         (policy->precision > 0));
    if (kind) {
        wd_pack_text(wd_pack_key(out, "kind"), kind);
    }
    wd_pack_text(wd_pack_key(out, "name"), registration->name);
    wd_pack_uint(wd_pack_key(out, "id"), registration->id);
    wd_pack_text(wd_pack_key(out, "type"), registration->type->name);
    wd_pack_bool(wd_pack_key(out, "tag"), wd_type_is_tag(registration->type));
    wd_pack_text(wd_pack_key(out, "route"), wd_route_name(registration->route));
    wd_pack_bool(wd_pack_key(out, "unique"), registration->unique);
    wd_pack_str(wd_pack_key(out, "read"), wd_word_at(READ_RULES, policy->read));
    wd_pack_str(wd_pack_key(out, "write"), wd_word_at(WRITE_RULES, policy->write));
    wd_pack_str(wd_pack_key(out, "save"), wd_word_at(SAVE_RULES, policy->save));
    wd_pack_array(wd_pack_key(out, "index"), policy->index_count);
    for (size_t i = 0; i < policy->index_count; i++) {
        wd_pack_text(out, policy->index[i]);
    }
    if (registration->has_default) {
        wd_encode_value(wd_pack_key(out, "default"), registration->type,
                        registration->default_value);
    }
    if (registration->schema_id) {
        wd_pack_int(wd_pack_key(out, "schema_id"), registration->schema_id);
    }
    if (policy->offset) {
        wd_pack_text(wd_pack_key(out, "offset"), wd_schema_component(schema, policy->offset)->name);
    }
    if (policy->precision > 0) {
        wd_pack_f64(wd_pack_key(out, "precision"), policy->precision);
    }
}
