#include "schema/migration.h"

/* What a type says of its own earlier fields is no leave to drop those of another type. */
static const wd_history *history_of(const wd_type *from, const wd_type *to,
                                    const wd_history *given) {
    static const wd_history none = {0};
    if (given && (given->rename_count || given->drop_count)) {
        return given;
    }
    return strcmp(from->name, to->name) == 0 ? &to->history : &none;
}

static const wd_field *field_named(const wd_type *type, const char *name) {
    return wd_type_find_field(type, wd_bytes_of(name));
}

static bool drops(const wd_history *history, const char *name) {
    for (size_t i = 0; i < history->drop_count; i++) {
        if (strcmp(history->drops[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static bool number_widens(const wd_type *from, const wd_type *to) {
    if (wd_kind_is_float(to->kind)) {
        return wd_kind_is_number(from->kind) && from->size < to->size;
    }
    if (!wd_kind_is_integer(from->kind) || !wd_kind_is_integer(to->kind)) {
        return false;
    }
    long double from_lowest, from_highest, to_lowest, to_highest;
    wd_kind_range(from->kind, &from_lowest, &from_highest);
    wd_kind_range(to->kind, &to_lowest, &to_highest);
    return to_lowest <= from_lowest && to_highest >= from_highest;
}

static bool has_room(const wd_type *from, const wd_type *to) {
    return to->kind == WD_LIST || (from->length && from->length <= to->length);
}

static bool holds(const wd_type *from, const wd_type *to) {
    if (from->kind == WD_STRUCT && to->kind == WD_STRUCT) {
        /* A type's own successor was checked when it was defined. */
        return strcmp(from->name, to->name) == 0 || wd_migration_check(from, to, NULL, "", NULL);
    }
    if (from->element && to->element) {
        return has_room(from, to) && holds(from->element, to->element);
    }
    return from->kind == to->kind || (from->kind == WD_STRING && to->kind == WD_BYTES) ||
           number_widens(from, to);
}

/* The field of `from` whose values go to `field` of `to`, if any. A rename is done once `from` has
 * the new name, and so is the drop of a field that `to` has again in a form that holds it. */
static const wd_field *source_of(const wd_type *from, const wd_type *to, const wd_field *field,
                                 const wd_history *history) {
    const wd_field *namesake = field_named(from, field->name);
    bool dropped = drops(history, field->name);
    for (size_t i = 0; i < history->rename_count; i++) {
        const wd_rename *rename = &history->renames[i];
        const wd_field *earlier = field_named(from, rename->was);
        if (earlier && strcmp(rename->name, field->name) == 0 &&
            (!namesake || (dropped && !field_named(to, rename->was)))) {
            return earlier;
        }
        if (earlier && earlier == namesake && !field_named(from, rename->name)) {
            namesake = NULL; /* its values go elsewhere, and this field is a new one */
        }
    }
    return namesake && dropped && !holds(namesake->type, field->type) ? NULL : namesake;
}

static bool is_carried(const wd_type *from, const wd_field *field, const wd_type *to,
                       const wd_history *history) {
    const wd_field *namesake = field_named(to, field->name);
    if (namesake && source_of(from, to, namesake, history) == field) {
        return true;
    }
    for (size_t i = 0; i < history->rename_count; i++) {
        const wd_field *renamed = field_named(to, history->renames[i].name);
        if (renamed && source_of(from, to, renamed, history) == field) {
            return true;
        }
    }
    return false;
}

bool wd_migration_discards(const wd_type *from, const wd_field *field, const wd_type *to,
                           const wd_history *history) {
    return !is_carried(from, field, to, history_of(from, to, history));
}

static bool refuse_loss(const wd_type *from, const wd_field *lost, const wd_type *to,
                        const char *owner, wd_error *error) {
    const char *heir = "new_name";
    for (uint32_t i = to->field_count; i--;) {
        if (!field_named(from, to->fields[i].name) && holds(lost->type, to->fields[i].type)) {
            heir = to->fields[i].name;
        }
    }
    return wd_fail(error, WD_SCHEMA_CONFLICT,
                   "the stored values of %s.%s would be lost: to rename it add the option "
                   "was = { %s = \"%s\" }, or to discard it drop = { \"%s\" }",
                   owner, lost->name, heir, lost->name, lost->name);
}

bool wd_migration_check(const wd_type *from, const wd_type *to, const wd_history *history,
                        const char *owner, wd_error *error) {
    if (from->kind != WD_STRUCT || to->kind != WD_STRUCT) {
        return wd_type_is_tag(from) || holds(from, to) ||
               wd_fail(error, WD_SCHEMA_CONFLICT,
                       "%s is stored as %s, which %s cannot hold without loss: register a new "
                       "component, and copy the values in a wd.migration",
                       owner, from->name, to->name);
    }
    history = history_of(from, to, history);
    for (const wd_field *field = to->fields; field < to->fields + to->field_count; field++) {
        const wd_field *source = source_of(from, to, field, history);
        if (source && !holds(source->type, field->type)) {
            return wd_fail(error, WD_SCHEMA_CONFLICT,
                           "%s.%s is stored as %s, which %s cannot hold without loss: add a new "
                           "field, fill it in a wd.migration, and write drop = { \"%s\" }",
                           owner, source->name, source->type->name, field->type->name,
                           source->name);
        }
    }
    for (const wd_field *field = from->fields; field < from->fields + from->field_count; field++) {
        if (!drops(history, field->name) && !is_carried(from, field, to, history)) {
            return refuse_loss(from, field, to, owner, error);
        }
    }
    return true;
}

static void convert_elements(wd_heap *heap, const wd_type *from, const void *old, const wd_type *to,
                             void *value) {
    size_t count = from->length;
    if (from->kind == WD_LIST) {
        count = wd_blob_size_bytes(wd_value_blob(old)) / from->element->size;
        old = wd_blob_data(wd_value_blob(old));
    }
    if (to->kind == WD_LIST) {
        wd_value_put_blob(value, wd_blob_alloc(heap, count * to->element->size, to->element));
        value = wd_blob_storage(wd_value_blob(value));
    }
    for (size_t i = 0; i < count; i++) {
        wd_migration_convert(heap, from->element, (const char *)old + i * from->element->size,
                             to->element, (char *)value + i * to->element->size, NULL);
    }
}

/* Each step of an edit is checked, but one may drop every field and the next give any type. */
static bool has_shape_for(const wd_type *from, const wd_type *to) {
    return from->element && to->element ? has_room(from, to)
                                        : from->kind == to->kind || holds(from, to);
}

void wd_migration_convert(wd_heap *heap, const wd_type *from, const void *old, const wd_type *to,
                          void *value, const wd_history *history) {
    if (wd_type_is_tag(from) || wd_type_is_tag(to) || !has_shape_for(from, to)) {
        return;
    }
    if (from == to || from->kind == WD_STRING) {
        wd_value_retain(from, old, 1);
        wd_value_release(to, value, 1);
        memcpy(value, old, to->size);
    } else if (to->kind == WD_STRUCT) {
        for (const wd_field *field = to->fields; field < to->fields + to->field_count; field++) {
            const wd_field *source = source_of(from, to, field, history_of(from, to, history));
            if (source) {
                wd_migration_convert(heap, source->type, (const char *)old + source->offset,
                                     field->type, (char *)value + field->offset, NULL);
            }
        }
    } else if (to->element) {
        convert_elements(heap, from, old, to, value);
    } else {
        wd_value_put_number(to->kind, value, wd_value_number(from->kind, old));
    }
}
