#include "base/text.h"
#include "game/machines.h"
#include "methods/call.h"

#define EMPTY_MAP "\x80"

/* Set in a stored status if `record` and `woken_by` follow `next`. */
enum { HAS_RECORD = 0x100 };

const wd_type *wd_machines_make_type(wd_arena *arena) {
    const wd_field fields[] = {
        {.name = "name",
         .type = wd_type_builtin(WD_STRING),
         .offset = offsetof(wd_machine_value, name)},
        {.name = "state",
         .type = wd_type_builtin(WD_STRING),
         .offset = offsetof(wd_machine_value, state)},
        {.name = "vars",
         .type = wd_type_builtin(WD_ANY),
         .offset = offsetof(wd_machine_value, vars)},
    };
    return wd_type_make_struct(arena, "@machine", wd_arena_copy(arena, fields, sizeof fields),
                               WD_COUNT(fields), sizeof(wd_machine_value));
}

wd_machine_wait wd_machine_wait_of(const wd_entry *entry) {
    wd_reader in = wd_reader_of(entry->is.value);
    uint32_t status = wd_read_u32(&in);
    wd_machine_wait wait = {.status = status & ~(uint32_t)HAS_RECORD};
    wait.on = wd_read_u64(&in);
    wait.message = wd_read_sized(&in);
    wait.next = wd_read_sized(&in);
    if (status & HAS_RECORD) {
        wait.record = wd_read_sized(&in);
        wait.woken_by = wd_read_sized(&in);
    }
    wait.payload = wd_read_bytes(&in, in.left);
    return wait;
}

void wd_machine_put_wait(wd_engine *engine, wd_entity entity, const wd_machine_wait *wait,
                         wd_due_queue queue, double due) {
    wd_buffer value = {0};
    wd_write_u32(&value, wait->status | (wait->record.size ? HAS_RECORD : 0));
    wd_write_u64(&value, wait->on);
    wd_write_sized(&value, wait->message);
    wd_write_sized(&value, wait->next);
    if (wait->record.size) {
        wd_write_sized(&value, wait->record);
        wd_write_sized(&value, wait->woken_by);
    }
    wd_buffer_append(&value, wait->payload.data, wait->payload.size);
    wd_ledger_put(
        &engine->ledger,
        &(wd_entry_def){.book = WD_BOOK_MACHINES,
                        .key = wd_entity_key(&entity),
                        .value = wd_buffer_bytes(&value),
                        .queue = queue,
                        .due = due,
                        .group = wait->on ? wd_ledger_group_of(wait->message, wait->on) : 0});
    wd_buffer_free(&value);
}

const wd_machine *wd_machine_find(const wd_engine *engine, wd_bytes name, wd_error *error) {
    const wd_machine *machine = wd_names_find(&engine->game->machine_names, name);
    if (!machine) {
        wd_fail_unknown(error, "machine", name, &engine->game->machine_names);
    }
    return machine;
}

bool wd_machine_find_state(const wd_machine *machine, wd_bytes name, size_t *state,
                           wd_error *error) {
    for (*state = 0; *state < machine->def.state_count; ++*state) {
        if (wd_bytes_equal(name, wd_bytes_of(machine->def.states[*state]))) {
            return true;
        }
    }
    wd_hint hint = {.wrong = name};
    for (size_t i = 0; i < machine->def.state_count; i++) {
        wd_hint_offer(&hint, machine->def.states[i]);
    }
    return wd_fail(error, WD_NOT_FOUND, "the machine %s has no state '%.*s'%s", machine->def.name,
                   WD_SHOW(name), wd_hint_words(&hint));
}

static bool is_a_table(wd_bytes packed) {
    uint8_t head = *(const uint8_t *)packed.data;
    return (head >= 0x80 && head <= 0x9f) || (head >= 0xdc && head <= 0xdf);
}

bool wd_machines_complete(wd_engine *engine, wd_machine_value *value, wd_error *error) {
    if (!value->name) {
        return wd_fail(error, WD_BAD_VALUE, "@machine needs a name");
    }
    if (!value->vars) {
        value->vars = wd_blob_copy(&engine->schema->heap, wd_bytes_of(EMPTY_MAP));
    }
    const wd_machine *machine = wd_machine_find(engine, wd_blob_bytes(value->name), error);
    if (machine && !value->state) {
        value->state = wd_blob_copy(&engine->schema->heap,
                                    wd_bytes_of(machine->def.states[machine->def.start]));
    }
    return machine &&
           wd_machine_find_state(machine, wd_blob_bytes(value->state), &(size_t){0}, error) &&
           (is_a_table(wd_blob_bytes(value->vars)) ||
            wd_fail(error, WD_BAD_VALUE, "@machine.vars must be a map")) &&
           WD_WITHIN(&engine->limits, payload_bytes, wd_blob_size_bytes(value->vars), WD_TOO_LARGE,
                     "the size of vars", error);
}

void wd_machines_start(wd_engine *engine, wd_entity entity) {
    wd_machine_put_wait(engine, entity, &(wd_machine_wait){.status = WD_MACHINE_NEW},
                        WD_MACHINES_READY, 0);
}

wd_entity wd_machine_entity_of(const wd_entry *entry) {
    wd_reader key = wd_reader_of(entry->is.key);
    return wd_read_u64(&key);
}

static bool check_one(wd_engine *engine, const wd_entry *entry, wd_error *error) {
    const wd_machine_value *value =
        wd_entity_get(engine->world, wd_machine_entity_of(entry), WD_MACHINE);
    const wd_machine *machine =
        value ? wd_machine_find(engine, wd_blob_bytes(value->name), error) : NULL;
    wd_bytes next = wd_machine_wait_of(entry).next;
    size_t state;
    if (!value ||
        (machine && wd_machine_find_state(machine, wd_blob_bytes(value->state), &state, error) &&
         (!next.size || wd_machine_find_state(machine, next, &state, error)))) {
        return true;
    }
    return wd_fail_from(
        error, WD_SCHEMA_CONFLICT, error,
        "entity %" PRIu64
        " needs it, but %s: keep it, or set that entity's @machine in a wd.migration",
        wd_machine_entity_of(entry), error->message);
}

bool wd_machines_check(wd_engine *engine, wd_error *error) {
    wd_entries entries = wd_ledger_list(&engine->ledger, WD_BOOK_MACHINES);
    bool ok = true;
    for (size_t i = 0; ok && i < entries.count; i++) {
        ok = check_one(engine, entries.items[i], error);
    }
    wd_vector_free(&entries);
    return ok;
}

static void restart(wd_engine *engine, wd_entity entity, wd_machine_wait wait) {
    wait.status = WD_MACHINE_RESTARTING;
    wait.on = 0;
    wait.message = (wd_bytes){0};
    wd_machine_put_wait(engine, entity, &wait, WD_MACHINES_READY, 0);
}

bool wd_machine_retry(wd_engine *engine, const wd_failure *failure) {
    const wd_entry *entry =
        wd_ledger_get(&engine->ledger, WD_BOOK_MACHINES, wd_entity_key(&failure->entity));
    wd_machine_wait wait = entry ? wd_machine_wait_of(entry) : (wd_machine_wait){0};
    if (wait.status == WD_MACHINE_PARKED || wait.status == WD_MACHINE_RESTARTING) {
        wait.record = (wd_bytes){0};
        restart(engine, failure->entity, wait);
    }
    return true;
}

void wd_machines_reopen(wd_engine *engine) {
    wd_map_free(&engine->coroutines);
    wd_entries entries = wd_ledger_list(&engine->ledger, WD_BOOK_MACHINES);
    for (size_t i = 0; i < entries.count; i++) {
        wd_machine_wait wait = wd_machine_wait_of(entries.items[i]);
        if (wait.status == WD_MACHINE_PARKED ||
            (wait.status == WD_MACHINE_SUSPENDED && !wait.record.size)) {
            restart(engine, wd_machine_entity_of(entries.items[i]), wait);
        }
    }
    wd_vector_free(&entries);
}

void wd_machine_drop_coroutine(wd_engine *engine, wd_entity entity) {
    const uint64_t *index = wd_map_find(&engine->coroutines, entity);
    if (index) {
        const wd_game_machine *def = &engine->game->machines.items[*index]->def;
        wd_map_remove(&engine->coroutines, entity);
        def->forget(def->context, entity);
    }
}

void wd_machines_sweep(wd_engine *engine, const wd_entity *entities, size_t count) {
    for (size_t i = 0; i < count && wd_ledger_count(&engine->ledger, WD_BOOK_MACHINES); i++) {
        if (!wd_entity_get(engine->world, entities[i], WD_MACHINE) &&
            wd_ledger_remove(&engine->ledger, WD_BOOK_MACHINES, wd_entity_key(&entities[i]))) {
            wd_machine_drop_coroutine(engine, entities[i]);
        }
    }
}

void wd_machines_sweep_all(wd_engine *engine) {
    wd_entries entries = wd_ledger_list(&engine->ledger, WD_BOOK_MACHINES);
    for (size_t i = 0; i < entries.count; i++) {
        wd_machines_sweep(engine, &(wd_entity){wd_machine_entity_of(entries.items[i])}, 1);
    }
    wd_vector_free(&entries);
}
