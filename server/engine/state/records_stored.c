/* The system records in an image. An image record is a run of: u32 namespace, sized key, u64 order
 * and, unless that is zero for an entry that is gone: u32 queue, f64 due, u64 group, sized value.
 */
#include "state/records.h"

typedef struct writer {
    wd_image *image;
    uint32_t kind;
    wd_buffer *out; /* NULL between records */
} writer;

static void write_entry(writer *self, const wd_entry_def *entry) {
    wd_buffer *out = self->out ? self->out : wd_image_open_record(self->image, self->kind);
    wd_write_u32(out, entry->space);
    wd_write_sized(out, entry->key);
    wd_write_u64(out, entry->order);
    if (entry->order) {
        wd_write_u32(out, entry->queue);
        wd_buffer_append(out, &entry->due, sizeof entry->due);
        wd_write_u64(out, entry->group);
        wd_write_sized(out, entry->value);
    }
    wd_image_close_record(self->image);
    self->out = wd_image_record_is_full(self->image) ? NULL : out;
}

void wd_records_save_namespaces(const wd_records *records, wd_image *image, uint32_t kind,
                                unsigned spaces) {
    writer self = {image, kind, NULL};
    for (size_t space = 0; space < WD_NAMESPACE_COUNT; space++) {
        const wd_string_map *names = &records->spaces[space].entries;
        for (size_t i = 0; (spaces >> space & 1) && i < names->capacity; i++) {
            if (names->entries[i].value) {
                write_entry(&self, &((const wd_entry *)names->entries[i].value)->is);
            }
        }
    }
}

void wd_records_save_touched(wd_records *records, wd_image *image, uint32_t kind) {
    writer self = {image, kind, NULL};
    records->saves++;
    for (wd_reader touched = wd_reader_of(wd_buffer_bytes(&records->touched)); touched.left;) {
        wd_entry_def gone = {.space = wd_read_u32(&touched)};
        gone.key = wd_read_sized(&touched);
        wd_entry *entry = wd_string_map_find(&records->spaces[gone.space].entries, gone.key);
        if (!entry) {
            write_entry(&self, &gone);
        } else if (entry->saved_in != records->saves) {
            entry->saved_in = records->saves;
            write_entry(&self, &entry->is);
        }
    }
}

bool wd_records_restore(wd_records *records, wd_reader *record) {
    while (record->left) {
        wd_entry_def entry = {.space = wd_read_u32(record)};
        entry.key = wd_read_sized(record);
        entry.order = wd_read_u64(record);
        if (entry.order) {
            entry.queue = wd_read_u32(record);
            wd_read_into(record, &entry.due, sizeof entry.due);
            entry.group = wd_read_u64(record);
            entry.value = wd_read_sized(record);
        }
        if (record->failed || entry.space >= WD_NAMESPACE_COUNT || entry.queue >= WD_QUEUE_COUNT) {
            return false;
        }
        if (entry.order) {
            wd_records_put(records, &entry);
        } else {
            wd_records_remove(records, entry.space, entry.key);
        }
    }
    records->touched.size = 0;
    return true;
}
