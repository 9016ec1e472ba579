#include "page.h"

#include <time.h>

#include "base/error_fields.h"
#include "base/reader.h"

typedef enum record {
    SECRET,  /* name, data */
    STORE,   /* name. What follows is this store's */
    POINT,   /* sequence, tick, unix_seconds, bytes, whether it has a label, label */
    ROW,     /* id, part_count, tick, checksum, data */
    WHOLE,   /* the store is complete */
    DROPPED, /* the store was deleted meanwhile, so it is left out */
} record;

void wd_page_begin(wd_buffer *page, uint32_t version) {
    wd_write_u32(page, version);
}

void wd_page_put_secret(wd_buffer *page, const char *name, wd_bytes secret) {
    wd_write_u32(page, SECRET);
    wd_write_sized(page, wd_bytes_of(name));
    wd_write_sized(page, secret);
}

void wd_page_begin_store(wd_buffer *page, const char *name, const wd_points *points) {
    wd_write_u32(page, STORE);
    wd_write_sized(page, wd_bytes_of(name));
    for (size_t i = 0; i < points->count; i++) {
        const wd_point *point = &points->items[i];
        wd_write_u32(page, POINT);
        wd_write_u64(page, point->sequence);
        wd_write_u64(page, point->tick);
        wd_write_u64(page, point->unix_seconds);
        wd_write_u64(page, point->bytes);
        wd_write_u64(page, point->label != NULL);
        wd_write_sized(page, wd_bytes_of(point->label ? point->label : ""));
    }
}

bool wd_page_put_row(void *page, const wd_stored_row *row, wd_error *error) {
    (void)error;
    wd_write_u32(page, ROW);
    wd_write_u64(page, row->id);
    wd_write_u64(page, row->part_count);
    wd_write_u64(page, row->tick);
    wd_write_u64(page, wd_row_checksum(row));
    wd_write_sized(page, row->data);
    return true;
}

void wd_page_end_store(wd_buffer *page, bool is_whole) {
    wd_write_u32(page, is_whole ? WHOLE : DROPPED);
}

uint64_t wd_page_new_ticket(uint64_t *last) {
    return *last = WD_MAX(*last + 1, (uint64_t)time(NULL) * 1000000);
}

bool wd_page_refuse_ended(wd_error *error) {
    return wd_fail(error, WD_CONFLICT,
                   "that backup has ended, as it does when another begins: begin again");
}

bool wd_page_refuse_idle(wd_error *error) {
    return wd_fail_limit(error, WD_CONFLICT, "backup_idle_seconds",
                         "begin again: that backup was left too long");
}

static bool garbled(wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "a page of the backup is garbled");
}

static char *text_of(wd_bytes bytes) {
    wd_buffer text = {0};
    wd_buffer_append(&text, bytes.data, bytes.size);
    wd_buffer_append(&text, "", 1);
    return (char *)text.data;
}

/* A name may become a file's, so it must stay within a folder. */
static bool read_named(wd_page_reader *reader, uint32_t kind, wd_reader *in, wd_error *error) {
    wd_bytes name = wd_read_sized(in);
    if ((kind != STORE && kind != SECRET) || !name.size || memchr(name.data, '/', name.size) ||
        memchr(name.data, 0, name.size)) {
        return garbled(error);
    }
    char *text = text_of(name);
    reader->is_in_store = kind == STORE;
    bool taken = kind == STORE
                     ? reader->sink->begin_store(reader->context, text, error)
                     : reader->sink->secret(reader->context, text, wd_read_sized(in), error);
    free(text);
    return taken;
}

static bool read_point(const wd_page_reader *reader, wd_reader *in, wd_error *error) {
    wd_point point = {.sequence = wd_read_u64(in)};
    point.tick = wd_read_u64(in);
    point.unix_seconds = wd_read_u64(in);
    point.bytes = wd_read_u64(in);
    bool has_label = wd_read_u64(in);
    char *label = text_of(wd_read_sized(in));
    point.label = has_label ? label : NULL;
    bool taken = reader->sink->point(reader->context, &point, error);
    free(label);
    return taken;
}

static bool read_row(const wd_page_reader *reader, wd_reader *in, wd_error *error) {
    wd_stored_row row = {.id = wd_read_u64(in)};
    row.part_count = wd_read_u64(in);
    row.tick = wd_read_u64(in);
    uint64_t checksum = wd_read_u64(in);
    row.data = wd_read_sized(in);
    return checksum == wd_row_checksum(&row) ? reader->sink->row(reader->context, &row, error)
                                             : garbled(error);
}

static bool read_record(wd_page_reader *reader, wd_reader *in, wd_error *error) {
    uint32_t kind = wd_read_u32(in);
    if (!reader->is_in_store) {
        return read_named(reader, kind, in, error);
    }
    switch (kind) {
    case POINT: return read_point(reader, in, error);
    case ROW: return read_row(reader, in, error);
    case WHOLE:
    case DROPPED:
        reader->is_in_store = false;
        return reader->sink->end_store(reader->context, kind == WHOLE, error);
    default: return garbled(error);
    }
}

bool wd_page_read(wd_page_reader *reader, wd_bytes page, wd_error *error) {
    wd_reader in = wd_reader_of(page);
    uint32_t version = reader->version = wd_read_u32(&in);
    if (!in.failed && (version == 0 || version > WD_FORMAT_VERSION)) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "the daemon's files have format version %u, and this program writes "
                       "version %d: use the worldctl that came with the daemon",
                       version, WD_FORMAT_VERSION);
    }
    while (in.left && !in.failed) {
        if (!read_record(reader, &in, error)) {
            return false;
        }
    }
    return !in.failed || garbled(error);
}

bool wd_page_check_end(const wd_page_reader *reader, wd_error *error) {
    return !reader->is_in_store || garbled(error);
}
