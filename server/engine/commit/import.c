/* Building a world from the records of an export, most of them through the method that makes such a
 * thing. Its values are read as a game's are, so that a float may be NaN. */
#include "base/text.h"
#include "commit/transfer.h"
#include "methods/declaring.h"
#include "methods/sending.h"
#include "methods/values.h"
#include "state/backlog.h"
#include "state/failures.h"
#include "state/waits.h"

typedef struct intake {
    wd_transfer *transfer;
    wd_call call; /* on the side world */
    const msgpack_object *record;
    msgpack_object args[4];
} intake;

static const msgpack_object *field(const intake *self, const char *key) {
    return wd_object_get(self->record, key);
}

/* Makes it a call of `method` with these fields, and then the record itself as its options. */
static wd_call *as_call(intake *self, wd_method_id method, const char *keys) {
    uint32_t count = 0;
    for (wd_bytes key; wd_next_word(&keys, &key); count++) {
        const msgpack_object *value =
            field(self, wd_arena_copy(&self->call.state->scratch, key.data, key.size));
        self->args[count] = value ? *value : (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    }
    self->args[count] = *self->record;
    self->call.method = &wd_methods[method];
    self->call.args = (msgpack_object_array){count + 1, self->args};
    return &self->call;
}

static bool take_world(intake *self) {
    wd_call *call = &self->call;
    wd_state *side = call->state;
    uint64_t format = 0, rate_hz = side->clock.rate_hz;
    if (!wd_call_uint(call, field(self, "format"), "format", &format) ||
        !wd_call_uint(call, field(self, "tick_rate"), "tick_rate", &rate_hz) ||
        !wd_call_uint(call, field(self, "full_ticks"), "full_ticks", &side->clock.full_ticks) ||
        !wd_call_amount(call, field(self, "time"), "time", &side->moment.time_seconds) ||
        !wd_call_uint(call, field(self, "random"), "random", &side->random) ||
        !wd_call_uint(call, field(self, "tick"), "tick", &self->transfer->source_tick) ||
        !wd_call_uint(call, field(self, "uid"), "uid", &self->transfer->source_uid) ||
        !wd_call_uint(call, field(self, "next_id"), "next_id", &self->transfer->next_id)) {
        return false;
    }
    side->clock.rate_hz = (uint32_t)WD_MIN(WD_MAX(rate_hz, 1), side->limits.tick_rate_hz);
    /* Unless its rate ever changed, its time follows from its ticks, and will go on doing so. */
    if (wd_clock_seconds(&side->clock) != side->moment.time_seconds) {
        side->clock.base_seconds = side->moment.time_seconds;
        side->clock.base_ticks = side->clock.full_ticks;
    }
    return (format >= 1 && format <= WD_EXPORT_FORMAT) ||
           wd_fail(call->error, WD_BAD_REQUEST,
                   "this export has the format %" PRIu64 ", and this worldd reads 1 to %d", format,
                   WD_EXPORT_FORMAT);
}

static bool take_type(intake *self) {
    wd_call *call = as_call(self, WD_METHOD_define_type, "name fields");
    return wd_edit_begin(call->world, call->error) &&
           wd_edit_end(call->world, wd_declare_type(call), call->error);
}

static bool take_component(intake *self) {
    wd_call *call = as_call(self, WD_METHOD_register, "name type");
    uint64_t id = 0;
    if (!wd_call_uint(call, field(self, "id"), "id", &id)) {
        return false;
    }
    if (id > INT16_MAX || wd_schema_component(call->state->schema, id)) {
        return wd_fail(call->error, WD_CONFLICT,
                       "the component id %" PRIu64 " is taken or too high", id);
    }
    return wd_edit_begin(call->world, call->error) &&
           wd_edit_end(call->world, wd_declare_component(call, (wd_component)id) != 0, call->error);
}

static bool take_entity(intake *self) {
    wd_call *call = &self->call;
    wd_staged_link link = {.order = UINT64_MAX, .record = self->transfer->records};
    wd_values values = {.arena = &call->state->scratch};
    bool ok = wd_call_id(call, field(self, "id"), "id", &link.child) &&
              wd_call_uint(call, field(self, "sibling_order"), "sibling_order", &link.order) &&
              wd_values_read(call, field(self, "values"), &values) &&
              wd_world_choose_next_id(call->world, link.child, call->error) &&
              wd_entity_create(call->world, values.items, values.count, call->error);
    if (ok && values.has_machine) {
        wd_machines_start(call->state, link.child);
    }
    if (ok && values.link.entity) {
        link.parent = values.link.entity;
        link.name = wd_blob_retain(values.link.name);
        wd_vector_push(&self->transfer->links, link);
    }
    wd_values_release(&values);
    return ok;
}

static bool take_message(intake *self) {
    wd_call *call = as_call(self, WD_METHOD_send, "entity name payload");
    wd_sending sending;
    wd_buffer payload = {0};
    bool ok = wd_sending_read(call, &sending, &payload) &&
              wd_call_bool(call, field(self, "had_no_handler"), "had_no_handler",
                           &sending.had_no_handler) &&
              wd_message_put(call->state, &sending, call->error);
    wd_buffer_free(&payload);
    return ok;
}

static bool take_wait(intake *self) {
    wd_call *call = &self->call;
    const msgpack_object *by_ticks = field(self, "ticks"), *by_seconds = field(self, "seconds");
    wd_machine_wait wait = {0};
    wd_entity entity;
    unsigned status = WD_MACHINE_NEW;
    uint64_t ticks = 0;
    double seconds = 0;
    const msgpack_object *record = field(self, "record");
    if (record && !wd_object_text(record, &wait.record)) {
        return wd_fail(call->error, WD_BAD_VALUE, "record must be bytes, not %s",
                       wd_object_kind(record));
    }
    wd_buffer payload = {0}, woken_by = {0};
    if (!wd_call_entity(call, field(self, "entity"), "entity", &entity) ||
        !wd_call_choice(call, field(self, "status"), "status", WD_MACHINE_STATUSES, &status) ||
        !wd_call_text(call, field(self, "next"), "next", &wait.next) ||
        !wd_call_text(call, field(self, "message"), "message", &wait.message) ||
        !wd_call_uint(call, field(self, "on"), "on", &wait.on) ||
        !wd_call_uint(call, by_ticks, "ticks", &ticks) ||
        !wd_call_amount(call, by_seconds, "seconds", &seconds) ||
        !wd_call_payload(call, field(self, "payload"), "payload", &payload) ||
        !wd_call_payload(call, field(self, "woken_by"), "woken_by", &woken_by)) {
        wd_buffer_free(&payload);
        wd_buffer_free(&woken_by);
        return false;
    }
    wait.status = status;
    wait.woken_by = wd_buffer_bytes(&woken_by);
    wait.payload = wd_buffer_bytes(&payload);
    if (status == WD_MACHINE_NEW || status == WD_MACHINE_RESTARTING) {
        wd_machine_put_wait(call->state, entity, &wait, WD_MACHINES_READY, 0);
    } else if (by_ticks) {
        wd_machine_put_wait(call->state, entity, &wait, WD_MACHINES_BY_TICK,
                            (double)call->state->clock.full_ticks + (double)ticks);
    } else {
        wd_machine_put_wait(call->state, entity, &wait,
                            by_seconds ? WD_MACHINES_BY_TIME : WD_NOT_DUE,
                            wd_due_after(call->state, seconds, true));
    }
    wd_buffer_free(&payload);
    wd_buffer_free(&woken_by);
    return wd_entity_get(call->world, entity, WD_MACHINE) ||
           wd_fail(call->error, WD_BAD_VALUE, "entity %" PRIu64 " has no @machine", entity);
}

static bool take_name(intake *self, wd_namespace space, const char *key) {
    wd_entry_def entry = {.space = space};
    return wd_call_name(&self->call, field(self, key), key, &entry.key) &&
           wd_records_put(&self->call.state->records, &entry);
}

static bool take_player(intake *self) {
    return take_name(self, WD_NAMESPACE_PRESENCE, "identity");
}

static bool take_migration(intake *self) {
    return take_name(self, WD_NAMESPACE_MIGRATIONS, "name");
}

static bool take_disabled(intake *self) {
    return take_name(self, WD_NAMESPACE_DISABLED_SYSTEMS, "name");
}

static bool take_sight(intake *self) {
    return wd_method_set_sight(as_call(self, WD_METHOD_import, "identity queries"));
}

static bool take_groups(intake *self) {
    return wd_method_set_groups(as_call(self, WD_METHOD_import, "identity names"));
}

/* Appends a list of numbers, which may be left out. */
static bool read_numbers(wd_call *call, const msgpack_object *map, const char *key,
                         uint64_t highest, wd_ids *numbers) {
    const msgpack_object *given = wd_object_get(map, key);
    msgpack_object_array list = {0};
    if (given && !wd_decode_list(&call->decoder, given, &list)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "%s must be a list, not %s", key,
                       wd_object_kind(given));
    }
    for (size_t i = 0; i < list.size; i++) {
        uint64_t number = 0;
        if (!wd_object_uint(&list.ptr[i], &number) || number > highest) {
            return wd_fail(call->error, WD_BAD_REQUEST,
                           "%s must hold whole numbers from 0 to %" PRIu64, key, highest);
        }
        wd_vector_push(numbers, number);
    }
    return true;
}

/* The same, as numbers of that size in the scratch arena. */
static bool read_array(wd_call *call, const msgpack_object *map, const char *key, size_t item_bytes,
                       wd_bytes *array) {
    wd_ids numbers = {0};
    bool ok = read_numbers(call, map, key, (UINT64_C(1) << 8 * item_bytes) - 1, &numbers);
    uint8_t *items = wd_arena_alloc(&call->state->scratch, numbers.count * item_bytes);
    for (size_t i = 0; i < numbers.count; i++) {
        memcpy(items + i * item_bytes, &numbers.items[i], item_bytes);
    }
    *array = (wd_bytes){items, numbers.count * item_bytes};
    wd_vector_free(&numbers);
    return ok;
}

static bool read_letter(wd_call *call, const msgpack_object *map, wd_letter *letter,
                        wd_buffer *refusal) {
    wd_postmark *postmark = &letter->postmark;
    bool ok =
        wd_object_check_keys(map, "from to refusal game written migrations", "a letter",
                             call->error) &&
        wd_call_name(call, wd_object_get(map, "from"), "from", &letter->world) &&
        wd_call_text(call, wd_object_get(map, "to"), "to", &letter->addressee) &&
        wd_decode_any(&call->decoder, wd_object_get(map, "refusal"), "refusal", 0, refusal,
                      call->error) &&
        wd_call_text(call, wd_object_get(map, "game"), "game", &postmark->game) &&
        wd_call_amount(call, wd_object_get(map, "written"), "written", &postmark->unix_seconds) &&
        read_array(call, map, "migrations", sizeof(uint32_t), &postmark->migrations);
    letter->refusal = wd_buffer_bytes(refusal);
    return ok && ((wd_is_world_name(letter->world) &&
                   (!letter->addressee.size || wd_is_world_name(letter->addressee))) ||
                  wd_fail(call->error, WD_BAD_REQUEST, "a letter's from and to must name worlds"));
}

static bool take_failure(intake *self) {
    wd_call *call = &self->call;
    wd_failure failure = {0};
    wd_buffer payload = {0}, refusal = {0};
    wd_bytes of;
    unsigned kind = 0;
    bool ok =
        wd_call_name(call, field(self, "of"), "of", &of) &&
        wd_call_choice(call, field(self, "of"), "of", WD_FAILURE_KINDS, &kind) &&
        wd_call_name(call, field(self, "name"), "name", &failure.name) &&
        wd_call_uint(call, field(self, "entity"), "entity", &failure.entity) &&
        wd_call_uint(call, field(self, "tick"), "tick", &failure.tick) &&
        wd_call_payload(call, field(self, "payload"), "payload", &payload) &&
        read_array(call, self->record, "handled", 1, &failure.handled) &&
        ((wd_object_text(field(self, "error"), &failure.error) && wd_text_is_utf8(failure.error)) ||
         wd_fail(call->error, WD_BAD_REQUEST, "error must be a string"));
    failure.kind = kind;
    failure.payload = wd_buffer_bytes(&payload);
    failure.letter = (wd_letter){WD_LETTER_RETURN, .command = failure.name, .args = failure.payload,
                                 .postmark = {.is_known = true, .outlived_writer = true}};
    ok = ok && (!wd_failure_is_mail(&failure) ||
                read_letter(call, field(self, "letter"), &failure.letter, &refusal));
    if (ok) {
        wd_failure_keep(call->state, &failure);
    }
    wd_buffer_free(&payload);
    wd_buffer_free(&refusal);
    return ok;
}

static bool take_unheard(intake *self) {
    wd_call *call = &self->call;
    wd_bytes listener;
    wd_ids changes = {0};
    bool ok = wd_call_name(call, field(self, "listener"), "listener", &listener);
    for (wd_news news = 0; ok && news < WD_NEWS_KINDS; news++) {
        size_t first = changes.count;
        ok = read_numbers(call, self->record, wd_news_key(news), WD_HIGHEST_ENTITY, &changes);
        for (size_t i = first; i < changes.count; i++) {
            changes.items[i] = wd_change_of(changes.items[i], news);
        }
    }
    if (ok) {
        wd_backlog_append(call->state, listener, &changes);
    }
    wd_vector_free(&changes);
    return ok;
}

static int compare_links(const void *a, const void *b) {
    const wd_staged_link *x = a, *y = b;
    return x->order != y->order ? (x->order > y->order) - (x->order < y->order)
                                : (x->child > y->child) - (x->child < y->child);
}

static bool take_end(intake *self) {
    wd_transfer *transfer = self->transfer;
    wd_sort(transfer->links.items, transfer->links.count, sizeof(wd_staged_link), compare_links);
    for (size_t i = 0; i < transfer->links.count; i++) {
        const wd_staged_link *link = &transfer->links.items[i];
        wd_family_skip_to_order(self->call.world, link->order);
        if (!wd_family_attach(self->call.world, link->child, link->parent,
                              wd_blob_bytes(link->name), WD_CHILD_OLD, self->call.error)) {
            transfer->records = link->record;
            return wd_fail_from(self->call.error, self->call.error->code, self->call.error,
                                "the @parent of entity %" PRIu64 ": %s", link->child,
                                self->call.error->message);
        }
    }
    wd_world_skip_ids(self->call.world, transfer->next_id);
    return transfer->has_ended = true;
}

#define KINDS                                                                                      \
    "world type component entity message wait player sight groups migration disabled failure "     \
    "unheard end"

/* In the order of KINDS. */
static const struct {
    bool (*take)(intake *self);
    const char *keys;
} kinds[] = {
    {take_world,
     "kind format name uid game tick full_ticks time tick_rate random next_id entities"},
    {take_type, "kind name fields"},
    {take_component,
     "kind name id type tag route unique read write save index default schema_id offset precision"},
    {take_entity, "kind id values sibling_order"},
    {take_message, "kind entity name payload timer had_no_handler seconds at"},
    {take_wait, "kind entity status next message on payload record woken_by ticks seconds"},
    {take_player, "kind identity"},
    {take_sight, "kind identity queries"},
    {take_groups, "kind identity names"},
    {take_migration, "kind name"},
    {take_disabled, "kind name"},
    {take_failure, "kind of name entity payload error tick handled letter"},
    {take_unheard, "kind listener entered modified left"},
    {take_end, "kind"},
};

static bool take(intake *self) {
    wd_error *error = self->call.error;
    unsigned kind = 0;
    if (!field(self, "kind")) {
        return wd_fail(error, WD_BAD_REQUEST, "a record must be a map with a kind");
    }
    if (!wd_call_choice(&self->call, field(self, "kind"), "kind", KINDS, &kind) ||
        !wd_object_check_keys(self->record, kinds[kind].keys, "the record", error)) {
        return false;
    }
    if (self->transfer->has_ended ||
        (kinds[kind].take == take_world) != (self->transfer->records == 0)) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "an export begins with one record of the kind world, and ends with one of "
                       "the kind end");
    }
    return kinds[kind].take(self);
}

bool wd_import_records(wd_transfer *transfer, wd_call *call, msgpack_object_array records) {
    wd_state *side = &transfer->side;
    wd_buffer unused = {0};
    intake self = {transfer, wd_call_of_game(&transfer->ops, &unused, call->error), NULL, {{0}}};
    self.call.is_import = true;
    wd_state_apply_limits(side);
    bool ok = true;
    for (size_t i = 0; ok && i < records.size; i++) {
        self.record = &records.ptr[i];
        ok = take(&self);
        call->failed_op = ++transfer->records;
        unused.size = side->records.touched.size = 0;
        wd_arena_rewind(&side->scratch, (wd_arena_mark){0});
    }
    wd_buffer_free(&unused);
    call->failed_op = ok ? 0 : call->failed_op;
    return ok;
}
