/* The SDK's core on a transport that has no socket, and a clock that the test moves. */
#include <criterion/criterion.h>

#include "core/session.h"

TestSuite(session, .timeout = 60);

static double clock_seconds = 1000;
static unsigned openings;
static wd_buffer sent, arriving;

static bool fake_open(wd_transport *self, const wd_server_address *address, wd_error *error) {
    (void)self, (void)address, (void)error;
    openings++;
    return true;
}

static void fake_close(wd_transport *self) {
    (void)self;
    wd_buffer_free(&sent);
    wd_buffer_free(&arriving);
}

static bool fake_advance(wd_transport *self, wd_buffer *input, wd_error *error) {
    (void)self, (void)error;
    wd_buffer_append(input, arriving.data, arriving.size);
    arriving.size = 0;
    return true;
}

static void fake_write(wd_transport *self, wd_bytes bytes) {
    (void)self;
    wd_buffer_append(&sent, bytes.data, bytes.size);
}

static size_t fake_unsent_bytes(const wd_transport *self) {
    (void)self;
    return 0;
}

static double fake_now(void) {
    return clock_seconds;
}

static void fake_random(void *bytes, size_t size_bytes) {
    memset(bytes, UINT8_MAX, size_bytes);
}

/* Expects the session to have its next work after that long, and lets it do that work. */
static void expect_work_after(wd_client_session *session, double seconds) {
    double deadline = wd_client_session_deadline(session);
    cr_assert_float_eq(deadline - clock_seconds, seconds, 1e-9);
    clock_seconds = deadline;
    wd_client_session_advance(session);
}

Test(session, silence_brings_a_ping_and_then_a_new_connection) {
    wd_transport transport = {fake_open,         fake_close, fake_advance, fake_write,
                              fake_unsent_bytes, fake_now,   fake_random};
    wd_client_session *session =
        wd_client_session_create(&(wd_client_def){0}, NULL, &transport, NULL, NULL);
    const wd_client_status *status = wd_client_session_status(session);
    wd_pack_result_head(&arriving, WD_JOIN_ID);
    wd_pack_map(&arriving, 1);
    wd_pack_text(&arriving, "protocol");
    wd_pack_uint(&arriving, WD_PROTOCOL_VERSION);
    wd_client_session_advance(session);
    cr_assert_eq(status->state, WD_CLIENT_READY);

    cr_assert_null(memmem(sent.data, sent.size, "ping", 4));
    expect_work_after(session, 15);
    cr_assert_not_null(memmem(sent.data, sent.size, "ping", 4));
    expect_work_after(session, 30);
    cr_assert_eq(status->failure.code, WD_CONNECTION_LOST);
    cr_assert_eq(openings, 1);
    expect_work_after(session, 0.1);
    cr_assert_eq(openings, 2);

    wd_client_session_begin_closing(session);
    wd_client_session_destroy(session);
}
