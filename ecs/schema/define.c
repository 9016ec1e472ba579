/* Reading types from their text, and defining them. */
#include <inttypes.h>

#include "base/error_fields.h"
#include "base/text.h"
#include "editing.h"
#include "schema/migration.h"

static const wd_type *builtin_named(wd_bytes name) {
    for (wd_kind kind = WD_BOOL; kind <= WD_OBJECT; kind++) {
        if (wd_bytes_equal(name, wd_bytes_of(wd_type_builtin(kind)->name))) {
            return wd_type_builtin(kind);
        }
    }
    return NULL;
}

static const wd_type *type_named(const wd_schema *schema, wd_bytes name, wd_error *error) {
    const wd_type *type = builtin_named(name);
    if (!type && name.size && *(const char *)name.data != '@') {
        type = wd_string_map_find(&schema->types, name);
    }
    if (!type) {
        wd_hint hint = {.wrong = name};
        wd_string_map_hint(&schema->types, &hint);
        for (wd_kind kind = WD_BOOL; kind < WD_OBJECT; kind++) {
            wd_hint_offer(&hint, wd_type_builtin(kind)->name);
        }
        wd_fail_named(error, WD_NOT_FOUND, "type", name, "there is no type '%.*s'%s", WD_SHOW(name),
                      wd_hint_words(&hint));
    }
    return type;
}

static bool check_bulk(const wd_schema *schema, wd_bytes name, uint64_t size_bytes, uint64_t depth,
                       wd_error *error) {
    const wd_world_limits *limits = schema->limits;
    if (size_bytes > limits->type_bytes) {
        return wd_fail_limit(error, WD_TOO_LARGE, "type_bytes",
                             "a value of %.*s is over %" PRIu64 " bytes", WD_SHOW(name),
                             limits->type_bytes);
    }
    return depth <= limits->type_depth ||
           wd_fail_limit(error, WD_TOO_LARGE, "value_depth", "%.*s nests over %" PRIu64 " deep",
                         WD_SHOW(name), limits->type_depth);
}

/* Reads "[]" as zero, or "[n]". */
static bool read_length(const char **at, const char *end, uint64_t *length) {
    const char *digits = *at + 1, *next = digits;
    for (*length = 0; next < end && *next >= '0' && *next <= '9'; next++) {
        *length = WD_MIN(*length * 10 + (uint64_t)(*next - '0'), UINT32_MAX);
    }
    bool is_well_formed = **at == '[' && next < end && *next == ']' && *digits != '0';
    *at = next + is_well_formed;
    return is_well_formed;
}

const wd_type *wd_schema_type(const wd_schema *schema, wd_arena *arena, wd_bytes text,
                              wd_error *error) {
    const char *start = text.size ? text.data : "", *end = start + text.size, *at = start;
    while (at < end && *at != '[') {
        at++;
    }
    const wd_type *type = type_named(schema, (wd_bytes){start, (size_t)(at - start)}, error);
    while (type && at < end) {
        uint64_t length;
        if (!read_length(&at, end, &length) || wd_type_is_tag(type)) {
            wd_fail(error, WD_BAD_REQUEST,
                    "'%.*s' is no type: write T[] or T[4], where T is no tag", WD_SHOW(text));
            return NULL;
        }
        if (!check_bulk(schema, text, length * type->size, type->depth + 1, error)) {
            return NULL;
        }
        type = wd_type_make_array(arena, type, (uint32_t)length);
    }
    return type;
}

wd_history wd_history_copy(wd_arena *arena, const wd_history *history) {
    wd_rename *renames = WD_ARENA_NEW(arena, wd_rename, history->rename_count);
    const char **drops = WD_ARENA_NEW(arena, const char *, history->drop_count);
    for (size_t i = 0; i < history->rename_count; i++) {
        renames[i] = (wd_rename){wd_arena_strdup(arena, history->renames[i].name),
                                 wd_arena_strdup(arena, history->renames[i].was)};
    }
    for (size_t i = 0; i < history->drop_count; i++) {
        drops[i] = wd_arena_strdup(arena, history->drops[i]);
    }
    return (wd_history){renames, history->rename_count, drops, history->drop_count};
}

static wd_history history_from(wd_arena *arena, const wd_type_def *def) {
    WD_VECTOR(wd_rename) renames = {0};
    for (size_t i = 0; i < def->field_count; i++) {
        if (def->fields[i].was) {
            wd_vector_push(&renames, (wd_rename){def->fields[i].name, def->fields[i].was});
        }
    }
    wd_history history = wd_history_copy(
        arena, &(wd_history){renames.items, renames.count, def->drop, def->drop_count});
    wd_vector_free(&renames);
    return history;
}

static bool read_field(const wd_schema *schema, wd_arena *arena, const char *owner,
                       const wd_field_def *def, wd_field *field, wd_error *error) {
    if (!def->name || !def->type) {
        return wd_fail(error, WD_BAD_REQUEST, "a field of %s lacks a name or a type", owner);
    }
    if (!wd_schema_check_name(schema, wd_bytes_of(def->name), "field", error)) {
        return false;
    }
    wd_error cause = {0};
    const wd_type *type = wd_schema_type(schema, arena, wd_bytes_of(def->type), &cause);
    if (!type) {
        return wd_fail_from(error, cause.code, &cause, "%s.%s: %s", owner, def->name,
                            cause.message);
    }
    *field = (wd_field){.name = wd_arena_strdup(arena, def->name),
                        .type = type,
                        .offset = (uint32_t)WD_MIN(def->offset_bytes, INT32_MAX)};
    return !wd_type_is_tag(type) ||
           wd_fail(error, WD_BAD_REQUEST, "%s.%s: the tag %s cannot be a field; use bool", owner,
                   def->name, type->name);
}

static bool check_place(const wd_type_def *def, const wd_field *fields, size_t index,
                        wd_error *error) {
    const wd_field *field = &fields[index];
    uint32_t end = field->offset + field->type->size;
    bool fits = end <= def->size_bytes && field->offset % field->type->alignment == 0 &&
                def->size_bytes % field->type->alignment == 0;
    for (const wd_field *other = fields; other < field; other++) {
        if (strcmp(other->name, field->name) == 0) {
            return wd_fail(error, WD_BAD_REQUEST, "%s has the field %s twice", def->name,
                           field->name);
        }
        fits &= other->offset >= end || other->offset + other->type->size <= field->offset;
    }
    return fits || def->size_bytes == 0 ||
           wd_fail(error, WD_BAD_REQUEST,
                   "%s.%s is misaligned, overlaps another field or lies outside the type",
                   def->name, field->name);
}

wd_type *wd_schema_build(const wd_schema *schema, wd_arena *arena, const wd_type_def *def,
                         wd_error *error) {
    if (def->field_count > schema->limits->type_fields) {
        wd_fail_limit(error, WD_TOO_LARGE, "type_fields", "%s has over %" PRIu64 " fields",
                      def->name, schema->limits->type_fields);
        return NULL;
    }
    wd_field *fields = WD_ARENA_NEW(arena, wd_field, def->field_count);
    uint64_t size_bytes = 0, depth = 1;
    for (size_t i = 0; i < def->field_count; i++) {
        if (!read_field(schema, arena, def->name, &def->fields[i], &fields[i], error) ||
            !check_place(def, fields, i, error)) {
            return NULL;
        }
        size_bytes += fields[i].type->size;
        depth = WD_MAX(depth, fields[i].type->depth + 1U);
    }
    if (!check_bulk(schema, wd_bytes_of(def->name), WD_MAX(size_bytes, def->size_bytes), depth,
                    error)) {
        return NULL;
    }
    wd_type *type =
        wd_type_make_struct(arena, def->name, fields, def->field_count, def->size_bytes);
    type->history = history_from(arena, def);
    return type;
}

const wd_type *wd_schema_keep_dropped(wd_schema *schema, const wd_type *from, const wd_type *to,
                                      const wd_history *history) {
    if (!schema->keep_dropped || to->kind != WD_STRUCT) {
        return to;
    }
    wd_field *fields = WD_ARENA_NEW(&schema->arena, wd_field, to->field_count + from->field_count);
    size_t count = to->field_count, size_bytes = to->size;
    memcpy(fields, to->fields, count * sizeof *fields);
    for (const wd_field *old = from->fields; old < from->fields + from->field_count; old++) {
        if (wd_migration_discards(from, old, to, history) &&
            !wd_type_find_field(to, wd_bytes_of(old->name))) {
            /* They go at the end, so that a native layout stays true. */
            fields[count] = *old;
            fields[count++].offset = (uint32_t)wd_align_up(size_bytes, old->type->alignment);
            size_bytes = wd_align_up(size_bytes, old->type->alignment) + old->type->size;
        }
    }
    if (count == to->field_count) {
        return to;
    }
    wd_type *kept = wd_type_make_struct(&schema->arena, to->name, fields, count, size_bytes);
    kept->history = to->history;
    return kept;
}

static bool is_or_holds_any(const wd_type *type, const wd_string_map *names) {
    return wd_string_map_find(names, wd_bytes_of(wd_type_innermost(type)->name)) != NULL;
}

static bool has_field_of_any(const wd_type *type, const wd_string_map *names) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (is_or_holds_any(type->fields[i].type, names)) {
            return true;
        }
    }
    return false;
}

static bool rebuild(wd_schema *schema, const wd_type *old, wd_error *error) {
    wd_field_def *fields = wd_alloc_zeroed(old->field_count, sizeof *fields);
    for (uint32_t i = 0; i < old->field_count; i++) {
        fields[i] = (wd_field_def){.name = old->fields[i].name, .type = old->fields[i].type->name};
    }
    wd_type_def def = {.name = old->name, .fields = fields, .field_count = old->field_count};
    wd_type *type = wd_schema_build(schema, &schema->arena, &def, error);
    free(fields);
    if (type) {
        type->history = old->history;
        wd_schema_put_type(schema, type);
    }
    return type != NULL;
}

/* Puts `type` in place of its namesake, and in every type and registration that used that. */
static bool replace(wd_schema *schema, const wd_type *type, wd_error *error) {
    size_t count, user_count = 0;
    const wd_type **types = wd_schema_sorted_types(schema, &count);
    wd_string_map changed = {0};
    wd_string_map_put(&changed, wd_bytes_of(type->name), (void *)type);
    for (size_t i = 0; i < count; i++) {
        if (has_field_of_any(types[i], &changed)) {
            wd_string_map_put(&changed, wd_bytes_of(types[i]->name), (void *)types[i]);
            types[user_count++] = types[i];
        }
    }
    bool ok = !has_field_of_any(type, &changed) ||
              wd_fail(error, WD_SCHEMA_CONFLICT, "%s would contain itself", type->name);
    if (ok) {
        wd_schema_put_type(schema, type);
    }
    for (size_t i = 0; ok && i < user_count; i++) {
        ok = rebuild(schema, types[i], error);
    }
    for (size_t id = 1; ok && id < schema->by_id.count; id++) {
        const wd_registration *each = schema->by_id.items[id];
        ok = !each || !is_or_holds_any(each->type, &changed) ||
             wd_schema_refresh(schema, each, error);
    }
    wd_string_map_free(&changed);
    free(types);
    return ok;
}

static bool check_type_name(const wd_schema *schema, wd_bytes name, wd_error *error) {
    if (builtin_named(name)) {
        return wd_fail(error, WD_BAD_REQUEST, "%.*s is a built-in type", WD_SHOW(name));
    }
    if (!wd_schema_check_name(schema, name, "type", error)) {
        return false;
    }
    return wd_string_map_find(&schema->types, name) ||
           schema->types.count - schema->builtin_types < schema->limits->schema_types ||
           wd_fail_limit(error, WD_OVERLOADED, "schema_types",
                         "there are %" PRIu64 " types already", schema->limits->schema_types);
}

const wd_type *wd_schema_define(wd_schema *schema, const wd_type_def *def, wd_error *error) {
    wd_bytes name = wd_bytes_of(def->name ? def->name : "");
    wd_arena_mark start = wd_arena_now(&schema->arena);
    const wd_type *old = wd_string_map_find(&schema->types, name);
    const wd_type *type = check_type_name(schema, name, error) && def->name
                              ? wd_schema_build(schema, &schema->arena, def, error)
                              : NULL;
    if (!type) {
        return NULL;
    }
    if (!old) {
        wd_schema_put_type(schema, type);
        return type;
    }
    if (wd_type_equal(old, type)) {
        wd_arena_rewind(&schema->arena, start);
        return old;
    }
    if (!wd_migration_check(old, type, NULL, type->name, error)) {
        return NULL;
    }
    type = wd_schema_keep_dropped(schema, old, type, NULL);
    return replace(schema, type, error) ? type : NULL;
}
