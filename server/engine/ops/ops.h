/* The operations on a world, as typed C functions. RPC, Lua and native modules each decode their
 * arguments and call these, so each method has one implementation.
 *
 * Every operation is all or nothing. One that takes a viewer acts for that player, and for anyone
 * else if it is NULL. */
#ifndef ENGINE_OPS_H
#define ENGINE_OPS_H

#include "query/visibility.h"

/* A migration that the game declares. */
typedef struct wd_migration_name {
    wd_bytes name;
    bool rewrites_mail;
} wd_migration_name;

/* What the operations must know of the game that is running. */
typedef struct wd_catalog {
    wd_string_map prefabs;  /* to a wd_prefab */
    wd_string_map machines; /* to a wd_machine_states */
    wd_string_map handled_messages;
    WD_VECTOR(wd_migration_name) migrations;
} wd_catalog;

/* Who is to get an event or a kick. Each part that is set narrows it. */
typedef struct wd_audience {
    wd_bytes identity, group;
    wd_entity entity;
} wd_audience;

typedef struct wd_values wd_values;

/* Lent by the layers above. */
typedef struct wd_ops_links {
    /* Reads a prefab's packed components. */
    bool (*read_values)(wd_state *state, wd_bytes packed, wd_values *values, wd_error *error);

    /* Returns how many connections are in an audience and, unless `found` is NULL, appends a
     * pointer to each. */
    size_t (*gather)(void *context, const wd_audience *audience, wd_buffer *found);
    void *context;
} wd_ops_links;

/* The events and kicks of this tick, which are sent at its end. */
typedef struct wd_notices {
    wd_buffer buffer;
    struct {
        size_t size_bytes, event_count;
    } kept; /* what has not been undone */
    wd_map events_by_payer;
    uint64_t event_bytes; /* ever, times the connections that they went to */
} wd_notices;

typedef struct wd_ops {
    wd_state *state;
    const wd_catalog *catalog;
    wd_ops_links links;
    wd_notices notices;
    bool asks_to_close;
} wd_ops;

void wd_ops_init(wd_ops *ops, wd_state *state, const wd_ops_links *links);
void wd_ops_free(wd_ops *ops);
void wd_catalog_free(wd_catalog *catalog);

#endif
