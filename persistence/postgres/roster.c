#include "persistence/roster.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "state.h"

/* Every node hears of a change, and only its recipient of a parcel. */
#define CHANGES "worldd"
#define ANNOUNCE "pg_notify('" CHANGES "', '')"
#define EXPIRED "renewed + lease < clock_timestamp()"

enum { PARCELS_AT_ONCE = 64 };

struct wd_roster {
    wd_pg pg;
    bool listens;
    uint64_t listening_node; /* whose post this connection hears of */
    bool has_more_post;
};

wd_roster *wd_roster_open(wd_database *database, uint64_t silence_ms, bool listens) {
    wd_roster *roster = WD_NEW(wd_roster);
    roster->pg = (wd_pg){.server = &database->server, .silence_ms = silence_ms};
    if (listens) {
        roster->pg.may_wait = database->def.may_wait;
        roster->pg.context = database->def.context;
    }
    roster->listens = listens;
    return roster;
}

void wd_roster_close(wd_roster *roster) {
    wd_pg_disconnect(&roster->pg);
    free(roster);
}

uint64_t wd_roster_timeline(const wd_roster *roster) {
    return roster->pg.timeline;
}

static bool reach(wd_roster *roster, wd_error *error) {
    if (roster->pg.connection) {
        return true;
    }
    roster->listening_node = 0;
    return wd_pg_connect(&roster->pg, error) &&
           (!roster->listens || wd_pg_script(&roster->pg, "LISTEN " CHANGES, error));
}

#define RUN(roster, error, ...)                                                                    \
    (reach(roster, error) && WD_PG_RUN(&(roster)->pg, error, __VA_ARGS__))

void wd_nodes_free(wd_nodes *nodes) {
    for (size_t i = 0; i < nodes->count; i++) {
        free(nodes->items[i].address);
        free(nodes->items[i].games);
    }
    wd_vector_free(nodes);
}

/* A node that froze halfway through sending a statement leaves its rows locked. Ending its session
 * reports no success to anyone. A NULL `address` stands for every node. */
static bool bury(wd_roster *roster, const char *address, wd_error *error) {
    return RUN(roster, error,
               "SELECT pg_terminate_backend(pid) FROM worldd_nodes JOIN pg_stat_activity"
               " ON application_name = left('worldd ' || address, 63)"
               " WHERE " EXPIRED " AND address = coalesce($1, address)"
               " AND datname = current_database() AND usename = session_user"
               " AND backend_xid IS NOT NULL",
               wd_pg_text(address)) &&
           RUN(roster, error,
               "WITH strays AS (DELETE FROM worldd_post"
               " WHERE recipient NOT IN (SELECT id FROM worldd_nodes))"
               "DELETE FROM worldd_nodes WHERE " EXPIRED " AND address = coalesce($1, address)"
               " RETURNING " ANNOUNCE,
               wd_pg_text(address));
}

bool wd_roster_bury(wd_roster *roster, wd_error *error) {
    return bury(roster, NULL, error);
}

bool wd_roster_enrol(wd_roster *roster, wd_node *node, uint64_t lease_ms, uint64_t *rival_mark,
                     wd_error *error) {
    if (!bury(roster, node->address, error) ||
        !RUN(roster, error,
             "WITH added AS (INSERT INTO worldd_nodes (address, games, capacity, lease, format)"
             " VALUES ($1, $2, $3, $4 * interval '1 ms', $5) ON CONFLICT DO NOTHING"
             " RETURNING id, " ANNOUNCE ")"
             "SELECT (SELECT id FROM added), (SELECT (extract(epoch FROM renewed) * 1000)::bigint"
             " FROM worldd_nodes WHERE address = $1)",
             wd_pg_text(node->address), wd_pg_text(node->games), wd_pg_number(node->capacity),
             wd_pg_number(lease_ms), wd_pg_number(WD_FORMAT_VERSION))) {
        return false;
    }
    node->id = wd_pg_number_at(&roster->pg, 0, 0);
    *rival_mark = wd_pg_number_at(&roster->pg, 0, 1);
    return true;
}

bool wd_roster_renew(wd_roster *roster, uint64_t node, bool *was_buried, wd_error *error) {
    bool asked = RUN(roster, error,
                     "UPDATE worldd_nodes SET renewed = greatest(renewed, clock_timestamp())"
                     " WHERE id = $1 RETURNING id",
                     wd_pg_number(node));
    *was_buried = asked && wd_pg_row_count(&roster->pg) == 0;
    return asked;
}

bool wd_roster_set_draining(wd_roster *roster, uint64_t node, bool is_draining, wd_error *error) {
    return RUN(roster, error,
               "UPDATE worldd_nodes SET draining = $2 <> 0 WHERE id = $1 AND draining <> ($2 <> 0)"
               " RETURNING " ANNOUNCE,
               wd_pg_number(node), wd_pg_number(is_draining));
}

bool wd_roster_resign(wd_roster *roster, uint64_t node, wd_error *error) {
    return RUN(roster, error,
               "WITH strays AS (DELETE FROM worldd_post WHERE recipient = $1)"
               "DELETE FROM worldd_nodes WHERE id = $1 RETURNING " ANNOUNCE,
               wd_pg_number(node));
}

bool wd_roster_nodes(wd_roster *roster, bool counts_worlds, wd_nodes *nodes, wd_error *error) {
    const wd_pg *pg = &roster->pg;
    if (!RUN(roster, error,
             "SELECT id, address, games, capacity, CASE WHEN $1 <> 0 THEN"
             " (SELECT count(*) FROM worldd_worlds WHERE node = worldd_nodes.id) END,"
             " draining, renewed + lease / 2 < clock_timestamp(), " EXPIRED
             " FROM worldd_nodes ORDER BY address",
             wd_pg_number(counts_worlds))) {
        return false;
    }
    wd_nodes_free(nodes);
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_node node = {wd_pg_number_at(pg, i, 0), wd_pg_text_at(pg, i, 1),
                        wd_pg_text_at(pg, i, 2),   wd_pg_number_at(pg, i, 3),
                        wd_pg_number_at(pg, i, 4), wd_pg_number_at(pg, i, 5),
                        wd_pg_number_at(pg, i, 6), wd_pg_number_at(pg, i, 7)};
        wd_vector_push(nodes, node);
    }
    return true;
}

void wd_seats_free(wd_seats *seats) {
    for (size_t i = 0; i < seats->count; i++) {
        free(seats->items[i].name);
        free(seats->items[i].game);
    }
    wd_vector_free(seats);
}

#define SEATS(condition)                                                                           \
    "SELECT name, game, lease, node, temporary, sequence > 0 FROM worldd_worlds"                   \
    " WHERE " condition " ORDER BY name"

static bool read_seats(wd_roster *roster, const char *sql, const wd_pg_value *value,
                       wd_seats *seats, wd_error *error) {
    wd_pg *pg = &roster->pg;
    if (!reach(roster, error) || !wd_pg_run(pg, sql, value, value != NULL, error)) {
        return false;
    }
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_seat seat = {wd_pg_text_at(pg, i, 0),   wd_pg_text_at(pg, i, 1),
                        wd_pg_number_at(pg, i, 2), wd_pg_number_at(pg, i, 3),
                        wd_pg_number_at(pg, i, 4), wd_pg_number_at(pg, i, 5)};
        wd_vector_push(seats, seat);
    }
    return true;
}

bool wd_roster_all_seats(wd_roster *roster, wd_seats *seats, wd_error *error) {
    return read_seats(roster, SEATS("true"), NULL, seats, error);
}

bool wd_roster_seats_of(wd_roster *roster, uint64_t node, wd_seats *seats, wd_error *error) {
    wd_pg_value value = wd_pg_number(node);
    return node ? read_seats(roster, SEATS("node = $1"), &value, seats, error)
                : read_seats(roster, SEATS("node IS NULL"), NULL, seats, error);
}

bool wd_roster_seat_named(wd_roster *roster, const char *name, wd_seats *seats, wd_error *error) {
    wd_pg_value value = wd_pg_text(name);
    return read_seats(roster, SEATS("name = $1"), &value, seats, error);
}

bool wd_roster_claim(wd_roster *roster, wd_seat *seat, wd_error *error) {
    bool asked = RUN(roster, error,
                     "INSERT INTO worldd_worlds (name, game, temporary, node)"
                     " VALUES ($1, $2, $3 <> 0, nullif($4, 0)) ON CONFLICT DO NOTHING"
                     " RETURNING lease",
                     wd_pg_text(seat->name), wd_pg_text(seat->game),
                     wd_pg_number(seat->is_temporary), wd_pg_number(seat->node));
    seat->lease = asked && wd_pg_row_count(&roster->pg) ? wd_pg_number_at(&roster->pg, 0, 0) : 0;
    return asked;
}

bool wd_roster_pass(wd_roster *roster, uint64_t lease, uint64_t node, bool *was_passed,
                    wd_error *error) {
    bool asked = RUN(roster, error,
                     "UPDATE worldd_worlds SET lease = nextval('worldd_numbers'), fence = 0,"
                     " node = (SELECT id FROM worldd_nodes WHERE id = $2 FOR KEY SHARE)"
                     " WHERE lease = $1 RETURNING " ANNOUNCE,
                     wd_pg_number(lease), wd_pg_number(node));
    *was_passed = asked && wd_pg_row_count(&roster->pg) > 0;
    return asked;
}

bool wd_roster_forget(wd_roster *roster, uint64_t lease, wd_error *error) {
    return RUN(roster, error, "DELETE FROM worldd_worlds WHERE lease = $1 AND sequence = 0",
               wd_pg_number(lease));
}

void wd_parcels_free(wd_parcels *parcels) {
    for (size_t i = 0; i < parcels->count; i++) {
        wd_buffer_free(&parcels->items[i].body);
    }
    wd_vector_free(parcels);
}

bool wd_roster_send(wd_roster *roster, uint64_t from_node, uint64_t lease, const wd_parcel *parcel,
                    bool *was_sent, wd_error *error) {
    bool asked = RUN(roster, error,
                     "INSERT INTO worldd_post (recipient, sender, body)"
                     " SELECT $1, id, $3 FROM worldd_nodes WHERE id = $2"
                     " AND ($4 = 0 OR EXISTS (SELECT FROM worldd_worlds WHERE lease = $4))"
                     " RETURNING pg_notify('" CHANGES "_' || $1, '')",
                     wd_pg_number(parcel->node), wd_pg_number(from_node),
                     wd_pg_bytes(wd_buffer_bytes(&parcel->body)), wd_pg_number(lease));
    *was_sent = asked && wd_pg_row_count(&roster->pg) > 0;
    return asked;
}

static bool listen_for_post(wd_roster *roster, uint64_t node, wd_error *error) {
    char sql[64];
    (void)snprintf(sql, sizeof sql, "LISTEN " CHANGES "_%" PRIu64, node);
    bool listens = reach(roster, error) && (!roster->listens || roster->listening_node == node ||
                                            wd_pg_script(&roster->pg, sql, error));
    roster->listening_node = listens ? node : 0;
    return listens;
}

bool wd_roster_receive(wd_roster *roster, uint64_t node, wd_parcels *parcels, wd_error *error) {
    const wd_pg *pg = &roster->pg;
    if (!listen_for_post(roster, node, error) ||
        !RUN(roster, error,
             "WITH taken AS (DELETE FROM worldd_post WHERE recipient = $1 AND id IN ("
             " SELECT id FROM worldd_post WHERE recipient = $1 ORDER BY id LIMIT $2) RETURNING *)"
             "SELECT sender, body FROM taken ORDER BY id",
             wd_pg_number(node), wd_pg_number(PARCELS_AT_ONCE))) {
        return false;
    }
    roster->has_more_post = wd_pg_row_count(pg) == PARCELS_AT_ONCE;
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_parcel parcel = {.node = wd_pg_number_at(pg, i, 0)};
        wd_bytes body = wd_pg_bytes_at(pg, i, 1);
        wd_buffer_append(&parcel.body, body.data, body.size);
        wd_vector_push(parcels, parcel);
    }
    return true;
}

/* Says whether there was any. */
static bool take_news(wd_pg *pg, bool *has_changed) {
    const wd_libpq *pq = &pg->server->pq;
    bool has_news = false;
    for (PGnotify *news; pg->connection && (news = pq->notifies(pg->connection));) {
        has_news = true;
        *has_changed |= strcmp(news->relname, CHANGES) == 0;
        pq->freemem(news);
    }
    return has_news;
}

bool wd_roster_wait(wd_roster *roster, int descriptor, uint64_t most_ms) {
    wd_pg *pg = &roster->pg;
    const wd_libpq *pq = &pg->server->pq;
    bool has_changed = false;
    bool is_due = take_news(pg, &has_changed) || roster->has_more_post;
    roster->has_more_post = false;
    wd_pg_forget_result(pg);
    struct pollfd wanted[] = {{pq->socket(pg->connection), POLLIN, 0}, {descriptor, POLLIN, 0}};
    if (poll(wanted, WD_COUNT(wanted), is_due ? 0 : (int)most_ms) > 0 && wanted[0].revents &&
        !pq->consumeInput(pg->connection)) {
        wd_pg_disconnect(pg);
        return true;
    }
    take_news(pg, &has_changed);
    return has_changed;
}
