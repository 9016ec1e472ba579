#include "game/machines.h"

#include "base/text.h"
#include "state/messages.h"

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

static void drop_coroutine(wd_runtime *runtime, wd_entity entity) {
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
            drop_coroutine(runtime, entities[i]);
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

/* One machine's step: from the end of one wait to the start of the next. */
typedef struct turn {
    wd_runtime *runtime;
    const wd_machine *machine;
    wd_machine_step step;
    uint64_t serial;     /* of its entry, which is another if the machine has been replaced */
    wd_bytes began_with; /* the present state's first self.message */
    wd_buffer wait, new_vars, vars, record;
} turn;

static bool is_still_running(const turn *self) {
    const wd_entry *entry = wd_records_get(&self->runtime->state->records, WD_NAMESPACE_MACHINES,
                                           wd_entity_key(&self->step.entity));
    return entry && entry->serial == self->serial &&
           wd_entity_get(self->runtime->state->world, self->step.entity, WD_MACHINE);
}

static bool store(turn *self, size_t state, wd_bytes vars, wd_error *error) {
    wd_world *world = self->runtime->state->world;
    wd_machine_value value =
        *(const wd_machine_value *)wd_entity_get(world, self->step.entity, WD_MACHINE);
    wd_heap *heap = &self->runtime->state->schema->heap;
    value.state = wd_blob_copy(heap, wd_bytes_of(self->machine->def.states[state]));
    value.vars = wd_blob_copy(heap, vars);
    bool ok = wd_entity_set(world, self->step.entity, &(wd_value){WD_MACHINE, &value}, 1, error);
    wd_blob_release(value.state);
    wd_blob_release(value.vars);
    return ok;
}

static bool keep_vars(turn *self, wd_error *error) {
    wd_call call = wd_call_of_game(self->runtime->ops, NULL, error);
    wd_unpacked vars;
    self->vars.size = 0;
    bool ok = wd_call_payload(&call, wd_unpack(&vars, wd_buffer_bytes(&self->new_vars)), "vars",
                              &self->vars);
    wd_unpacked_free(&vars);
    self->step.vars = wd_buffer_bytes(&self->vars);
    return ok && store(self, self->step.state, self->step.vars, error);
}

static bool begin_wait(turn *self, const msgpack_object *given, wd_error *error) {
    wd_runtime *runtime = self->runtime;
    wd_call call = wd_call_of_game(runtime->ops, NULL, error);
    const msgpack_object *by_ticks = wd_object_get(given, "ticks"),
                         *by_seconds = wd_object_get(given, "seconds");
    const msgpack_object *message = wd_object_get(given, "message"),
                         *on = wd_object_get(given, "on");
    wd_machine_wait wait = {.status =
                                self->step.suspended ? WD_MACHINE_SUSPENDED : WD_MACHINE_WAITING,
                            .on = message ? self->step.entity : 0};
    uint64_t ticks = 0;
    double seconds = 0;
    if (!wd_object_check_keys(given, "ticks seconds message on", "a wait", error) ||
        !wd_call_uint(&call, by_ticks, "ticks", &ticks) ||
        !wd_call_amount(&call, by_seconds, "seconds", &seconds) ||
        (message && !wd_call_name(&call, message, "message", &wait.message)) ||
        (on && !wd_call_id(&call, on, "on", &wait.on))) {
        return false;
    }
    if ((by_ticks && by_seconds) || (!message && (on || (!by_ticks && !by_seconds)))) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "a wait is { ticks = n }, { seconds = s } or { message = name, on = entity, "
                       "seconds = timeout }");
    }
    if (self->step.suspended) {
        wait.payload = self->began_with;
        wait.record = wd_buffer_bytes(&self->record);
    } else {
        wait.next = wd_bytes_of(self->machine->def.states[self->step.next]);
    }
    double due = by_ticks ? (double)runtime->state->clock.full_ticks + (double)WD_MAX(ticks, 1)
                          : wd_due_after(runtime->state, seconds, true);
    wd_machine_put_wait(runtime->state, self->step.entity, &wait,
                        by_ticks     ? WD_MACHINES_BY_TICK
                        : by_seconds ? WD_MACHINES_BY_TIME
                                     : WD_NOT_DUE,
                        due);
    return true;
}

static bool finish(turn *self, wd_error *error) {
    if (!self->step.suspended && !self->step.has_next) {
        wd_records_remove(&self->runtime->state->records, WD_NAMESPACE_MACHINES,
                          wd_entity_key(&self->step.entity));
        return wd_entity_remove(self->runtime->state->world, self->step.entity,
                                &(wd_component){WD_MACHINE}, 1, error);
    }
    wd_unpacked wait;
    bool ok = begin_wait(self, wd_unpack(&wait, wd_buffer_bytes(&self->wait)), error);
    wd_unpacked_free(&wait);
    return ok;
}

static bool fail_in_state(const turn *self, wd_error *error) {
    const wd_game_machine *def = &self->machine->def;
    wd_fail_from(error, WD_SCRIPT_ERROR, error, "in the state %s: %s (at entity %" PRIu64 ")",
                 def->states[self->step.state], error->message, self->step.entity);
    wd_error_add_number(error, WD_ERROR_ENTITY, self->step.entity);
    return wd_fail_at(def->source, error);
}

static bool run_states(turn *self, wd_error *error) {
    const wd_game_machine *def = &self->machine->def;
    wd_machine_step *step = &self->step;
    for (uint64_t changes = 0;; changes++) {
        if (!WD_WITHIN(&self->runtime->state->limits, tick_state_changes, changes, WD_SCRIPT_ERROR,
                       "the number of state changes in a tick", error) ||
            !store(self, step->state, step->vars, error)) {
            return fail_in_state(self, error);
        }
        self->wait.size = self->new_vars.size = self->record.size = 0;
        step->suspended = step->has_next = false;
        *wd_map_insert(&self->runtime->coroutines, step->entity) = self->machine->index;
        if (!def->step(def->context, step, error)) {
            return false;
        }
        if (!is_still_running(self)) {
            step->suspended = false;
            return true;
        }
        if (!keep_vars(self, error)) {
            return fail_in_state(self, error);
        }
        if (step->suspended || !step->has_next || self->wait.size) {
            return finish(self, error) || fail_in_state(self, error);
        }
        step->state = step->next;
        self->began_with = step->message;
        step->continuing = step->resumed = false;
    }
}

/* Makes the state's coroutine again if it was lost. If the game's code now takes another path, that
 * is kept as a failure, since only a person can say whether the state may start over. */
static bool replay(turn *self, wd_bytes record, bool *has_diverged, wd_error *error) {
    wd_runtime *runtime = self->runtime;
    wd_entity entity = self->step.entity;
    const wd_game_machine *def = &self->machine->def;
    if (!record.size || wd_map_find(&runtime->coroutines, entity)) {
        return true;
    }
    *wd_map_insert(&runtime->coroutines, entity) = self->machine->index;
    wd_reading reading;
    wd_state_begin_reading(runtime->state, &reading);
    bool ok = def->replay(def->context, entity, self->step.state, record, error);
    *has_diverged = !wd_state_end_reading(runtime->state, &reading, ok, error);
    return !*has_diverged;
}

static void take_turn(wd_runtime *runtime, const wd_entry *entry, wd_bytes payload) {
    wd_entity entity = wd_machine_entity_of(entry);
    const wd_machine_value *value = wd_entity_get(runtime->state->world, entity, WD_MACHINE);
    if (!value) {
        wd_machines_sweep(runtime, &entity, 1);
        return;
    }
    wd_machine_wait wait = wd_machine_wait_of(entry);
    bool is_restarting = wait.status == WD_MACHINE_RESTARTING, has_record = wait.record.size > 0;
    bool continuing = wait.status == WD_MACHINE_SUSPENDED || has_record;
    if (is_restarting) {
        payload = has_record ? wait.woken_by : wait.payload;
    }
    wd_bytes began_with = continuing ? wait.payload : payload;
    wd_error error;
    turn self = {.runtime = runtime,
                 .machine = wd_machine_find(runtime, wd_blob_bytes(value->name), &error),
                 .serial = entry->serial,
                 .began_with = began_with};
    wd_buffer_append(&self.vars, wd_blob_data(value->vars), wd_blob_size_bytes(value->vars));
    self.step = (wd_machine_step){.entity = entity,
                                  .vars = wd_buffer_bytes(&self.vars),
                                  .message = payload,
                                  .continuing = continuing,
                                  .resumed = is_restarting && !has_record,
                                  .record = &self.record,
                                  .wait = &self.wait,
                                  .new_vars = &self.new_vars};
    if (!continuing) {
        drop_coroutine(runtime, entity);
    }
    const char *name = self.machine ? self.machine->def.name : "";
    wd_failure divergence = {
        .kind = WD_FAILED_MACHINE, .name = wd_bytes_of(name), .entity = entity};
    bool has_diverged = false;
    wd_state_begin(runtime->state);
    bool ok = self.machine &&
              wd_machine_state_index(&self.machine->states,
                                     wait.next.size ? wait.next : wd_blob_bytes(value->state),
                                     &self.step.state, &error) &&
              replay(&self, wait.record, &has_diverged, &error) && run_states(&self, &error);
    if (!wd_state_end(runtime->state, ok)) {
        error.code = WD_SCRIPT_ERROR;
        wd_runtime_report(runtime, "the machine", name, &error);
        wd_machine_wait parked = {.status = WD_MACHINE_PARKED,
                                  .next = wait.next,
                                  .payload = began_with,
                                  .record = wait.record,
                                  .woken_by = payload};
        wd_machine_put_wait(runtime->state, entity, &parked, WD_NOT_DUE, 0);
    }
    if (has_diverged) {
        wd_failure_note(runtime->state, &divergence, &error);
    } else if (is_restarting) {
        wd_failure_forget(runtime->state, &divergence);
    }
    if (!ok || !self.step.suspended) {
        drop_coroutine(runtime, entity);
    }
    wd_buffer_free(&self.record);
    wd_buffer_free(&self.wait);
    wd_buffer_free(&self.new_vars);
    wd_buffer_free(&self.vars);
}

/* Those that an entry with a later order stands for were started or put to sleep meanwhile. */
static void run_queue(wd_runtime *runtime, wd_due_queue queue, double by, uint64_t last_order) {
    uint64_t overruns = runtime->state->counters.overruns;
    for (const wd_entry *entry; wd_state_may_overrun(runtime->state, overruns) &&
                                (entry = wd_records_due(&runtime->state->records, queue, by)) &&
                                entry->is.order <= last_order;) {
        runtime->state->late_seconds =
            queue == WD_MACHINES_BY_TIME ? wd_seconds_since(runtime->state, entry->is.due) : 0;
        take_turn(runtime, entry, (wd_bytes){0});
        runtime->state->late_seconds = 0;
    }
}

void wd_machines_run_due(wd_runtime *runtime) {
    uint64_t last_order = runtime->state->records.last_order;
    run_queue(runtime, WD_MACHINES_READY, 0, last_order);
    run_queue(runtime, WD_MACHINES_BY_TICK, (double)runtime->state->clock.full_ticks, last_order);
    run_queue(runtime, WD_MACHINES_BY_TIME, runtime->state->moment.time_seconds, last_order);
}

bool wd_machines_wake(wd_runtime *runtime, wd_entity on, wd_bytes message, wd_bytes payload) {
    wd_entries waiting = {0};
    for (const wd_entry *entry = wd_records_group(&runtime->state->records, WD_NAMESPACE_MACHINES,
                                                  wd_records_group_of(message, on));
         entry; entry = entry->next) {
        wd_machine_wait wait = wd_machine_wait_of(entry);
        if (wait.on == on && wd_bytes_equal(wait.message, message)) {
            wd_vector_push(&waiting, entry);
        }
    }
    wd_entries_sort(&waiting);
    /* One may replace another, so each is looked up again when its turn comes. */
    wd_ids entities = {0};
    for (size_t i = 0; i < waiting.count; i++) {
        wd_vector_push(&entities, wd_machine_entity_of(waiting.items[i]));
    }
    uint64_t last_order = runtime->state->records.last_order;
    for (size_t i = 0; i < entities.count; i++) {
        const wd_entry *entry = wd_records_get(&runtime->state->records, WD_NAMESPACE_MACHINES,
                                               wd_entity_key(&entities.items[i]));
        if (entry && entry->is.order <= last_order) {
            take_turn(runtime, entry, payload);
        }
    }
    bool any = entities.count > 0;
    wd_vector_free(&entities);
    wd_vector_free(&waiting);
    return any;
}
