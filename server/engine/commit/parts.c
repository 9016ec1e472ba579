#include "commit/parts.h"

#include "schema/stored.h"

enum { RECORDS_VERSION = 2 };
enum {
    WD_RECORD_HEAD = WD_FIRST_OWNER_RECORD,
    WD_RECORD_SCHEMA,
    WD_RECORD_SYSTEM,
    WD_RECORD_CARRIED_OVER
};

enum { ALL_NAMESPACES = (1 << WD_NAMESPACE_COUNT) - 1 };

static void write_f64(wd_buffer *out, double number) {
    wd_buffer_append(out, &number, sizeof number);
}

static double read_f64(wd_reader *in) {
    double number = 0;
    wd_read_into(in, &number, sizeof number);
    return number;
}

static void write_text(wd_buffer *out, const char *text) {
    wd_write_sized(out, wd_bytes_of(text));
}

static const char *read_text(wd_state *state, wd_reader *in) {
    wd_bytes text = wd_read_sized(in);
    return wd_arena_copy(&state->scratch, text.data, text.size);
}

/* What stays the same when the world is put back to another state. */
static void write_standing(wd_buffer *out, const wd_state *state, uint64_t tick,
                           wd_entity id_ceiling) {
    wd_write_u64(out, state->epoch);
    wd_write_u64(out, tick);
    wd_write_u64(out, id_ceiling);
    wd_write_u64(out, state->records.last_order);
    wd_write_u64(out, state->uid);
    wd_write_u32(out, state->clock.own_rate_hz);
    wd_write_u32(out, state->clock.stays_paused);
    write_text(out, state->game_name ? state->game_name : "");
}

static void read_standing(wd_loader *loader, wd_reader *in) {
    wd_state *state = loader->state;
    state->epoch = wd_read_u64(in);
    state->moment.tick = wd_read_u64(in);
    loader->id_ceiling = wd_read_u64(in);
    uint64_t last_order = wd_read_u64(in);
    state->records.last_order = WD_MAX(state->records.last_order, last_order);
    state->uid = wd_read_u64(in);
    state->clock.own_rate_hz = wd_read_u32(in);
    state->clock.stays_paused = wd_read_u32(in);
    free(loader->game_name);
    loader->game_name = wd_strdup(read_text(state, in));
}

static void write_head(wd_image *image, const wd_state *state, bool snapshot,
                       wd_entity id_ceiling) {
    wd_buffer *out = wd_image_open_record(image, WD_RECORD_HEAD);
    wd_write_u32(out, RECORDS_VERSION);
    wd_write_u32(out, snapshot);
    wd_write_u64(out, state->clock.full_ticks);
    wd_write_u64(out, state->clock.base_ticks);
    write_f64(out, state->clock.base_seconds);
    wd_write_u32(out, state->clock.rate_hz);
    wd_write_u64(out, state->random);
    write_standing(out, state, state->moment.tick, id_ceiling);
    wd_image_close_record(image);
}

static bool read_head(wd_loader *loader, wd_reader *in, wd_error *error) {
    wd_state *state = loader->state;
    uint32_t version = wd_read_u32(in);
    if (version > RECORDS_VERSION) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "it was saved by a newer worldd, with records of version %u", version);
    }
    loader->carried.is_of_format_1 = version == 1;
    loader->in_snapshot = wd_read_u32(in);
    state->clock.full_ticks = wd_read_u64(in);
    state->clock.base_ticks = wd_read_u64(in);
    state->clock.base_seconds = read_f64(in);
    state->clock.rate_hz = wd_read_u32(in);
    state->random = wd_read_u64(in);
    read_standing(loader, in);
    return state->clock.rate_hz > 0;
}

void wd_parts_write_carried_over(wd_buffer *out, const wd_state *state,
                                 const wd_carried_terms *terms) {
    wd_image image = {0};
    wd_buffer *record = wd_image_open_record(&image, WD_RECORD_CARRIED_OVER);
    write_standing(record, state, state->moment.tick + 1, wd_world_next_id(state->world) - 1);
    wd_carried_write_terms(record, state, terms);
    wd_image_close_record(&image);
    wd_records_save_namespaces(&state->records, &image, WD_RECORD_SYSTEM, WD_CARRIED_NAMESPACES);
    wd_buffer_append(out, image.bytes.data, image.bytes.size);
    wd_image_free(&image);
}

static bool read_carried_over(wd_loader *loader, wd_reader *in) {
    wd_state *state = loader->state;
    loader->carried.point_order = state->records.last_order;
    read_standing(loader, in);
    wd_carried_read_terms(&loader->carried, state, in);
    return true;
}

static void write_type(wd_buffer *out, const wd_type *type) {
    write_text(out, type->name);
    wd_write_u32(out, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        write_text(out, type->fields[i].name);
        write_text(out, type->fields[i].type->name);
    }
}

static bool read_type(wd_state *state, wd_reader *in, const char *name, wd_error *error) {
    size_t count = wd_read_u32(in);
    if (count > in->left) {
        return false;
    }
    wd_field_def *fields = WD_ARENA_NEW(&state->scratch, wd_field_def, count);
    for (size_t i = 0; i < count; i++) {
        fields[i].name = read_text(state, in);
        fields[i].type = read_text(state, in);
    }
    return wd_schema_define(state->schema,
                            &(wd_type_def){.name = name, .fields = fields, .field_count = count},
                            error) != NULL;
}

static void write_registration(wd_buffer *out, const wd_registration *registration) {
    const wd_policy *policy = &registration->policy;
    wd_write_u32(out, registration->id);
    write_text(out, registration->name);
    write_text(out, registration->type->name);
    wd_write_u64(out, (uint64_t)registration->schema_id);
    wd_write_u32(out, registration->unique);
    wd_write_u32(out, registration->route_option);
    wd_write_u32(out, policy->read);
    wd_write_u32(out, policy->write);
    wd_write_u32(out, policy->save);
    write_f64(out, policy->precision);
    wd_write_u32(out, policy->offset);
    wd_write_u32(out, (uint32_t)policy->index_count);
    for (size_t i = 0; i < policy->index_count; i++) {
        write_text(out, policy->index[i]);
    }
    wd_write_u32(out, registration->has_default);
    wd_stored_write(out, registration->type, registration->default_value,
                    registration->has_default);
}

static bool read_policy(wd_state *state, wd_reader *in, wd_policy *policy) {
    policy->read = wd_read_u32(in);
    policy->write = wd_read_u32(in);
    policy->save = wd_read_u32(in);
    policy->precision = read_f64(in);
    policy->offset = wd_read_u32(in);
    policy->index_count = wd_read_u32(in);
    if (policy->index_count > in->left || policy->read > WD_READ_SERVER ||
        policy->write > WD_WRITE_OWNER || policy->save > WD_SAVE_NEVER) {
        return false;
    }
    const char **index = WD_ARENA_NEW(&state->scratch, const char *, policy->index_count);
    for (size_t i = 0; i < policy->index_count; i++) {
        index[i] = read_text(state, in);
    }
    policy->index = index;
    return true;
}

static bool read_registration(wd_state *state, wd_reader *in, wd_component id, wd_error *error) {
    wd_schema *schema = state->schema;
    wd_registration_def def = {.id = id};
    def.component.name = read_text(state, in);
    def.component.type = read_text(state, in);
    def.component.schema_id = (int64_t)wd_read_u64(in);
    def.component.unique = wd_read_u32(in);
    def.component.route = wd_read_u32(in);
    const wd_type *type =
        wd_schema_type(schema, &schema->arena, wd_bytes_of(def.component.type), error);
    const wd_registration *holder = wd_schema_component(schema, id);
    if (!type || id > INT16_MAX || (holder && strcmp(holder->name, def.component.name) != 0) ||
        !read_policy(state, in, &def.policy)) {
        return false;
    }
    void *usual = wd_arena_alloc(&state->scratch, type->size + 1);
    if (wd_read_u32(in)) {
        wd_stored_read(in, &schema->heap, type, usual, 1);
        def.component.default_value = usual;
    }
    bool ok = wd_schema_register(schema, &def, error) == id;
    wd_value_release(type, usual, 1);
    return ok;
}

/* The types, ended by an empty name; then the components, ended by a zero id. Built-in ones are
 * left out. */
static void write_schema(wd_image *image, const wd_schema *schema) {
    wd_buffer *out = wd_image_open_record(image, WD_RECORD_SCHEMA);
    size_t count;
    const wd_type **types = wd_schema_sorted_types(schema, &count);
    for (size_t i = 0; i < count; i++) {
        if (types[i]->name[0] != '@') {
            write_type(out, types[i]);
        }
    }
    free(types);
    write_text(out, "");
    for (size_t id = WD_MACHINE + 1; id < schema->by_id.count; id++) {
        if (schema->by_id.items[id]) {
            write_registration(out, schema->by_id.items[id]);
        }
    }
    wd_write_u32(out, 0);
    wd_image_close_record(image);
}

static bool read_schema(wd_state *state, wd_reader *in, wd_error *error) {
    bool ok = wd_edit_begin(state->world, error);
    for (const char *name; ok && *(name = read_text(state, in));) {
        ok = read_type(state, in, name, error);
    }
    for (wd_component id; ok && (id = wd_read_u32(in));) {
        ok = read_registration(state, in, id, error);
    }
    return wd_edit_end(state->world, ok && !in->failed, error);
}

void wd_parts_write_snapshot(wd_image *image, wd_state *state, wd_entity id_ceiling) {
    write_head(image, state, true, id_ceiling);
    write_schema(image, state->schema);
    wd_image_write_world(image, state->world);
    wd_records_save_namespaces(&state->records, image, WD_RECORD_SYSTEM, ALL_NAMESPACES);
}

bool wd_parts_write_changes(wd_image *image, wd_state *state, wd_entity id_ceiling,
                            wd_saved *since) {
    write_head(image, state, false, id_ceiling);
    if (since->edits != state->schema->edits.count) {
        write_schema(image, state->schema);
    }
    if (!wd_image_write_changes(image, state->world, since->cursor, &since->written)) {
        return false;
    }
    wd_records_save_touched(&state->records, image, WD_RECORD_SYSTEM);
    return true;
}

static bool read_record(wd_loader *loader, uint32_t kind, wd_reader *record, wd_error *error) {
    wd_state *state = loader->state;
    switch (kind) {
    case WD_RECORD_HEAD: return read_head(loader, record, error);
    case WD_RECORD_SCHEMA: return read_schema(state, record, error);
    case WD_RECORD_CARRIED_OVER: return read_carried_over(loader, record);
    case WD_RECORD_SYSTEM: return wd_records_restore(&state->records, record);
    default: return wd_image_apply(state->world, kind, record);
    }
}

bool wd_loader_read(wd_loader *loader, wd_bytes part, wd_error *error) {
    wd_state *state = loader->state;
    wd_error cause = {WD_STORAGE_ERROR, "a record is damaged"};
    bool ok = true;
    for (wd_reader in = wd_reader_of(part); ok && in.left;) {
        uint32_t kind = wd_read_u32(&in);
        wd_reader record = wd_reader_of(wd_read_sized(&in));
        ok = !in.failed && read_record(loader, kind, &record, &cause) && !record.failed &&
             record.left == 0;
        wd_arena_rewind(&state->scratch, (wd_arena_mark){0});
    }
    loader->has_parts = true;
    *(loader->in_snapshot ? &loader->snapshot_bytes : &loader->journal_bytes) += part.size;
    return ok || wd_fail_from(error, WD_STORAGE_ERROR, &cause,
                              "the stored world %s cannot be read: %s", state->name, cause.message);
}

void wd_side_image_make(wd_side_image *side, wd_state *state) {
    side->image.keeps_unsaved = true;
    wd_parts_write_snapshot(&side->image, state, wd_world_next_id(state->world) - 1);
    for (size_t i = 0; i < wd_image_part_count(&side->image); i++) {
        wd_vector_push(&side->parts, wd_image_part(&side->image, i));
    }
    side->commit =
        (wd_commit){state->moment.tick, true, NULL, side->parts.items, side->parts.count, NULL};
}

void wd_side_image_free(wd_side_image *side) {
    wd_image_free(&side->image);
    wd_vector_free(&side->parts);
}

void wd_loader_free(wd_loader *loader) {
    free(loader->game_name);
    wd_buffer_free(&loader->carried.rewound);
}
