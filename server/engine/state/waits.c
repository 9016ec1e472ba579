#include "state/waits.h"

/* Set in a stored status if `record` and `woken_by` follow `next`. */
enum { HAS_RECORD = 0x100 };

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

void wd_machine_put_wait(wd_state *state, wd_entity entity, const wd_machine_wait *wait,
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
    wd_records_put(
        &state->records,
        &(wd_entry_def){.space = WD_NAMESPACE_MACHINES,
                        .key = wd_entity_key(&entity),
                        .value = wd_buffer_bytes(&value),
                        .queue = queue,
                        .due = due,
                        .group = wait->on ? wd_records_group_of(wait->message, wait->on) : 0});
    wd_buffer_free(&value);
}

void wd_machines_start(wd_state *state, wd_entity entity) {
    wd_machine_put_wait(state, entity, &(wd_machine_wait){.status = WD_MACHINE_NEW},
                        WD_MACHINES_READY, 0);
}

wd_entity wd_machine_entity_of(const wd_entry *entry) {
    wd_reader key = wd_reader_of(entry->is.key);
    return wd_read_u64(&key);
}
