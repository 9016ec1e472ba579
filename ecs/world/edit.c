#include "world/edit.h"

#include "rows.h"
#include "schema/migration.h"

wd_schema *wd_world_schema(wd_world *world) {
    return &world->schema;
}

static void review_tables(wd_world *world) {
    for (size_t i = 0; i < world->archetypes.sorted.count; i++) {
        wd_table_review(world, world->archetypes.sorted.items[i]);
    }
}

static void undo_edits(wd_world *world, void *entry, bool undone) {
    (void)undone;
    wd_schema_mark mark = *(wd_schema_mark *)entry;
    /* The types stay in memory: a cache or a script may still hold a value of one. */
    mark.arena = wd_arena_now(&world->schema.arena);
    wd_schema_rewind(&world->schema, mark);
    wd_indexes_drop(world, 0);
    review_tables(world);
}

typedef struct converted {
    wd_table *table;
    wd_column *column;
    const wd_type *type;
    uint8_t *data;
    uint32_t rows;
} converted;

static void undo_convert(wd_world *world, void *entry, bool undone) {
    const converted *was = entry;
    if (!undone) {
        wd_value_release(was->type, was->data, was->rows);
        wd_slab_free(was->data);
        return;
    }
    wd_column *column = was->column;
    wd_value_release(column->type, column->data, was->rows);
    wd_slab_free(column->data);
    column->type = was->type;
    column->size = was->type->size;
    column->data = wd_slab_resize(was->data, (size_t)was->table->capacity * column->size);
    wd_table_recount(world, was->table);
}

static bool convert(wd_world *world, wd_table *table, const wd_registration *to, wd_error *error) {
    wd_column *column = wd_table_column(table, to->id);
    const wd_type *type = to->type;
    if (wd_type_equal(column->type, type)) {
        return true;
    }
    if (type->size > column->size &&
        !wd_world_has_room(world, (size_t)table->capacity * (type->size - column->size), error)) {
        return false;
    }
    uint8_t *data = wd_slab_resize(NULL, (size_t)table->capacity * type->size);
    for (uint32_t row = 0; row < table->count; row++) {
        void *value = memcpy(data + (size_t)row * type->size, to->default_value, type->size);
        wd_value_retain(type, value, 1);
        wd_migration_convert(&world->schema.heap, column->type, wd_column_at(column, row), type,
                             value, &to->history);
    }
    *(converted *)wd_undo_add(&world->undo, undo_convert, sizeof(converted), true) =
        (converted){table, column, column->type, column->data, table->count};
    column->type = type;
    column->size = type->size;
    column->data = data;
    wd_table_recount(world, table);
    return true;
}

/* A tag has gained fields, or a component has lost its last. */
static bool change_storage(wd_world *world, wd_component component, wd_error *error) {
    wd_ids holders = {0};
    for (size_t i = 0; i < world->archetypes.sorted.count; i++) {
        const wd_table *table = world->archetypes.sorted.items[i];
        for (uint32_t row = 0; wd_table_slot(table, component) && row < table->count; row++) {
            if (wd_table_has(table, row, component)) {
                wd_vector_push(&holders, table->ids[row]);
            }
        }
    }
    bool ok = true;
    for (size_t i = 0; ok && i < holders.count; i++) {
        ok = wd_entity_remove(world, holders.items[i], &component, 1, error) &&
             wd_entity_add(world, holders.items[i], &(wd_value){component, NULL}, 1, error);
    }
    wd_vector_free(&holders);
    return ok;
}

static bool migrate(wd_world *world, wd_component id, const wd_registration *before,
                    wd_error *error) {
    const wd_registration *after = wd_schema_component(&world->schema, id);
    size_t holders = before ? wd_world_holders(world, id) : 0;
    wd_indexes_drop(world, id);
    if (!after) {
        return !before || holders == 0 ||
               wd_fail(error, WD_CONFLICT, "%s cannot be unregistered while %zu %s it",
                       before->name, holders, holders == 1 ? "entity holds" : "entities hold");
    }
    if (after->unique && holders > 1) {
        return wd_fail(error, WD_SCHEMA_CONFLICT, "%s cannot become unique: %zu entities hold it",
                       after->name, holders);
    }
    const wd_tables *tables = &wd_holding_of(world, id)->tables;
    for (size_t i = 0; !wd_type_is_tag(after->type) && i < tables->count; i++) {
        if (!convert(world, tables->items[i], after, error)) {
            return false;
        }
    }
    return true;
}

/* Calls `fn` once for each component that was edited, with what it was at the start. */
typedef bool edited_fn(wd_world *world, wd_component id, const wd_registration *before,
                       wd_error *error);

static bool each_edited(wd_world *world, edited_fn *fn, wd_error *error) {
    wd_map seen = {0};
    bool ok = true;
    for (size_t i = world->edit_start.edits; ok && i < world->schema.edits.count; i++) {
        wd_edit edit = world->schema.edits.items[i];
        wd_component id = edit.before ? edit.before->id : edit.after ? edit.after->id : 0;
        if (id && (*wd_map_insert(&seen, id))++ == 0) {
            ok = fn(world, id, edit.before, error);
        }
    }
    wd_map_free(&seen);
    return ok;
}

static bool restow(wd_world *world, wd_component id, const wd_registration *before,
                   wd_error *error) {
    const wd_registration *after = wd_schema_component(&world->schema, id);
    return !before || !after || wd_type_is_tag(before->type) == wd_type_is_tag(after->type) ||
           change_storage(world, id, error);
}

bool wd_edit_begin(wd_world *world, wd_error *error) {
    world->edit_start = wd_schema_now(&world->schema);
    return world->iters.depth == 0 ||
           wd_fail(error, WD_CONFLICT, "the schema cannot change while iterating");
}

bool wd_edit_end(wd_world *world, bool keep, wd_error *error) {
    wd_schema *schema = &world->schema;
    bool unchanged = schema->edits.count == world->edit_start.edits;
    if (unchanged || !keep || !wd_schema_check(schema, error)) {
        wd_schema_rewind(schema, world->edit_start);
        return keep && unchanged;
    }
    wd_world_begin(world);
    *(wd_schema_mark *)wd_undo_add(&world->undo, undo_edits, sizeof(wd_schema_mark), false) =
        world->edit_start;
    review_tables(world);
    /* Rows move between tables only once every column has its new layout. */
    bool ok = each_edited(world, migrate, error) && each_edited(world, restow, error);
    (ok ? wd_world_commit : wd_world_undo)(world);
    return ok;
}

const wd_type *wd_type_define(wd_world *world, const wd_type_def *def, wd_error *error) {
    if (!wd_edit_begin(world, error)) {
        return NULL;
    }
    const wd_type *type = wd_schema_define(&world->schema, def, error);
    return wd_edit_end(world, type != NULL, error) ? type : NULL;
}

wd_component wd_component_register(wd_world *world, const wd_component_def *def, wd_error *error) {
    if (!wd_edit_begin(world, error)) {
        return 0;
    }
    wd_component id =
        wd_schema_register(&world->schema, &(wd_registration_def){.component = *def}, error);
    return wd_edit_end(world, id != 0, error) ? id : 0;
}

bool wd_component_unregister(wd_world *world, wd_component component, wd_error *error) {
    const wd_registration *registration = wd_schema_by_id(&world->schema, component, error);
    if (!registration || !wd_edit_begin(world, error)) {
        return false;
    }
    if (wd_registration_is_builtin(registration)) {
        return wd_fail(error, WD_CONFLICT, "%s is built in", registration->name);
    }
    wd_schema_put(&world->schema, component, NULL);
    return wd_edit_end(world, true, error);
}

wd_component wd_component_find(const wd_world *world, const char *name) {
    const wd_registration *registration =
        wd_schema_by_name(&world->schema, wd_bytes_of(name), NULL);
    return registration ? registration->id : 0;
}

const char *wd_component_name(const wd_world *world, wd_component component) {
    const wd_registration *registration = wd_schema_component(&world->schema, component);
    return registration ? registration->name : NULL;
}

const wd_type *wd_component_type(const wd_world *world, wd_component component) {
    const wd_registration *registration = wd_schema_component(&world->schema, component);
    return registration ? registration->type : NULL;
}
