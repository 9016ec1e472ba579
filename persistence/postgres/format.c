#include <inttypes.h>

#include "state.h"

enum { FORMAT_VERSION = 1 };

/* The lock lets nodes start together. A commit changes no indexed column of its world's row, which
 * with room on the page spares the indexes. The post is unlogged, since a parcel may be lost. */
static const char tables[] =
    "SELECT pg_advisory_xact_lock(x'57524c44'::bigint);"
    "CREATE TABLE IF NOT EXISTS worldd_format (version bigint NOT NULL);"
    "INSERT INTO worldd_format SELECT 1 WHERE NOT EXISTS (SELECT FROM worldd_format);"
    "CREATE SEQUENCE IF NOT EXISTS worldd_numbers;"
    "CREATE TABLE IF NOT EXISTS worldd_nodes ("
    " id bigint PRIMARY KEY DEFAULT nextval('worldd_numbers'),"
    " address text COLLATE \"C\" NOT NULL UNIQUE, games text NOT NULL, capacity bigint NOT NULL,"
    " draining boolean NOT NULL DEFAULT false, lease interval NOT NULL,"
    " renewed timestamptz NOT NULL DEFAULT clock_timestamp()) WITH (fillfactor = 20);"
    "CREATE TABLE IF NOT EXISTS worldd_worlds ("
    " id bigint PRIMARY KEY DEFAULT nextval('worldd_numbers'),"
    " name text COLLATE \"C\" NOT NULL UNIQUE, game text, temporary boolean NOT NULL DEFAULT false,"
    " node bigint REFERENCES worldd_nodes ON DELETE SET NULL,"
    " lease bigint NOT NULL UNIQUE DEFAULT nextval('worldd_numbers'),"
    " fence bigint NOT NULL DEFAULT 0, sequence bigint NOT NULL DEFAULT 0,"
    " checksum bigint NOT NULL DEFAULT 0, UNIQUE (node, name)) WITH (fillfactor = 50);"
    "CREATE TABLE IF NOT EXISTS worldd_parts ("
    " world bigint REFERENCES worldd_worlds ON DELETE CASCADE, id bigint,"
    " part_count bigint NOT NULL, tick bigint NOT NULL, checksum bigint NOT NULL,"
    " data bytea NOT NULL, PRIMARY KEY (world, id));"
    "ALTER TABLE worldd_parts ALTER data SET STORAGE EXTERNAL;"
    "CREATE TABLE IF NOT EXISTS worldd_snapshots ("
    " world bigint REFERENCES worldd_worlds ON DELETE CASCADE, sequence bigint,"
    " tick bigint NOT NULL, unix_seconds bigint NOT NULL, bytes bigint NOT NULL, label bytea,"
    " PRIMARY KEY (world, sequence));"
    "CREATE TABLE IF NOT EXISTS worldd_secrets (name text PRIMARY KEY, secret bytea NOT NULL);"
    "CREATE UNLOGGED TABLE IF NOT EXISTS worldd_post ("
    " recipient bigint, id bigint GENERATED ALWAYS AS IDENTITY, sender bigint NOT NULL,"
    " body bytea NOT NULL, PRIMARY KEY (recipient, id))";

bool wd_pg_provide_tables(wd_pg *pg, bool must_exist, wd_error *error) {
    if (!wd_pg_run(pg, "SELECT to_regclass('worldd_format') IS NULL", NULL, 0, error)) {
        return false;
    }
    bool is_bare = wd_pg_number_at(pg, 0, 0);
    if (is_bare && must_exist) {
        return wd_fail(error, WD_NOT_FOUND,
                       "%s holds no cluster: its search path has no table worldd_format",
                       pg->server->url.name);
    }
    if ((is_bare && !wd_pg_script(pg, tables, error)) ||
        !wd_pg_run(pg, "SELECT max(version) FROM worldd_format", NULL, 0, error)) {
        return false;
    }
    uint64_t version = wd_pg_number_at(pg, 0, 0);
    if (version > FORMAT_VERSION) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "%s has format version %" PRIu64 ", which is newer than this worldd's "
                       "version %d: upgrade worldd",
                       pg->server->url.name, version, FORMAT_VERSION);
    }
    return version > 0 ||
           wd_fail(error, WD_STORAGE_ERROR, "%s is damaged: it states no format version",
                   pg->server->url.name);
}
