#include "ops/machines.h"

#include "base/error_fields.h"
#include "base/text.h"

#define EMPTY_MAP "\x80"

const wd_machine_states *wd_machine_find_states(const wd_ops *ops, wd_bytes name, wd_error *error) {
    const wd_machine_states *machine = wd_string_map_find(&ops->catalog->machines, name);
    if (!machine) {
        wd_fail_unknown(error, "machine", name, &ops->catalog->machines);
    }
    return machine;
}

bool wd_machine_state_index(const wd_machine_states *machine, wd_bytes name, size_t *state,
                            wd_error *error) {
    for (*state = 0; *state < machine->count; ++*state) {
        if (wd_bytes_equal(name, wd_bytes_of(machine->names[*state]))) {
            return true;
        }
    }
    wd_hint hint = {.wrong = name};
    for (size_t i = 0; i < machine->count; i++) {
        wd_hint_offer(&hint, machine->names[i]);
    }
    return wd_fail(error, WD_NOT_FOUND, "the machine %s has no state '%.*s'%s", machine->name,
                   WD_SHOW(name), wd_hint_words(&hint));
}

static bool is_a_table(wd_bytes packed) {
    uint8_t head = *(const uint8_t *)packed.data;
    return (head >= 0x80 && head <= 0x9f) || (head >= 0xdc && head <= 0xdf);
}

bool wd_machine_complete(const wd_ops *ops, wd_machine_value *value, wd_error *error) {
    if (!value->name) {
        return wd_fail(error, WD_BAD_VALUE, "@machine needs a name");
    }
    if (!value->vars) {
        value->vars = wd_blob_copy(&ops->state->schema->heap, wd_bytes_of(EMPTY_MAP));
    }
    const wd_machine_states *machine =
        wd_machine_find_states(ops, wd_blob_bytes(value->name), error);
    if (machine && !value->state) {
        value->state =
            wd_blob_copy(&ops->state->schema->heap, wd_bytes_of(machine->names[machine->start]));
    }
    return machine &&
           wd_machine_state_index(machine, wd_blob_bytes(value->state), &(size_t){0}, error) &&
           (is_a_table(wd_blob_bytes(value->vars)) ||
            wd_fail(error, WD_BAD_VALUE, "@machine.vars must be a map")) &&
           WD_WITHIN(&ops->state->limits, payload_bytes, wd_blob_size_bytes(value->vars),
                     WD_TOO_LARGE, "the size of vars", error);
}
