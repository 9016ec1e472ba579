#include "persistence/registry.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "state.h"

/* Every node hears of a change, and only its recipient of a message. */
#define CHANGES "worldd"
#define ANNOUNCE "pg_notify('" CHANGES "', '')"
#define EXPIRED "renewed + lease < clock_timestamp()"

enum { MESSAGES_AT_ONCE = 64 };

struct wd_registry {
    wd_pg pg;
    bool listens;
    uint64_t listening_node; /* whose messages this connection hears of */
    bool has_more_post;
};

wd_registry *wd_registry_open(wd_database *database, uint64_t silence_ms, bool listens) {
    wd_registry *registry = WD_NEW(wd_registry);
    registry->pg = (wd_pg){.server = &database->server, .silence_ms = silence_ms};
    if (listens) {
        registry->pg.may_wait = database->def.may_wait;
        registry->pg.context = database->def.context;
    }
    registry->listens = listens;
    return registry;
}

void wd_registry_close(wd_registry *registry) {
    wd_pg_disconnect(&registry->pg);
    free(registry);
}

uint64_t wd_registry_timeline(const wd_registry *registry) {
    return registry->pg.timeline;
}

static bool reach(wd_registry *registry, wd_error *error) {
    if (registry->pg.connection) {
        return true;
    }
    registry->listening_node = 0;
    return wd_pg_connect(&registry->pg, error) &&
           (!registry->listens || wd_pg_script(&registry->pg, "LISTEN " CHANGES, error));
}

#define RUN(registry, error, ...)                                                                  \
    (reach(registry, error) && WD_PG_RUN(&(registry)->pg, error, __VA_ARGS__))

void wd_nodes_free(wd_nodes *nodes) {
    for (size_t i = 0; i < nodes->count; i++) {
        free(nodes->items[i].address);
        free(nodes->items[i].games);
    }
    wd_vector_free(nodes);
}

/* A node that froze halfway through sending a statement leaves its rows locked. Ending its session
 * reports no success to anyone. A NULL `address` stands for every node. */
static bool evict(wd_registry *registry, const char *address, wd_error *error) {
    return RUN(registry, error,
               "SELECT pg_terminate_backend(pid) FROM worldd_nodes JOIN pg_stat_activity"
               " ON application_name = left('worldd ' || address, 63)"
               " WHERE " EXPIRED " AND address = coalesce($1, address)"
               " AND datname = current_database() AND usename = session_user"
               " AND backend_xid IS NOT NULL",
               wd_pg_text(address)) &&
           RUN(registry, error,
               "WITH strays AS (DELETE FROM worldd_post"
               " WHERE recipient NOT IN (SELECT id FROM worldd_nodes))"
               "DELETE FROM worldd_nodes WHERE " EXPIRED " AND address = coalesce($1, address)"
               " RETURNING " ANNOUNCE,
               wd_pg_text(address));
}

bool wd_registry_evict(wd_registry *registry, wd_error *error) {
    return evict(registry, NULL, error);
}

bool wd_registry_enrol(wd_registry *registry, wd_node *node, uint64_t lease_ms,
                       uint64_t *rival_mark, wd_error *error) {
    if (!evict(registry, node->address, error) ||
        !RUN(registry, error,
             "WITH added AS (INSERT INTO worldd_nodes (address, games, capacity, lease, format)"
             " VALUES ($1, $2, $3, $4 * interval '1 ms', $5) ON CONFLICT DO NOTHING"
             " RETURNING id, " ANNOUNCE ")"
             "SELECT (SELECT id FROM added), (SELECT (extract(epoch FROM renewed) * 1000)::bigint"
             " FROM worldd_nodes WHERE address = $1)",
             wd_pg_text(node->address), wd_pg_text(node->games), wd_pg_number(node->capacity),
             wd_pg_number(lease_ms), wd_pg_number(WD_FORMAT_VERSION))) {
        return false;
    }
    node->id = wd_pg_number_at(&registry->pg, 0, 0);
    *rival_mark = wd_pg_number_at(&registry->pg, 0, 1);
    return true;
}

bool wd_registry_renew(wd_registry *registry, uint64_t node, bool *was_evicted, wd_error *error) {
    bool asked = RUN(registry, error,
                     "UPDATE worldd_nodes SET renewed = greatest(renewed, clock_timestamp())"
                     " WHERE id = $1 RETURNING id",
                     wd_pg_number(node));
    *was_evicted = asked && wd_pg_row_count(&registry->pg) == 0;
    return asked;
}

bool wd_registry_set_draining(wd_registry *registry, uint64_t node, bool is_draining,
                              wd_error *error) {
    return RUN(registry, error,
               "UPDATE worldd_nodes SET draining = $2 <> 0 WHERE id = $1 AND draining <> ($2 <> 0)"
               " RETURNING " ANNOUNCE,
               wd_pg_number(node), wd_pg_number(is_draining));
}

bool wd_registry_resign(wd_registry *registry, uint64_t node, wd_error *error) {
    return RUN(registry, error,
               "WITH strays AS (DELETE FROM worldd_post WHERE recipient = $1)"
               "DELETE FROM worldd_nodes WHERE id = $1 RETURNING " ANNOUNCE,
               wd_pg_number(node));
}

bool wd_registry_nodes(wd_registry *registry, bool counts_worlds, wd_nodes *nodes,
                       wd_error *error) {
    const wd_pg *pg = &registry->pg;
    if (!RUN(registry, error,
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

void wd_world_records_free(wd_world_records *records) {
    for (size_t i = 0; i < records->count; i++) {
        free(records->items[i].name);
        free(records->items[i].game);
    }
    wd_vector_free(records);
}

#define WORLD_RECORDS(condition)                                                                   \
    "SELECT name, game, lease, node, temporary, sequence > 0 FROM worldd_worlds"                   \
    " WHERE " condition " ORDER BY name"

static bool read_records(wd_registry *registry, const char *sql, const wd_pg_value *value,
                         wd_world_records *records, wd_error *error) {
    wd_pg *pg = &registry->pg;
    if (!reach(registry, error) || !wd_pg_run(pg, sql, value, value != NULL, error)) {
        return false;
    }
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_world_record record = {wd_pg_text_at(pg, i, 0),   wd_pg_text_at(pg, i, 1),
                                  wd_pg_number_at(pg, i, 2), wd_pg_number_at(pg, i, 3),
                                  wd_pg_number_at(pg, i, 4), wd_pg_number_at(pg, i, 5)};
        wd_vector_push(records, record);
    }
    return true;
}

bool wd_registry_all_worlds(wd_registry *registry, wd_world_records *records, wd_error *error) {
    return read_records(registry, WORLD_RECORDS("true"), NULL, records, error);
}

bool wd_registry_worlds_of(wd_registry *registry, uint64_t node, wd_world_records *records,
                           wd_error *error) {
    wd_pg_value value = wd_pg_number(node);
    return node ? read_records(registry, WORLD_RECORDS("node = $1"), &value, records, error)
                : read_records(registry, WORLD_RECORDS("node IS NULL"), NULL, records, error);
}

bool wd_registry_world_named(wd_registry *registry, const char *name, wd_world_records *records,
                             wd_error *error) {
    wd_pg_value value = wd_pg_text(name);
    return read_records(registry, WORLD_RECORDS("name = $1"), &value, records, error);
}

bool wd_registry_claim(wd_registry *registry, wd_world_record *record, wd_error *error) {
    bool asked = RUN(registry, error,
                     "INSERT INTO worldd_worlds (name, game, temporary, node)"
                     " VALUES ($1, $2, $3 <> 0, nullif($4, 0)) ON CONFLICT DO NOTHING"
                     " RETURNING lease",
                     wd_pg_text(record->name), wd_pg_text(record->game),
                     wd_pg_number(record->is_temporary), wd_pg_number(record->node));
    record->lease =
        asked && wd_pg_row_count(&registry->pg) ? wd_pg_number_at(&registry->pg, 0, 0) : 0;
    return asked;
}

bool wd_registry_pass(wd_registry *registry, uint64_t lease, uint64_t node, bool *was_passed,
                      wd_error *error) {
    bool asked = RUN(registry, error,
                     "UPDATE worldd_worlds SET lease = nextval('worldd_numbers'), fence = 0,"
                     " node = (SELECT id FROM worldd_nodes WHERE id = $2 FOR KEY SHARE)"
                     " WHERE lease = $1 RETURNING " ANNOUNCE,
                     wd_pg_number(lease), wd_pg_number(node));
    *was_passed = asked && wd_pg_row_count(&registry->pg) > 0;
    return asked;
}

bool wd_registry_forget(wd_registry *registry, uint64_t lease, wd_error *error) {
    return RUN(registry, error, "DELETE FROM worldd_worlds WHERE lease = $1 AND sequence = 0",
               wd_pg_number(lease));
}

void wd_node_messages_free(wd_node_messages *messages) {
    for (size_t i = 0; i < messages->count; i++) {
        wd_buffer_free(&messages->items[i].body);
    }
    wd_vector_free(messages);
}

bool wd_registry_send(wd_registry *registry, uint64_t from_node, uint64_t lease,
                      const wd_node_message *message, bool *was_sent, wd_error *error) {
    bool asked = RUN(registry, error,
                     "INSERT INTO worldd_post (recipient, sender, body)"
                     " SELECT $1, id, $3 FROM worldd_nodes WHERE id = $2"
                     " AND ($4 = 0 OR EXISTS (SELECT FROM worldd_worlds WHERE lease = $4))"
                     " RETURNING pg_notify('" CHANGES "_' || $1, '')",
                     wd_pg_number(message->node), wd_pg_number(from_node),
                     wd_pg_bytes(wd_buffer_bytes(&message->body)), wd_pg_number(lease));
    *was_sent = asked && wd_pg_row_count(&registry->pg) > 0;
    return asked;
}

static bool listen_for_post(wd_registry *registry, uint64_t node, wd_error *error) {
    char sql[64];
    (void)snprintf(sql, sizeof sql, "LISTEN " CHANGES "_%" PRIu64, node);
    bool listens =
        reach(registry, error) && (!registry->listens || registry->listening_node == node ||
                                   wd_pg_script(&registry->pg, sql, error));
    registry->listening_node = listens ? node : 0;
    return listens;
}

bool wd_registry_receive(wd_registry *registry, uint64_t node, wd_node_messages *messages,
                         wd_error *error) {
    const wd_pg *pg = &registry->pg;
    if (!listen_for_post(registry, node, error) ||
        !RUN(registry, error,
             "WITH taken AS (DELETE FROM worldd_post WHERE recipient = $1 AND id IN ("
             " SELECT id FROM worldd_post WHERE recipient = $1 ORDER BY id LIMIT $2) RETURNING *)"
             "SELECT sender, body FROM taken ORDER BY id",
             wd_pg_number(node), wd_pg_number(MESSAGES_AT_ONCE))) {
        return false;
    }
    registry->has_more_post = wd_pg_row_count(pg) == MESSAGES_AT_ONCE;
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_node_message message = {.node = wd_pg_number_at(pg, i, 0)};
        wd_bytes body = wd_pg_bytes_at(pg, i, 1);
        wd_buffer_append(&message.body, body.data, body.size);
        wd_vector_push(messages, message);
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

bool wd_registry_wait(wd_registry *registry, int descriptor, uint64_t most_ms) {
    wd_pg *pg = &registry->pg;
    const wd_libpq *pq = &pg->server->pq;
    bool has_changed = false;
    bool is_due = take_news(pg, &has_changed) || registry->has_more_post;
    registry->has_more_post = false;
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
