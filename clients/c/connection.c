#include "connection.h"

#include <math.h>

#include "base/error_fields.h"
#include "inbox.h"
#include "requests.h"
#include "subscriptions.h"

enum { MOST_REDIRECTS = 8 };

static const double FIRST_BACKOFF_SECONDS = 0.1;

/* The others go on pointing at a node that has died for half of its lease, by default 3 s. */
static const double MISDIRECTION_SECONDS = 5, MISDIRECTION_PAUSE_SECONDS = 0.25;

static void announce(wd_client *client, const wd_error *why) {
    if (client->def.on_state && !client->close_wanted) {
        client->def.on_state(client->def.user, client, client->state, why);
    }
}

static void drop_link(wd_client *client) {
    wd_link_close(client->link);
    client->link = NULL;
    client->farewell.code = client->breakage.code = WD_OK;
    client->has_backlog = false;
}

/* The wait doubles, and is spread out so that a daemon's clients do not all come back at once. A
 * connection that fails as soon as it is made does not count as a success. */
static void back_off(wd_client *client, bool was_ready) {
    double now = wd_client_now(), longest = client->def.longest_backoff_seconds;
    if (was_ready && now - client->ready_since >= longest) {
        client->backoff_seconds = 0;
    }
    client->backoff_seconds =
        fmin(fmax(2 * client->backoff_seconds, FIRST_BACKOFF_SECONDS), longest);
    uint8_t jitter;
    wd_client_random(&jitter, sizeof jitter);
    client->next_attempt = now + client->backoff_seconds * (0.5 + 0.5 * jitter / UINT8_MAX);
}

/* A client that has joined before tries again in any case. */
static bool may_have_been_misdirected(const wd_client *client, const wd_error *why) {
    double patience_seconds = fmin(MISDIRECTION_SECONDS, client->def.timeout_seconds);
    return !client->joined && why->code == WD_UNREACHABLE && client->first_redirected > 0 &&
           wd_client_now() < client->first_redirected + patience_seconds;
}

static void end_connection(wd_client *client, const wd_error *why, bool for_good) {
    bool was_ready = client->state == WD_CLIENT_READY;
    bool has_other_home = wd_homes_turn(&client->homes, &client->address);
    client->address = client->homes.all.items[client->homes.at];
    client->redirects = 0;
    drop_link(client);
    if (has_other_home && !was_ready && !for_good) {
        client->next_attempt = 0; /* an attempt has not failed until it has tried them all */
        return;
    }
    client->homes.tried_count = 0;
    if (!for_good && may_have_been_misdirected(client, why)) {
        client->next_attempt = wd_client_now() + MISDIRECTION_PAUSE_SECONDS;
        return;
    }
    client->failure = *why;
    client->state = for_good || client->def.no_reconnect ? WD_CLIENT_CLOSED : WD_CLIENT_CONNECTING;
    back_off(client, was_ready);
    wd_subscriptions_cut_off(client);
    wd_requests_cut_off(client, was_ready);
    announce(client, &client->failure);
}

void wd_connection_give_up(wd_client *client, const wd_error *why) {
    end_connection(client, why, true);
}

static void lose_link(wd_client *client, const wd_error *cause) {
    wd_error why;
    bool untrusted = cause->code == WD_UNAUTHENTICATED;
    if (client->farewell.code != WD_OK) {
        wd_fail_from(&why, client->farewell.code, &client->farewell, "%s closed the connection: %s",
                     client->address.text, client->farewell.message);
    } else if (client->state == WD_CLIENT_READY) {
        wd_fail_from(&why, WD_CONNECTION_LOST, cause, "lost the connection to %s: %s",
                     client->address.text, cause->message);
    } else {
        wd_fail_from(&why, WD_UNREACHABLE, cause, "cannot reach %s%s: %s", client->address.text,
                     client->redirects ? ", to which a node redirected" : "", cause->message);
    }
    if (why.code == WD_UNREACHABLE) {
        const char *kind =
            client->breakage.code == WD_CONNECTION_LOST || client->farewell.code != WD_OK
                ? "protocol"
            : client->redirects ? "redirect"
                                : "address";
        wd_error_add_text(&why, WD_ERROR_KIND, wd_bytes_of(kind));
    }
    end_connection(client, &why, untrusted || why.code == WD_KICKED);
}

static void pack_option(wd_buffer *out, size_t *count, const char *key, const char *text) {
    if (text) {
        wd_pack_text(out, key);
        wd_pack_text(out, text);
        ++*count;
    }
}

/* Nothing follows it until it is answered: after a refusal, that would reach the wrong world. */
static void send_join(wd_client *client) {
    wd_buffer out = {0};
    wd_pack_request_head(&out, WD_JOIN_ID, "join");
    wd_pack_array(&out, 2);
    wd_pack_text(&out, client->def.world);
    size_t head = wd_pack_open(&out), count = 0;
    pack_option(&out, &count, "token", client->token);
    pack_option(&out, &count, "identity", client->def.identity);
    pack_option(&out, &count, "role", client->def.role);
    pack_option(&out, &count, "ack", client->def.ack_applied ? "applied" : NULL);
    if (client->join_args) {
        wd_pack_text(&out, "args");
        wd_pack_object(&out, wd_data_object(client->join_args));
        count++;
    }
    wd_pack_close_map(&out, head, count);
    wd_link_write(client->link, wd_buffer_bytes(&out));
    wd_buffer_free(&out);
}

static void begin_attempt(wd_client *client) {
    wd_error cause;
    wd_inbox_clear(client);
    client->silent_since = wd_client_now();
    client->link = wd_link_open(&client->address, client->tls, &cause);
    if (client->link) {
        send_join(client);
    } else {
        lose_link(client, &cause);
    }
}

static bool follow_redirect(wd_client *client, const msgpack_object *refusal) {
    wd_data *address = wd_data_from_object(wd_object_get(refusal, "address"));
    bool followed = client->redirects++ < MOST_REDIRECTS &&
                    wd_address_parse(wd_data_text(address), &client->address, NULL);
    wd_data_free(address);
    if (followed) {
        drop_link(client);
        client->next_attempt = 0;
        client->first_redirected =
            client->first_redirected > 0 ? client->first_redirected : wd_client_now();
    }
    return followed;
}

static void on_join_refused(wd_client *client, const msgpack_object *refusal) {
    wd_error why = wd_error_from_object(refusal, WD_UNREACHABLE);
    if (why.code == WD_REDIRECT && follow_redirect(client, refusal)) {
        return;
    }
    bool may_pass = why.code == WD_OVERLOADED || why.code == WD_STORAGE_ERROR ||
                    why.code == WD_REDIRECT || why.code == WD_UNREACHABLE;
    end_connection(client, &why, !may_pass);
}

static bool same_in_both(const wd_data *a, const wd_data *b, const char *key) {
    return wd_data_equal(wd_data_get(a, key), wd_data_get(b, key));
}

void wd_connection_on_join(wd_client *client, const wd_message *reply) {
    if (!wd_object_is_nil(reply->error)) {
        on_join_refused(client, reply->error);
        return;
    }
    wd_data *joined = wd_data_from_object(reply->result);
    if (wd_data_uint(wd_data_get(joined, "protocol")) != WD_PROTOCOL_VERSION) {
        wd_error why;
        wd_fail(&why, WD_UNREACHABLE, "%s does not speak version %d of worldd's protocol",
                client->address.text, WD_PROTOCOL_VERSION);
        wd_data_free(joined);
        wd_connection_give_up(client, &why);
        return;
    }
    bool same_identity = same_in_both(joined, client->joined, "identity");
    bool same_epoch = same_in_both(joined, client->joined, "epoch");
    wd_data_free(client->joined);
    client->joined = joined;
    wd_homes_learn(&client->homes, wd_data_get(joined, "nodes"));
    if (wd_data_size_bytes(wd_data_get(joined, "token"))) {
        wd_client_set_token(client, wd_data_text(wd_data_get(joined, "token")));
    }

    /* These run callbacks, whose requests must queue behind the older ones. */
    wd_requests_expire(client, !same_identity);
    if (!same_epoch) {
        wd_subscriptions_drop_copies(client);
    }
    client->state = WD_CLIENT_READY;
    client->ready_since = wd_client_now();
    wd_requests_resume(client);
    wd_subscriptions_resume(client);
    announce(client, NULL);
}

static bool is_idle(const wd_client *client) {
    return client->state == WD_CLIENT_READY && !client->first;
}

static double silence_deadline(const wd_client *client) {
    if (client->state == WD_CLIENT_READY && wd_requests_may_take_long(client)) {
        return INFINITY;
    }
    return client->silent_since + client->def.timeout_seconds * (is_idle(client) ? 0.5 : 1);
}

double wd_connection_deadline(const wd_client *client) {
    if (client->has_backlog) {
        return 0;
    }
    double own = client->link ? silence_deadline(client) : client->next_attempt;
    return fmin(own, wd_requests_deadline(client));
}

static void check_silence(wd_client *client) {
    if (wd_client_now() < silence_deadline(client)) {
        return;
    }
    if (is_idle(client)) {
        wd_requests_send_own(client, NULL, NULL, "ping()");
        return;
    }
    wd_error cause;
    wd_fail(&cause, WD_CONNECTION_LOST, "no answer in %g s", client->def.timeout_seconds);
    lose_link(client, &cause);
}

/* Returns whether there was any sign of life. */
static bool move_bytes(wd_client *client) {
    size_t had_bytes = client->input.size, unsent_bytes = wd_link_unsent_bytes(client->link);
    if (client->breakage.code == WD_OK) {
        wd_link_advance(client->link, wd_client_now(), client->has_backlog ? NULL : &client->input,
                        &client->breakage);
    }
    return client->has_backlog || client->input.size > had_bytes ||
           wd_link_unsent_bytes(client->link) < unsent_bytes;
}

static void exchange(wd_client *client) {
    bool lively = move_bytes(client);
    if (lively) {
        client->silent_since = wd_client_now();
    }
    wd_inbox_deliver(client);
    if (!client->link || client->has_backlog) {
        return;
    }
    if (client->breakage.code != WD_OK || client->farewell.code != WD_OK) {
        lose_link(client, &client->breakage);
    } else if (!lively) {
        check_silence(client);
    }
}

void wd_connection_advance(wd_client *client) {
    if (!client->link && wd_client_now() >= client->next_attempt) {
        begin_attempt(client);
    }
    if (client->link) {
        exchange(client);
    }
    if (wd_client_now() >= wd_requests_deadline(client)) {
        wd_requests_expire(client, false);
    }
}
