#include <stdio.h>
#include <time.h>

#include "peer.h"

static peer server;

static void stop(void) {
    peer_stop(&server);
}

TestSuite(connection, .fini = stop, .timeout = 60);

#define SEND(...)                                                                                  \
    cr_assert(wd_client_send(server.client, peer_log_reply, &server, NULL, __VA_ARGS__))

static void log_state(void *user, wd_client *client, wd_client_state state, const wd_error *why) {
    cr_expect_eq(client, server.client);
    static const char *const names[] = {"connecting", "ready", "closed"};
    wd_buffer_printf(&((peer *)user)->log, "%s%s%s;", names[state], why ? " " : "",
                     why ? wd_code_name(why->code) : "");
}

static void start_ready(wd_client_def def) {
    peer_start(&server, def);
    peer_admit(&server, 1, "ann");
}

Test(connection, nothing_follows_a_join_that_is_refused) {
    peer_start(&server, (wd_client_def){.world = "lost", .token = "t", .on_state = log_state});
    SEND("destroy({})");
    peer_accept(&server);
    peer_log(&server, "join", wd_data_at(server.message, 3));
    peer_refuse(&server, "{code: 'not_found', message: 'no such world'}");
    peer_expect_log(&server, "join ['lost',{'token':'t'}];not_found;closed not_found;");
    cr_expect_eq(server.input.size, 0);
    wd_error error;
    cr_expect_null(wd_client_call(server.client, &error, "ping()"));
    cr_expect_eq(error.code, WD_UNREACHABLE);
    cr_expect(strstr(error.message, "no such world"));
}

Test(connection, a_refusal_keeps_its_code_and_its_other_keys) {
    start_ready((wd_client_def){0});
    SEND("batch([])");
    peer_hear(&server, "batch", "[[]]");
    peer_refuse(&server, "{code: 'conflict', message: 'no', index: 3}");
    peer_expect_log(&server, "conflict;");
    cr_expect_eq(wd_data_int(wd_data_get(wd_client_refusal(server.client), "index")), 3);
    SEND("pause()");
    peer_hear(&server, "pause", "[]");
    peer_reply(&server, "null");
    peer_expect_log(&server, "ok null;");
    cr_expect_null(wd_client_refusal(server.client));
}

Test(connection, a_reply_may_come_a_byte_at_a_time) {
    start_ready((wd_client_def){0});
    SEND("hash()");
    peer_hear(&server, "hash", "[]");
    const char reply[] = "\x94\x01\x01\xc0\xa2hi";
    for (size_t i = 0; i < sizeof reply - 1; i++) {
        cr_expect_eq(server.log.size, 0);
        peer_write(&server, (wd_bytes){&reply[i], 1});
        wd_client_poll(server.client, 0);
    }
    peer_expect_log(&server, "ok 'hi';");
}

Test(connection, a_poll_keeps_to_its_budget_and_loses_nothing_to_a_close) {
    start_ready((wd_client_def){.poll_budget_seconds = 1e-300, .on_state = log_state});
    peer_expect_log(&server, "ready;");
    for (int i = 0; i < 3; i++) {
        peer_say(&server, "[2, 'event', [{name: 'gong'}]]");
    }
    peer_hang_up(&server);
    while (server.log.size == 0) {
        wd_client_poll(server.client, 0);
    }
    peer_expect_log(&server, "gong;");
    peer_expect_log(&server, "gong;");
    peer_expect_log(&server, "gong;connecting connection_lost;");
}

Test(connection, only_reads_and_keyed_writes_are_sent_again) {
    start_ready((wd_client_def){0});
    SEND("count({})");
    SEND("call('buy', null, {key: 'k'})");
    SEND("call('buy', {key: 'only an argument'})");
    SEND("create({})");
    peer_hang_up(&server);
    peer_expect_log(&server, "connection_lost;connection_lost;");
    SEND("pause()");
    peer_admit(&server, 2, "ann");
    peer_hear(&server, "count", "[{}]");
    peer_reply(&server, "1");
    peer_hear(&server, "call", "['buy', null, {key: 'k'}]");
    peer_reply(&server, "2");
    peer_hear(&server, "pause", "[]");
    peer_reply(&server, "3");
    peer_expect_log(&server, "ok 1;ok 2;ok 3;");
}

Test(connection, a_key_is_not_tried_again_as_someone_else_or_after_its_time) {
    start_ready((wd_client_def){0});
    SEND("batch([], {key: %s, key_seconds: 1e-9})", wd_client_key(server.client));
    SEND("batch([], {key: %s})", wd_client_key(server.client));
    peer_hang_up(&server);
    peer_expect_log(&server, "connection_lost;");
    peer_admit(&server, 1, "bob");
    peer_expect_log(&server, "connection_lost;");
}

Test(connection, a_request_that_always_ends_the_connection_is_given_up) {
    peer_start(&server, (wd_client_def){0});
    SEND("stats()");
    for (int i = 0; i < 8; i++) {
        peer_admit(&server, 1, "ann");
        peer_hear(&server, "stats", "[]");
        peer_hang_up(&server);
    }
    peer_expect_log(&server, "connection_lost;");
}

Test(connection, keys_differ) {
    peer_start(&server, (wd_client_def){0});
    char first[64];
    (void)snprintf(first, sizeof first, "%s", wd_client_key(server.client));
    cr_expect_str_neq(first, wd_client_key(server.client));
}

Test(connection, a_renewed_token_is_used_for_the_next_join) {
    peer_start(&server, (wd_client_def){.token = "old"});
    peer_accept(&server);
    peer_reply(&server, "{protocol: 1, token: 'new'}");
    peer_settle(&server);
    peer_hang_up(&server);
    peer_accept(&server);
    cr_expect_str_eq(wd_data_text(wd_data_get(server.message, "3.1.token")), "new");
}

Test(connection, a_redirect_is_followed_and_a_reconnection_starts_from_home) {
    peer other;
    peer_listen(&other);
    peer_start(&server, (wd_client_def){0});
    other.client = server.client;
    char redirect[128];
    /* By name, which takes the look-up thread. */
    (void)snprintf(redirect, sizeof redirect, "{code: 'redirect', address: 'localhost%s'}",
                   strchr(other.address, ':'));
    peer_accept(&server);
    peer_refuse(&server, redirect);
    peer_admit(&other, 1, "there");
    cr_expect_str_eq(wd_data_text(wd_data_get(wd_client_joined(server.client), "identity")),
                     "there");
    peer_hang_up(&other);
    peer_admit(&server, 1, "here");
    other.client = NULL;
    peer_stop(&other);
}

Test(connection, a_circle_of_redirects_ends) {
    peer_start(&server, (wd_client_def){.no_reconnect = true, .on_state = log_state});
    char redirect[128];
    (void)snprintf(redirect, sizeof redirect, "{code: 'redirect', address: '%s'}", server.address);
    for (int i = 0; i < 9; i++) {
        peer_accept(&server);
        peer_refuse(&server, redirect);
    }
    peer_expect_log(&server, "closed redirect;");
}

Test(connection, it_comes_back_after_a_shutdown_or_overload_but_not_after_a_kick) {
    start_ready((wd_client_def){.on_state = log_state});
    peer_say(&server, "[2, 'closing', [{code: 'shutdown', message: 'bye'}]]");
    peer_accept(&server);
    peer_refuse(&server, "{code: 'overloaded', message: 'full'}");
    peer_admit(&server, 2, "ann");
    peer_say(&server, "[2, 'closing', [{code: 'kicked', message: 'rude'}]]");
    peer_expect_log(&server,
                    "ready;connecting connection_lost;connecting overloaded;ready;closed kicked;");
}

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

Test(connection, the_wait_between_attempts_grows) {
    peer_start(&server, (wd_client_def){.longest_backoff_seconds = 5});
    peer_accept(&server);
    for (int i = 0; i < 3; i++) {
        double before = now_seconds();
        peer_hang_up(&server);
        peer_accept(&server);
        cr_expect_geq(now_seconds() - before, 0.05 * (1 << i));
    }
}

Test(connection, a_request_stops_waiting_for_a_daemon_that_never_answers) {
    peer_start(&server, (wd_client_def){.timeout_seconds = 0.05});
    wd_error error;
    cr_expect_null(wd_client_call(server.client, &error, "create({})"));
    cr_expect_eq(error.code, WD_UNREACHABLE);
    cr_expect(strstr(error.message, server.address), "%s", error.message);
    cr_expect_not(wd_client_notify(server.client, NULL, "create({})"));
}

Test(connection, a_silent_daemon_is_pinged_and_then_left) {
    start_ready((wd_client_def){.timeout_seconds = 2, .on_state = log_state});
    peer_hear(&server, "ping", "[]");
    peer_expect_log(&server, "ready;connecting connection_lost;");
}

Test(connection, a_daemon_that_does_not_read_fills_a_bounded_queue) {
    start_ready((wd_client_def){0});
    static char megabyte[1 << 20];
    wd_error error = {0};
    int accepted = 0;
    while (accepted < 1000 && wd_client_notify(server.client, &error, "send(1, 'm', bytes(%.*s))",
                                               (int)sizeof megabyte, megabyte)) {
        accepted++;
        wd_client_poll(server.client, 0);
    }
    cr_expect_eq(error.code, WD_OVERLOADED);
    cr_expect_geq(accepted, 64);
}

Test(connection, what_is_not_the_protocol_closes_the_client) {
    peer_start(&server, (wd_client_def){.on_state = log_state});
    peer_accept(&server);
    peer_write(&server, wd_bytes_of("HTTP/1.1 400 Bad Request\r\n\r\n"));
    peer_expect_log(&server, "closed unreachable;");
}

Test(connection, a_bad_format_or_address_is_refused_at_once) {
    start_ready((wd_client_def){0});
    wd_error error;
    cr_expect_null(wd_client_call(server.client, &error, "get(1"));
    cr_expect_eq(error.code, WD_BAD_REQUEST);
    cr_expect_null(wd_client_call(server.client, NULL, "ping"));
    static const char *const addresses[] = {"",        ":1",  "a:",       "a:0",
                                            "a:65536", "::1", "ws://a:1", "[::1"};
    for (size_t i = 0; i < WD_COUNT(addresses); i++) {
        cr_expect_null(wd_client_open(&(wd_client_def){.server = addresses[i]}, &error));
        cr_expect(strstr(error.message, "HOST:PORT"), "%s", addresses[i]);
    }
}

static void wait_then_close(void *user, const char *name, const wd_data *payload, uint64_t tick) {
    (void)user, (void)payload, (void)tick;
    wd_error error;
    cr_expect_null(wd_client_call(server.client, &error, "ping()"));
    peer_log(&server, name, NULL);
    peer_log(&server, wd_code_name(error.code), NULL);
    wd_client_close(server.client);
}

Test(connection, a_callback_may_close_the_client_but_not_wait) {
    start_ready((wd_client_def){.on_event = wait_then_close});
    SEND("pause()");
    peer_say(&server, "[2, 'event', [{name: 'first'}]]");
    peer_say(&server, "[2, 'event', [{name: 'second'}]]");
    wd_error error;
    cr_expect_null(wd_client_call(server.client, &error, "resume()"));
    cr_expect_eq(error.code, WD_CONNECTION_LOST);
    server.client = NULL;
    peer_expect_log(&server, "first;conflict;connection_lost;");
}
