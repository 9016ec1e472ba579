/* Writing a store.
 *
 * Loading takes a new fencing number, if the lease is still ours, and every write checks that
 * number in the statement that makes it. So nothing that an earlier holder sent, or that we sent
 * and gave up on, can land after a load.
 *
 * A commit's rows go one by one and mean nothing until the last, which also moves the world's
 * `sequence` on. That statement finds a repeat by its checksum, and so settles an unknown outcome.
 */
#include <xxhash.h>

#include "../thinning.h"
#include "state.h"

typedef struct pg_store {
    wd_store base;
    wd_database *database;
    char *name, *game;
    uint64_t lease;
    uint64_t id, fence; /* zero until it is first used */
    uint64_t timeline;  /* on which it took that fence */
} pg_store;

static bool lacks_lease(const wd_pg *pg, const char *name, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "the lease of %s in %s has passed on", name,
                   pg->server->url.name);
}

static bool take_fence(wd_pg *pg, void *context, wd_error *error) {
    pg_store *store = context;
    if (!WD_PG_RUN(pg, error,
                   "UPDATE worldd_worlds SET fence = nextval('worldd_numbers')"
                   " WHERE lease = $1 AND name = $2 AND node IS NOT NULL"
                   " RETURNING id, fence, sequence > 0 AND timeline <> $3",
                   wd_pg_number(store->lease), wd_pg_text(store->name),
                   wd_pg_number(pg->timeline))) {
        return false;
    }
    if (wd_pg_row_count(pg) == 0) {
        return lacks_lease(pg, store->name, error);
    }
    store->id = wd_pg_number_at(pg, 0, 0);
    store->fence = wd_pg_number_at(pg, 0, 1);
    store->base.may_be_behind = wd_pg_number_at(pg, 0, 2);
    store->timeline = pg->timeline;
    return true;
}

typedef struct loading {
    pg_store *store;
    wd_store_reader *reader;
    void *context;
    wd_pg_world world;
} loading;

static bool load_present(wd_pg *pg, void *context, wd_error *error) {
    loading *load = context;
    return wd_pg_find_world(pg, load->store->name, &load->world, error) &&
           (load->world.id == load->store->id || lacks_lease(pg, load->store->name, error)) &&
           WD_PG_RUN(pg, error,
                     "SELECT coalesce(max(sequence), 1) FROM worldd_snapshots WHERE world = $1",
                     wd_pg_number(load->world.id)) &&
           wd_pg_read_parts(pg, &load->world, wd_pg_number_at(pg, 0, 0), load->world.sequence,
                            load->reader, load->context, error);
}

static bool store_load(wd_store *base, wd_store_reader *reader, void *context,
                       uint64_t *last_sequence, wd_error *error) {
    pg_store *store = (pg_store *)base;
    loading load = {.store = store, .reader = reader, .context = context};
    bool loaded = wd_pool_do(store->database, take_fence, store, error) &&
                  wd_pool_read(store->database, load_present, &load, error);
    *last_sequence = loaded ? load.world.sequence : 0;
    return loaded;
}

/* $1 and $2 are the world and the fence, and in a commit $3 to $7 are the row. */
#define FENCED "id = $1 AND fence = $2 AND node IS NOT NULL"
#define INSERT_PART                                                                                \
    "INSERT INTO worldd_parts SELECT id, $3, $4, $5, $6, $7 FROM fenced"                           \
    " ON CONFLICT (world, id) DO UPDATE SET part_count = $4, tick = $5, checksum = $6, data = $7"

static const char add_row[] = "WITH fenced AS (SELECT id FROM worldd_worlds WHERE " FENCED
                              " AND sequence = ($3 >> 20) - 1 FOR SHARE) " INSERT_PART;

static const char add_last_row[] =
    "WITH fenced AS (UPDATE worldd_worlds"
    " SET sequence = $3 >> 20, checksum = $8, game = coalesce($9, game), timeline = $14 "
    "WHERE " FENCED
    " AND (sequence = ($3 >> 20) - 1 OR (sequence = $3 >> 20 AND checksum = $8)) RETURNING id),"
    "unlabelled AS (UPDATE worldd_snapshots SET label = NULL FROM fenced"
    " WHERE $13 IS NOT NULL AND world = fenced.id AND label = $13 AND sequence < $3 >> 20),"
    "point AS (INSERT INTO worldd_snapshots"
    " SELECT id, $3 >> 20, $5, floor(extract(epoch FROM now())), $11, $12 FROM fenced"
    " WHERE $10 <> 0 ON CONFLICT DO NOTHING) " INSERT_PART " RETURNING world";

_Static_assert(WD_MOST_PARTS == 1 << 20, "the statements shift by 20");

/* Whatever this fails to delete goes with the next snapshot. It may take long, so it locks no
 * world: a holder that comes while it runs needs nothing from before this snapshot but `kept`. */
static void prune(wd_pg *pg, const pg_store *store, uint64_t sequence) {
    wd_points points = {0};
    wd_buffer kept = {0};
    if (wd_pg_points(pg, store->id, &points, NULL)) {
        wd_buffer_printf(&kept, "{0");
        wd_points_list_survivors(&points, &store->database->def.limits, &kept);
        wd_buffer_printf(&kept, "}");
        WD_PG_RUN(pg, NULL,
                  "WITH fenced AS (SELECT id FROM worldd_worlds WHERE " FENCED "),"
                  "points AS (DELETE FROM worldd_snapshots WHERE world = (TABLE fenced)"
                  " AND sequence < $3 AND sequence <> ALL ($4::bigint[]))"
                  "DELETE FROM worldd_parts WHERE world = (TABLE fenced) AND id < $3 << 20"
                  " AND id >> 20 NOT IN (SELECT unnest($4::bigint[]))",
                  wd_pg_number(store->id), wd_pg_number(store->fence), wd_pg_number(sequence),
                  wd_pg_text((char *)kept.data));
    }
    wd_buffer_free(&kept);
    wd_points_free(&points);
}

typedef struct writing {
    pg_store *store;
    const wd_store_commit *commit;
} writing;

static bool write_commit(wd_pg *pg, void *context, wd_error *error) {
    enum { VALUES_OF_A_ROW = 7 };
    pg_store *store = ((writing *)context)->store;
    const wd_store_commit *commit = ((writing *)context)->commit;
    bool written = store->fence || take_fence(pg, store, error);
    /* Even a world that has lost no commit may hold mail from one that has. */
    if (written && store->timeline != pg->timeline) {
        return wd_fail(error, WD_CONFLICT, "%s has failed over", pg->server->url.name);
    }
    uint64_t whole_checksum = 0, whole_bytes = 0;
    for (size_t i = 0; written && i < wd_row_count(commit); i++) {
        wd_stored_row row = wd_row_of(commit, i);
        uint64_t checksum = wd_row_checksum(&row);
        whole_checksum = XXH3_64bits_withSeed(&checksum, sizeof checksum, whole_checksum);
        whole_bytes += row.data.size;
        const wd_pg_value values[] = {
            wd_pg_number(store->id),
            wd_pg_number(store->fence),
            wd_pg_number(row.id),
            wd_pg_number(row.part_count),
            wd_pg_number(row.tick),
            wd_pg_number(checksum),
            wd_pg_bytes(row.data.size ? row.data : wd_bytes_of("")),
            wd_pg_number(whole_checksum),
            wd_pg_text(store->game),
            wd_pg_number(commit->snapshot),
            wd_pg_number(whole_bytes),
            wd_pg_label(commit->label),
            wd_pg_label(commit->dropped_label),
            wd_pg_number(store->timeline),
        };
        written = i + 1 < wd_row_count(commit)
                      ? wd_pg_run(pg, add_row, values, VALUES_OF_A_ROW, error)
                      : wd_pg_run(pg, add_last_row, values, WD_COUNT(values), error);
    }
    if (written && wd_pg_row_count(pg) == 0) {
        return wd_fail(error, WD_CONFLICT, "%s in %s was taken over or changed by someone else",
                       store->name, pg->server->url.name);
    }
    if (written && commit->snapshot) {
        prune(pg, store, commit->sequence);
    }
    return written;
}

static bool store_commit(wd_store *base, const wd_store_commit *commit, wd_error *error) {
    pg_store *store = (pg_store *)base;
    WD_CHECK(commit->sequence > 0 && commit->part_count <= WD_MOST_PARTS);
    return wd_pool_do(store->database, write_commit, &(writing){store, commit}, error);
}

static void store_close(wd_store *base) {
    pg_store *store = (pg_store *)base;
    free(store->name);
    free(store->game);
    free(store);
}

wd_store *wd_pg_store(wd_backend *backend, const char *name, wd_store_lease lease) {
    static const wd_store_ops ops = {store_load, store_commit, store_close};
    pg_store *store = WD_NEW(pg_store);
    *store = (pg_store){.base.ops = &ops,
                        .database = (wd_database *)backend,
                        .name = wd_strdup(name),
                        .game = lease.game ? wd_strdup(lease.game) : NULL,
                        .lease = lease.number};
    return &store->base;
}

typedef struct dropping {
    const char *name;
    uint64_t lease;
    wd_pg_world world; /* kept between tries, since another may take the name once it is free */
} dropping;

static bool drop_world(wd_pg *pg, void *context, wd_error *error) {
    dropping *drop = context;
    return (drop->world.id || wd_pg_find_world(pg, drop->name, &drop->world, error)) &&
           WD_PG_RUN(pg, error, "DELETE FROM worldd_worlds WHERE " FENCED " AND lease = $3",
                     wd_pg_number(drop->world.id), wd_pg_number(drop->world.fence),
                     wd_pg_number(drop->lease)) &&
           WD_PG_RUN(pg, error, "SELECT FROM worldd_worlds WHERE id = $1",
                     wd_pg_number(drop->world.id)) &&
           (wd_pg_row_count(pg) == 0 || lacks_lease(pg, drop->name, error));
}

bool wd_pg_drop(wd_backend *backend, const char *name, wd_store_lease lease, wd_error *error) {
    dropping drop = {.name = name, .lease = lease.number};
    return wd_pool_do((wd_database *)backend, drop_world, &drop, error);
}

typedef struct point_deletion {
    const char *label;
    uint64_t lease;
} point_deletion;

static bool delete_point(wd_pg *pg, void *context, wd_error *error) {
    const point_deletion *deletion = context;
    return WD_PG_RUN(
        pg, error,
        "WITH newest AS (SELECT world, max(kept.sequence) AS sequence FROM worldd_worlds"
        " JOIN worldd_snapshots AS kept ON world = id WHERE lease = $1 GROUP BY world),"
        "unlabelled AS (UPDATE worldd_snapshots SET label = NULL"
        " WHERE (world, sequence) IN (TABLE newest) AND label = $2),"
        "gone AS (DELETE FROM worldd_snapshots AS kept USING newest WHERE kept.world = newest.world"
        " AND label = $2 AND kept.sequence < newest.sequence RETURNING kept.*)"
        "DELETE FROM worldd_parts AS part USING gone"
        " WHERE part.world = gone.world AND id >> 20 = sequence",
        wd_pg_number(deletion->lease), wd_pg_label(deletion->label));
}

bool wd_pg_delete_point(wd_backend *backend, const char *name, wd_store_lease lease,
                        const char *label, wd_error *error) {
    (void)name;
    return wd_pool_do((wd_database *)backend, delete_point, &(point_deletion){label, lease.number},
                      error);
}
