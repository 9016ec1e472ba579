/* Making a cluster's tables, and upgrading those of an older version. */
#include <inttypes.h>
#include <unistd.h>

#include "state.h"

enum { RETRY_US = 100000 };

/* It lets nodes start together. */
#define LOCK "SELECT pg_advisory_xact_lock(x'57524c44'::bigint);"

/* Version 1. A commit changes no indexed column of its world's row, which
 * with room on the page spares the indexes. The table of messages is unlogged, since a message may
 * be lost. */
static const char tables[] =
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

/* A node of version 1 reads the version only when it starts, so the check keeps one that wakes up
 * from enrolling again. That table's own sequence was unlogged, and PostgreSQL 17 can leave such a
 * one unreadable on a promoted standby. What default privileges granted is revoked. */
static const char to_version_2[] =
    "DELETE FROM worldd_nodes;"
    "ALTER TABLE worldd_nodes ADD format bigint NOT NULL DEFAULT 1"
    " CONSTRAINT format_version_2_needs_a_newer_worldd CHECK (format >= 2);"
    "ALTER TABLE worldd_worlds ADD timeline bigint NOT NULL DEFAULT 0;"
    "ALTER TABLE worldd_post ALTER id DROP IDENTITY;"
    "ALTER TABLE worldd_post ALTER id SET DEFAULT nextval('worldd_numbers');"
    "DO $$ DECLARE granted record; BEGIN FOR granted IN"
    " SELECT DISTINCT oid::regclass AS name, grantee FROM pg_class, aclexplode(relacl)"
    " WHERE relnamespace = quote_ident(current_schema())::regnamespace AND grantee <> relowner"
    " AND relname ~ "
    "'^worldd_(format|numbers|nodes|worlds|parts|snapshots|secrets|post)$'"
    " LOOP EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', granted.name,"
    " CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);"
    " END LOOP; END $$;"
    "UPDATE worldd_format SET version = 2";

/* PostgreSQL passes over a schema that is missing or closed, and the next may hold another cluster.
 * Only "$user", with which the default path begins, may be absent. */
static bool check_schema(wd_pg *pg, wd_error *error) {
    if (!wd_pg_run(
            pg,
            "SELECT first, current_schema() IS NOT NULL AND (btrim(first, '\"') = '$user'"
            " OR current_schema() IN (lower(first),"
            " replace(substring(first FROM '^\"(.*)\"$'), '\"\"', '\"')))"
            " FROM pg_settings, substring(reset_val FROM '(?:\"[^\"]*\")+|[^,[:space:]]+') AS first"
            " WHERE name = 'search_path'",
            NULL, 0, error)) {
        return false;
    }
    return wd_pg_number_at(pg, 0, 1) ||
           wd_fail(error, WD_STORAGE_ERROR,
                   "%s has no schema %.*s that this user may use, which is the first of its search "
                   "path",
                   pg->server->url.name, WD_SHOW(wd_pg_bytes_at(pg, 0, 0)));
}

/* Zero if there are no tables. */
static bool read_version(wd_pg *pg, uint32_t *version, wd_error *error) {
    *version = 0;
    if (!wd_pg_run(pg,
                   "SELECT FROM pg_tables"
                   " WHERE schemaname = current_schema() AND tablename = 'worldd_format'",
                   NULL, 0, error)) {
        return false;
    }
    if (wd_pg_row_count(pg) == 0) {
        return true;
    }
    if (!wd_pg_run(pg, "SELECT max(version) FROM worldd_format", NULL, 0, error)) {
        return false;
    }
    uint64_t stated = wd_pg_number_at(pg, 0, 0);
    if (stated > WD_FORMAT_VERSION) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "%s has format version %" PRIu64 ", which is newer than this worldd's "
                       "version %d: upgrade worldd",
                       pg->server->url.name, stated, WD_FORMAT_VERSION);
    }
    *version = (uint32_t)stated;
    return stated > 0 ||
           wd_fail(error, WD_STORAGE_ERROR, "%s is damaged: it states no format version",
                   pg->server->url.name);
}

/* An older node could be given a world that it cannot read. Only time tells one that runs from one
 * that has died. */
static bool wait_for_older_nodes(wd_pg *pg, wd_error *error) {
    for (uint64_t first_mark = 0;; usleep(RETRY_US)) {
        if (!wd_pg_run(
                pg,
                "SELECT (extract(epoch FROM renewed) * 1000)::bigint, address FROM worldd_nodes"
                " WHERE renewed + lease > clock_timestamp() ORDER BY renewed DESC",
                NULL, 0, error)) {
            return false;
        }
        if (wd_pg_row_count(pg) == 0) {
            return true;
        }
        uint64_t mark = wd_pg_number_at(pg, 0, 0);
        if (first_mark && mark > first_mark) {
            return wd_fail(error, WD_CONFLICT,
                           "%s has format version 1, and the node %.*s still runs an older worldd: "
                           "stop every older node, and then start this again",
                           pg->server->url.name, WD_SHOW(wd_pg_bytes_at(pg, 0, 1)));
        }
        first_mark = first_mark ? first_mark : mark;
    }
}

/* One transaction, which a failure leaves for the disconnection to undo. */
static bool upgrade(wd_pg *pg, uint32_t *version, wd_error *error) {
    if (!wd_pg_script(pg, "BEGIN;" LOCK, error) || !read_version(pg, version, error)) {
        return false;
    }
    bool is_upgraded =
        *version == WD_FORMAT_VERSION ||
        ((*version ? wait_for_older_nodes(pg, error) : wd_pg_script(pg, tables, error)) &&
         wd_pg_script(pg, to_version_2, error) &&
         WD_PG_RUN(pg, error, "UPDATE worldd_worlds SET timeline = $1",
                   wd_pg_number(pg->timeline)));
    *version = WD_FORMAT_VERSION;
    return is_upgraded && wd_pg_script(pg, "END", error);
}

bool wd_pg_provide_tables(wd_pg *pg, bool must_exist, uint32_t *version, wd_error *error) {
    if (!check_schema(pg, error) || !read_version(pg, version, error)) {
        return false;
    }
    if (must_exist) {
        return *version > 0 ||
               wd_fail(error, WD_NOT_FOUND,
                       "%s holds no cluster: the first schema of its search path has no table "
                       "worldd_format",
                       pg->server->url.name);
    }
    return *version == WD_FORMAT_VERSION || upgrade(pg, version, error);
}
