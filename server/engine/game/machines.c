#include "game/machines.h"
#include "base/text.h"

static bool check_one(wd_runtime *runtime, const wd_entry *entry, wd_error *error) {
    const wd_machine_value *value =
        wd_entity_get(runtime->state->world, wd_machine_entity_of(entry), WD_MACHINE);
    const wd_machine *machine =
        value ? wd_machine_find(runtime, wd_blob_bytes(value->name), error) : NULL;
    wd_bytes next = wd_machine_wait_of(entry).next;
    size_t state;
    if (!value ||
        (machine &&
         wd_machine_state_index(&machine->states, wd_blob_bytes(value->state), &state, error) &&
         (!next.size || wd_machine_state_index(&machine->states, next, &state, error)))) {
        return true;
    }
    return wd_fail_from(
        error, WD_SCHEMA_CONFLICT, error,
        "entity %" PRIu64
        " needs it, but %s: keep it, or set that entity's @machine in a wd.migration",
        wd_machine_entity_of(entry), error->message);
}

bool wd_machines_check(wd_runtime *runtime, wd_error *error) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_MACHINES);
    bool ok = true;
    for (size_t i = 0; ok && i < entries.count; i++) {
        ok = check_one(runtime, entries.items[i], error);
    }
    wd_vector_free(&entries);
    return ok;
}

static void restart(wd_runtime *runtime, wd_entity entity, wd_machine_wait wait) {
    wait.status = WD_MACHINE_RESTARTING;
    wait.on = 0;
    wait.message = (wd_bytes){0};
    wd_machine_put_wait(runtime->state, entity, &wait, WD_MACHINES_READY, 0);
}

bool wd_machine_retry(wd_runtime *runtime, const wd_failure *failure) {
    const wd_entry *entry = wd_records_get(&runtime->state->records, WD_NAMESPACE_MACHINES,
                                           wd_entity_key(&failure->entity));
    wd_machine_wait wait = entry ? wd_machine_wait_of(entry) : (wd_machine_wait){0};
    if (wait.status == WD_MACHINE_PARKED || wait.status == WD_MACHINE_RESTARTING) {
        wait.record = (wd_bytes){0};
        restart(runtime, failure->entity, wait);
    }
    return true;
}

void wd_machines_reopen(wd_runtime *runtime) {
    wd_map_free(&runtime->coroutines);
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_MACHINES);
    for (size_t i = 0; i < entries.count; i++) {
        wd_machine_wait wait = wd_machine_wait_of(entries.items[i]);
        if (wait.status == WD_MACHINE_PARKED ||
            (wait.status == WD_MACHINE_SUSPENDED && !wait.record.size)) {
            restart(runtime, wd_machine_entity_of(entries.items[i]), wait);
        }
    }
    wd_vector_free(&entries);
}

void wd_machine_drop_coroutine(wd_runtime *runtime, wd_entity entity) {
    const uint64_t *index = wd_map_find(&runtime->coroutines, entity);
    if (index) {
        const wd_game_machine *def = &runtime->game->machines.items[*index]->def;
        wd_map_remove(&runtime->coroutines, entity);
        def->forget(def->context, entity);
    }
}

void wd_machines_sweep(wd_runtime *runtime, const wd_entity *entities, size_t count) {
    for (size_t i = 0;
         i < count && wd_records_count(&runtime->state->records, WD_NAMESPACE_MACHINES); i++) {
        if (!wd_entity_get(runtime->state->world, entities[i], WD_MACHINE) &&
            wd_records_remove(&runtime->state->records, WD_NAMESPACE_MACHINES,
                              wd_entity_key(&entities[i]))) {
            wd_machine_drop_coroutine(runtime, entities[i]);
        }
    }
}

void wd_machines_sweep_all(wd_runtime *runtime) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_MACHINES);
    for (size_t i = 0; i < entries.count; i++) {
        wd_machines_sweep(runtime, &(wd_entity){wd_machine_entity_of(entries.items[i])}, 1);
    }
    wd_vector_free(&entries);
}
