/* A client of the worldd daemon, for game loops and for tools.
 *
 * A client and its copies belong to one thread. Only wd_client_connect, wd_client_call and a
 * wd_client_poll that is told to wait ever wait for the network. Callbacks run inside those and
 * inside wd_client_close, and may use anything here but wd_client_call and wd_client_poll. Any
 * callback, and any `error`, may be NULL. */
#ifndef WORLDD_CLIENT_H
#define WORLDD_CLIENT_H

#include <inttypes.h>
#include <stddef.h>

#include "worldd/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A format is JSON in which keys need no quotes, strings may have single ones, and a key or value
 * may be one of printf's conversions:
 *
 *     %d %u %ld %lu %lld %llu %zu    an integer         bool(%d)       true or false
 *     %f %g                          a double           bytes(%.*s)    that many bytes
 *     %s %.*s                        a string           %p             a wd_data
 *
 * A NULL for %s or %p is nil. In a list, ...%p stands for each item of another list. */
#ifdef __GNUC__
#define WD_FORMAT(position) __attribute__((format(printf, position, position + 1)))
#else
#define WD_FORMAT(position)
#endif

/* ---- Data: an immutable MessagePack value. NULL reads as nil. ---- */

typedef struct wd_data wd_data;

typedef enum wd_data_kind {
    WD_DATA_NIL,
    WD_DATA_BOOL,
    WD_DATA_INTEGER,
    WD_DATA_FLOAT,
    WD_DATA_STRING,
    WD_DATA_BYTES,
    WD_DATA_LIST,
    WD_DATA_MAP,
    WD_DATA_EXTENSION,
} wd_data_kind;

/* Every wd_data that is returned without const is the caller's, for wd_data_free. */
wd_data *wd_data_make(wd_error *error, const char *format, ...) WD_FORMAT(2);
wd_data *wd_data_parse(const char *json, size_t size_bytes, wd_error *error);
wd_data *wd_data_list(wd_data *const *items, size_t count);
wd_data *wd_data_map(const char *const *keys, wd_data *const *values, size_t count);
wd_data *wd_data_copy(const wd_data *data);
void wd_data_free(wd_data *data);

/* A part lasts as long as the whole, and is NULL if it is not there. A path is keys and list
 * positions with dots between them, such as "rows.0.1.Position.x". */
const wd_data *wd_data_get(const wd_data *data, const char *path);
size_t wd_data_count(const wd_data *list_or_map);
const wd_data *wd_data_at(const wd_data *list_or_map, size_t position);
const wd_data *wd_data_key(const wd_data *map, size_t position);

/* Each gives zero for any other kind. Numbers convert: a fraction is cut off, and one that is out
 * of range gives the nearest in range. */
wd_data_kind wd_data_kind_of(const wd_data *data);
bool wd_data_bool(const wd_data *data);
int64_t wd_data_int(const wd_data *data);
uint64_t wd_data_uint(const wd_data *data);
double wd_data_float(const wd_data *data);

/* A string or bytes, with a zero byte after the end; "" for any other kind. */
const char *wd_data_text(const wd_data *data);
size_t wd_data_size_bytes(const wd_data *data);

/* Numbers compare by value, NaN equals NaN, and the order of a map's keys does not matter. */
bool wd_data_equal(const wd_data *a, const wd_data *b);

/* One line with no control characters, which wd_data_parse reads back. Release it with free(). */
char *wd_data_json(const wd_data *data);

/* ---- The connection ---- */

typedef struct wd_client wd_client;

typedef enum wd_client_state {
    WD_CLIENT_CONNECTING, /* for the first time, or again */
    WD_CLIENT_READY,
    WD_CLIENT_CLOSED, /* for good */
} wd_client_state;

/* Zero is every field's default. All that it points to is copied. */
typedef struct wd_client_def {
    const char *server; /* "HOST:PORT", or several with commas between; 127.0.0.1:7460 */
    const char *world;  /* main */
    const char *token;
    const char *identity, *role; /* whom to act as, on a daemon without auth */
    const wd_data *join_args;    /* for the game's on_connect */
    bool ack_applied;            /* replies do not wait for the disk */

    bool tls;            /* checks the certificate against the system's authorities */
    const char *ca_file; /* TLS, checked against this PEM file instead */

    bool no_reconnect;
    double longest_backoff_seconds; /* between attempts to connect; 5 */

    /* How long the daemon may stay silent, and a request may wait for a connection; 30. */
    double timeout_seconds;

    /* A poll starts on no further message after this long, callbacks included; 0.004. */
    double poll_budget_seconds;

    /* What a callback is given lasts until it returns. */
    void *user;
    void (*on_state)(void *user, wd_client *client, wd_client_state state,
                     const wd_error *why /* NULL if it is ready */);
    void (*on_event)(void *user, const char *name, const wd_data *payload, uint64_t tick);
    void (*on_notify_failed)(void *user, const char *method, const wd_error *error);
} wd_client_def;

/* Returns at once, and connects as it is polled. Fails only on a bad definition. */
wd_client *wd_client_open(const wd_client_def *def, wd_error *error);

/* Waits until it has joined, or until the first attempt fails. */
wd_client *wd_client_connect(const wd_client_def *def, wd_error *error);

/* Fails the requests that are unanswered, and frees the client and its copies. */
void wd_client_close(wd_client *client);

/* Does a bounded amount of I/O and runs the callbacks. Call it each frame with zero. */
wd_client_state wd_client_poll(wd_client *client, int wait_ms);

/* The result of the latest `join`, or NULL before the first. It lasts until the next. */
const wd_data *wd_client_joined(const wd_client *client);

/* For later joins. A guest's renewed token is taken up without this. */
void wd_client_set_token(wd_client *client, const char *token);

/* ---- Requests, written as in the manual: "set(%" PRIu64 ", {Health: {value: %d}})" ---- */

/* Waits for the reply. NULL is failure: a nil result is a wd_data too. */
wd_data *wd_client_call(wd_client *client, wd_error *error, const char *format, ...) WD_FORMAT(3);

/* `error` is NULL on success. */
typedef void wd_reply_fn(void *user, const wd_data *result, const wd_error *error);

/* Returns at once. If it returns true, `on_reply` runs exactly once. */
bool wd_client_send(wd_client *client, wd_reply_fn *on_reply, void *user, wd_error *error,
                    const char *format, ...) WD_FORMAT(5);

/* A write with no reply, such as a player's input. It is never kept for a later connection. */
bool wd_client_notify(wd_client *client, wd_error *error, const char *format, ...) WD_FORMAT(3);

/* The daemon's whole error map for the request that ended last, with keys such as `data` and
 * `index`; NULL if the daemon did not refuse that one. It lasts until the next ends. */
const wd_data *wd_client_refusal(const wd_client *client);

/* A new unique string, which lasts until the next. A `call` or `batch` that has one as its option
 * `key` is sent again after a lost connection, and acts once. */
const char *wd_client_key(wd_client *client);

/* ---- A live copy of the entities that match a query ---- */

typedef struct wd_copy wd_copy;

/* `values` maps component names to values. Callbacks run once a whole delta is in the copy. */
typedef struct wd_copy_def {
    bool plain; /* asks for plain deltas rather than packed ones */
    void *user;
    void (*on_enter)(void *user, uint64_t entity, const wd_data *values);
    void (*on_change)(void *user, uint64_t entity, const char *component,
                      const wd_data *value /* NULL if it was lost */);
    void (*on_leave)(void *user, uint64_t entity, const wd_data *values, bool destroyed);
    void (*on_delta)(void *user, const wd_copy *copy); /* after the three above */
    void (*on_refused)(void *user, const wd_error *error);
} wd_copy_def;

typedef struct wd_copy_status {
    bool complete; /* it equals the query at `tick`; false while filling or cut off */
    uint64_t epoch, tick;
    uint64_t seq; /* the last that the daemon handled */
    double time_seconds;
} wd_copy_status;

/* The format gives the query, and after a comma any options. Returns at once; `def` may be NULL. */
wd_copy *wd_client_subscribe(wd_client *client, const wd_copy_def *def, wd_error *error,
                             const char *format, ...) WD_FORMAT(4);

/* Unsubscribes and frees it. No more of its callbacks run. */
void wd_copy_close(wd_copy *copy);

wd_copy_status wd_copy_status_of(const wd_copy *copy);

/* In no particular order. Positions and values last until the client is next polled or called. */
size_t wd_copy_count(const wd_copy *copy);
uint64_t wd_copy_entity(const wd_copy *copy, size_t position);
const wd_data *wd_copy_get(const wd_copy *copy, uint64_t entity);

#ifdef __cplusplus
}
#endif
#endif
