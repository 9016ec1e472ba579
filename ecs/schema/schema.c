/* The names, the log of edits, and looking things up. */
#include "schema/schema.h"

#include <inttypes.h>

#include "base/error_fields.h"
#include "base/text.h"

void wd_schema_init(wd_schema *schema, const wd_world_limits *limits) {
    *schema = (wd_schema){.limits = limits, .version = 1};
    wd_vector_push(&schema->by_id, NULL);
}

void wd_schema_free(wd_schema *schema) {
    wd_schema_rewind(schema, (wd_schema_mark){0});
    wd_arena_free(&schema->arena);
    wd_string_map_free(&schema->types);
    wd_string_map_free(&schema->components);
    wd_vector_free(&schema->by_id);
    wd_vector_free(&schema->edits);
}

wd_schema_mark wd_schema_now(const wd_schema *schema) {
    return (wd_schema_mark){schema->edits.count, wd_arena_now(&schema->arena), schema->by_id.count};
}

static void replace_type(wd_schema *schema, const wd_type *old, const wd_type *new) {
    wd_string_map_put(&schema->types, wd_bytes_of((new ? new : old)->name), (void *)new);
    schema->version++;
}

static void replace_registration(wd_schema *schema, const wd_registration *old,
                                 const wd_registration *new) {
    if (old) {
        wd_string_map_put(&schema->components, wd_bytes_of(old->name), NULL);
        schema->by_id.items[old->id] = NULL;
    }
    if (new) {
        while (schema->by_id.count <= new->id) {
            wd_vector_push(&schema->by_id, NULL);
        }
        wd_string_map_put(&schema->components, wd_bytes_of(new->name), (void *)new);
        schema->by_id.items[new->id] = new;
    }
    schema->version++;
}

void wd_schema_rewind(wd_schema *schema, wd_schema_mark mark) {
    while (schema->edits.count > mark.edits) {
        wd_edit edit = schema->edits.items[--schema->edits.count];
        if (edit.type_after) {
            replace_type(schema, edit.type_after, edit.type_before);
        } else {
            replace_registration(schema, edit.after, edit.before);
        }
        if (edit.after) {
            wd_value_release(edit.after->type, edit.after->default_value, 1);
        }
    }
    schema->by_id.count = mark.id_count;
    wd_arena_rewind(&schema->arena, mark.arena);
}

void wd_schema_put_type(wd_schema *schema, const wd_type *type) {
    const wd_type *old = wd_string_map_find(&schema->types, wd_bytes_of(type->name));
    wd_vector_push(&schema->edits, (wd_edit){.type_before = old, .type_after = type});
    schema->builtin_types += !old && type->name[0] == '@';
    replace_type(schema, old, type);
}

void wd_schema_put(wd_schema *schema, wd_component id, const wd_registration *registration) {
    const wd_registration *old = wd_schema_component(schema, id);
    wd_vector_push(&schema->edits, (wd_edit){.before = old, .after = registration});
    replace_registration(schema, old, registration);
}

const wd_registration *wd_schema_by_id(const wd_schema *schema, uint64_t id, wd_error *error) {
    const wd_registration *found = wd_schema_component(schema, id);
    if (!found) {
        wd_fail(error, WD_NO_SUCH_COMPONENT, "there is no component with the id %" PRIu64, id);
    }
    return found;
}

const wd_registration *wd_schema_by_name(const wd_schema *schema, wd_bytes name, wd_error *error) {
    const wd_registration *found = wd_string_map_find(&schema->components, name);
    if (!found && error) {
        wd_hint hint = {.wrong = name};
        wd_string_map_hint(&schema->components, &hint);
        wd_fail_named(error, WD_NO_SUCH_COMPONENT, "component", name,
                      "there is no component '%.*s'%s", WD_SHOW(name), wd_hint_words(&hint));
    }
    return found;
}

const wd_registration *wd_schema_by_type(const wd_schema *schema, wd_bytes type, wd_error *error) {
    for (size_t id = 1; id < schema->by_id.count; id++) {
        const wd_registration *each = schema->by_id.items[id];
        if (each && !wd_registration_is_builtin(each) &&
            wd_bytes_equal(type, wd_bytes_of(each->type->name))) {
            return each;
        }
    }
    wd_fail(error, WD_NO_SUCH_COMPONENT, "no component has the type '%.*s'", WD_SHOW(type));
    return NULL;
}

/* A type is deeper than any that it uses. */
static int compare_depths(const void *a, const void *b) {
    const wd_type *x = *(const wd_type *const *)a, *y = *(const wd_type *const *)b;
    return x->depth != y->depth ? (int)x->depth - (int)y->depth : strcmp(x->name, y->name);
}

const wd_type **wd_schema_sorted_types(const wd_schema *schema, size_t *count) {
    const wd_type **types = wd_alloc_zeroed(schema->types.count + 1, sizeof(wd_type *));
    *count = 0;
    for (size_t i = 0; i < schema->types.capacity; i++) {
        if (schema->types.entries[i].value) {
            types[(*count)++] = schema->types.entries[i].value;
        }
    }
    wd_sort(types, *count, sizeof(wd_type *), compare_depths);
    return types;
}

bool wd_schema_check_name(const wd_schema *schema, wd_bytes name, const char *what,
                          wd_error *error) {
    if (name.size > schema->limits->name_bytes) {
        return wd_fail_limit(error, WD_TOO_LARGE, "name_bytes",
                             "the name of a %s is over %" PRIu64 " bytes", what,
                             schema->limits->name_bytes);
    }
    return wd_text_is_name(name) ||
           wd_fail(error, WD_BAD_REQUEST,
                   "'%.*s' cannot name a %s: use letters, digits and _, and begin with no digit",
                   WD_SHOW(name), what);
}
