#include <math.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#include "base/error_fields.h"
#include "connection.h"
#include "requests.h"
#include "subscriptions.h"

enum { ZONE_CHUNK_BYTES = 16 * 1024, LONGEST_WAIT_MS = 60 * 1000 };

double wd_client_now(void) {
    struct timespec now;
    /* This clock goes on while a laptop sleeps, as the daemon's retry keys do. */
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void wd_client_random(void *bytes, size_t size_bytes) {
    WD_CHECK(getentropy(bytes, size_bytes) == 0);
}

static const char *keep(wd_client *client, const char *text) {
    return text ? wd_arena_strdup(&client->strings, text) : NULL;
}

static void adopt(wd_client *client, const wd_client_def *def) {
    client->def = *def;
    client->def.world = keep(client, def->world ? def->world : "main");
    client->def.identity = keep(client, def->identity);
    client->def.role = keep(client, def->role);
    client->def.timeout_seconds = def->timeout_seconds > 0 ? def->timeout_seconds : 30;
    client->def.longest_backoff_seconds =
        def->longest_backoff_seconds > 0 ? def->longest_backoff_seconds : 5;
    client->def.poll_budget_seconds =
        def->poll_budget_seconds > 0 ? def->poll_budget_seconds : 0.004;
    client->join_args = def->join_args ? wd_data_copy(def->join_args) : NULL;
    wd_client_set_token(client, def->token);
}

wd_client *wd_client_open(const wd_client_def *def, wd_error *error) {
    static const wd_client_def defaults = {0};
    def = def ? def : &defaults;
    wd_homes homes = {0};
    SSL_CTX *tls = NULL;
    if (!wd_homes_parse(&homes, def->server ? def->server : "127.0.0.1", error) ||
        ((def->tls || def->ca_file) && !(tls = wd_secure_context(def->ca_file, error)))) {
        wd_homes_free(&homes);
        return NULL;
    }
    wd_client *client = WD_NEW(wd_client);
    WD_CHECK(msgpack_zone_init(&client->zone, ZONE_CHUNK_BYTES));
    client->homes = homes;
    client->address = homes.all.items[0];
    client->tls = tls;
    adopt(client, def);
    return client;
}

static void destroy(wd_client *client) {
    wd_error why;
    wd_fail(&why, WD_UNREACHABLE, "the client was closed");
    client->in_callbacks = true;
    wd_connection_give_up(client, &why);
    wd_copies_free(client);
    msgpack_zone_destroy(&client->zone);
    wd_buffer_free(&client->input);
    wd_data_free(client->refusal);
    wd_data_free(client->joined);
    wd_data_free(client->join_args);
    SSL_CTX_free(client->tls);
    wd_homes_free(&client->homes);
    wd_arena_free(&client->strings);
    free(client->token);
    free(client);
}

void wd_client_close(wd_client *client) {
    if (client) {
        client->close_wanted = true;
        wd_subscriptions_silence(client);
        if (!client->in_callbacks) {
            destroy(client);
        }
    }
}

struct pollfd wd_client_interest(const wd_client *client, double *wait_seconds) {
    double until = client->state == WD_CLIENT_CLOSED ? INFINITY : wd_connection_deadline(client);
    struct pollfd interest = {.fd = -1};
    if (client->link) {
        interest = wd_link_interest(client->link, &until);
    }
    *wait_seconds = fmax(until - wd_client_now(), 0);
    return interest;
}

static void wait_for_work(const wd_client *client, int wait_ms) {
    double wait_seconds;
    struct pollfd interest = wd_client_interest(client, &wait_seconds);
    double due_ms = ceil(wait_seconds * 1000);
    (void)poll(&interest, 1, (int)fmin(due_ms, wait_ms < 0 ? LONGEST_WAIT_MS : wait_ms));
}

static void advance(wd_client *client, int wait_ms) {
    if (wait_ms) {
        wait_for_work(client, wait_ms);
    }
    client->in_callbacks = true;
    wd_connection_advance(client);
    client->in_callbacks = false;
}

wd_client_state wd_client_poll(wd_client *client, int wait_ms) {
    if (client->in_callbacks || client->state == WD_CLIENT_CLOSED) {
        return client->state;
    }
    advance(client, wait_ms);
    if (client->close_wanted) {
        destroy(client);
        return WD_CLIENT_CLOSED;
    }
    wd_subscriptions_sweep(client);
    return client->state;
}

wd_client *wd_client_connect(const wd_client_def *def, wd_error *error) {
    wd_client *client = wd_client_open(def, error);
    if (!client) {
        return NULL;
    }
    while (!client->joined && client->failure.code == WD_OK) {
        advance(client, -1);
    }
    if (client->joined && !client->close_wanted) {
        return client;
    }
    if (client->joined) {
        wd_fail(error, WD_UNREACHABLE, "a callback closed the client");
    } else {
        wd_fail_from(error, client->failure.code, &client->failure, "%s", client->failure.message);
    }
    client->close_wanted = true;
    destroy(client);
    return NULL;
}

typedef struct outcome {
    bool known;
    wd_data *result;
    wd_error *error;
} outcome;

static void note_outcome(void *user, const wd_data *result, const wd_error *error) {
    outcome *awaited = user;
    awaited->known = true;
    if (error) {
        wd_fail_from(awaited->error, error->code, error, "%s", error->message);
    } else {
        awaited->result = wd_data_copy(result);
    }
}

wd_data *wd_client_call(wd_client *client, wd_error *error, const char *format, ...) {
    if (client->in_callbacks) {
        wd_fail(error, WD_CONFLICT, "a callback cannot wait for a reply: use wd_client_send");
        return NULL;
    }
    outcome awaited = {.error = error};
    va_list arguments;
    va_start(arguments, format);
    bool sent = wd_requests_send(client, note_outcome, &awaited, format, &arguments, error);
    va_end(arguments);
    /* A client that closes has ended every request, and may be gone. */
    while (sent && !awaited.known && wd_client_poll(client, -1) != WD_CLIENT_CLOSED) {
    }
    return awaited.result;
}

const wd_data *wd_client_joined(const wd_client *client) {
    return client->joined;
}

void wd_client_set_token(wd_client *client, const char *token) {
    char *old = client->token;
    client->token = token ? wd_strdup(token) : NULL;
    free(old);
}

const char *wd_client_key(wd_client *client) {
    uint64_t halves[2];
    wd_client_random(halves, sizeof halves);
    (void)snprintf(client->key, sizeof client->key, "%016" PRIx64 "%016" PRIx64, halves[0],
                   halves[1]);
    return client->key;
}
