/* Reading stores' rows. */
#include <stdio.h>

#include "../page.h"
#include "state.h"

bool wd_pg_list(wd_pg *pg, void *names, wd_error *error) {
    if (!wd_pg_run(pg, "SELECT name FROM worldd_worlds WHERE sequence > 0 ORDER BY name", NULL, 0,
                   error)) {
        return false;
    }
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_vector_push((wd_store_names *)names, wd_pg_text_at(pg, i, 0));
    }
    return true;
}

bool wd_pg_find_world(wd_pg *pg, const char *name, wd_pg_world *world, wd_error *error) {
    *world = (wd_pg_world){0};
    (void)snprintf(world->place, sizeof world->place, "%s in %s", name, pg->server->url.name);
    if (!WD_PG_RUN(pg, error, "SELECT id, sequence, fence FROM worldd_worlds WHERE name = $1",
                   wd_pg_text(name))) {
        return false;
    }
    if (wd_pg_row_count(pg)) {
        world->id = wd_pg_number_at(pg, 0, 0);
        world->sequence = wd_pg_number_at(pg, 0, 1);
        world->fence = wd_pg_number_at(pg, 0, 2);
    }
    return true;
}

/* A label stands on two rows until the older is pruned. */
bool wd_pg_points(wd_pg *pg, uint64_t world, wd_points *points, wd_error *error) {
    if (!WD_PG_RUN(pg, error,
                   "SELECT sequence, tick, unix_seconds, bytes, label FROM ("
                   " SELECT *, max(sequence) OVER (PARTITION BY label) AS newest"
                   " FROM worldd_snapshots WHERE world = $1) AS kept "
                   "WHERE label IS NULL OR sequence = newest ORDER BY sequence",
                   wd_pg_number(world))) {
        return false;
    }
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_point point = {wd_pg_number_at(pg, i, 0), wd_pg_number_at(pg, i, 1),
                          wd_pg_number_at(pg, i, 2), wd_pg_number_at(pg, i, 3),
                          wd_pg_text_at(pg, i, 4)};
        wd_vector_push(points, point);
    }
    return true;
}

bool wd_pg_read_some(wd_pg *pg, const wd_pg_world *world, uint64_t *next_id, uint64_t last_sequence,
                     wd_row_reader *reader, void *context, wd_error *error) {
    if (!WD_PG_RUN(
            pg, error,
            "SELECT id, part_count, tick, checksum, data FROM ("
            " SELECT *, sum(length(data)) OVER (ORDER BY id) - length(data) AS earlier FROM ("
            "  SELECT * FROM worldd_parts WHERE world = $1 AND id >= $2 AND id < $3"
            "  ORDER BY id LIMIT 1024) AS next) AS summed "
            "WHERE earlier < $4 ORDER BY id",
            wd_pg_number(world->id), wd_pg_number(*next_id),
            wd_pg_number((last_sequence + 1) * WD_MOST_PARTS), wd_pg_number(WD_PAGE_BYTES))) {
        return false;
    }
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_stored_row row = {wd_pg_number_at(pg, i, 0), wd_pg_number_at(pg, i, 1),
                             wd_pg_number_at(pg, i, 2), wd_pg_bytes_at(pg, i, 4)};
        if (row.id < *next_id) {
            continue; /* of a longer commit with this number, which was never finished */
        }
        if (row.id > *next_id) {
            return wd_row_damaged(world->place, *next_id, "is missing", error);
        }
        if (wd_row_checksum(&row) != wd_pg_number_at(pg, i, 3)) {
            return wd_row_damaged(world->place, row.id, "fails its checksum", error);
        }
        *next_id = wd_row_next_id(&row);
        if (!reader(context, &row, error)) {
            return false;
        }
    }
    return wd_pg_row_count(pg) || wd_row_damaged(world->place, *next_id, "is missing", error);
}

bool wd_pg_read_parts(wd_pg *pg, const wd_pg_world *world, uint64_t first_sequence,
                      uint64_t last_sequence, wd_store_reader *reader, void *context,
                      wd_error *error) {
    wd_part_reader to = {world->place, reader, context};
    bool read = true;
    for (uint64_t id = first_sequence * WD_MOST_PARTS;
         read && id / WD_MOST_PARTS <= last_sequence;) {
        read = wd_pg_read_some(pg, world, &id, last_sequence, wd_row_pass_on, &to, error);
    }
    return read;
}
