#include "row.h"

#include <inttypes.h>
#include <xxhash.h>

size_t wd_row_count(const wd_store_commit *commit) {
    return WD_MAX(commit->part_count, 1);
}

wd_stored_row wd_row_of(const wd_store_commit *commit, size_t index) {
    return (wd_stored_row){
        .id = commit->sequence * WD_MOST_PARTS + index,
        .part_count = commit->part_count,
        .tick = commit->tick,
        .data = commit->part_count ? commit->parts[index] : wd_bytes_of(""),
    };
}

uint64_t wd_row_checksum(const wd_stored_row *row) {
    const uint64_t head[] = {row->id, row->part_count, row->tick};
    return XXH3_64bits_withSeed(row->data.data, row->data.size, XXH3_64bits(head, sizeof head));
}

uint64_t wd_row_next_id(const wd_stored_row *row) {
    uint64_t index = row->id % WD_MOST_PARTS;
    return row->id + (index + 1 < row->part_count ? 1 : WD_MOST_PARTS - index);
}

bool wd_row_damaged(const char *place, uint64_t id, const char *fault, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR,
                   "%s is damaged: part %" PRIu64 " of commit %" PRIu64 " %s", place,
                   id % WD_MOST_PARTS, id / WD_MOST_PARTS, fault);
}

bool wd_row_pass_on(void *part_reader, const wd_stored_row *row, wd_error *error) {
    const wd_part_reader *to = part_reader;
    wd_error refusal = {0};
    return !row->part_count || to->reader(to->context, row->data, &refusal) ||
           wd_fail(error, WD_STORAGE_ERROR, "%s cannot be loaded: %s", to->place, refusal.message);
}
