#include <stdio.h>

#include "peer.h"
#include "protocol/message.h"

#include "data/data.h"

static peer server;
static wd_copy *copy;

static void stop(void) {
    peer_stop(&server);
}

TestSuite(copy, .fini = stop, .timeout = 60);

static void log_about(const char *what, uint64_t entity, const char *more, const wd_data *data) {
    char words[64];
    (void)snprintf(words, sizeof words, "%s %" PRIu64 "%s", what, entity, more);
    peer_log(&server, words, data);
}

static void on_enter(void *user, uint64_t entity, const wd_data *values) {
    (void)user;
    log_about("enter", entity, "", values);
}

static void on_change(void *user, uint64_t entity, const char *component, const wd_data *value) {
    (void)user;
    log_about(component, entity, value ? "" : " lost", value);
}

static void on_leave(void *user, uint64_t entity, const wd_data *values, bool destroyed) {
    (void)user;
    cr_expect_null(wd_copy_get(copy, entity));
    log_about(destroyed ? "gone" : "leave", entity, "", values);
}

static void on_refused(void *user, const wd_error *error) {
    peer_log_reply(user, NULL, error);
}

static void admit(int epoch) {
    peer_admit(&server, epoch, "ann");
    peer_hear(&server, "subscribe", NULL);
    peer_reply(&server, "1");
}

static void start_with(wd_copy_def def) {
    peer_start(&server, (wd_client_def){0});
    copy = wd_client_subscribe(server.client, &def, NULL, "{all: ['A']}, {rate: %d}", 5);
    admit(1);
}

static void start(bool plain) {
    start_with((wd_copy_def){plain, &server, on_enter, on_change, on_leave, NULL, on_refused});
}

static void say_delta(const char *keys) {
    char json[512];
    (void)snprintf(json, sizeof json, "[2, 'delta', [{sub: 1, %s}]]", keys);
    peer_say(&server, json);
    peer_settle(&server);
}

Test(copy, it_asks_for_packed_deltas_unless_told_otherwise) {
    start(false);
    peer_log(&server, "asked", wd_data_at(server.message, 3));
    peer_expect_log(&server, "asked [{'all':['A']},{'rate':5,'format':'packed'}];");
    cr_expect(wd_client_subscribe(server.client, &(wd_copy_def){.plain = true}, NULL, "{}"));
    peer_hear(&server, "subscribe", "[{}, {format: 'plain'}]");
    cr_expect_null(wd_client_subscribe(server.client, NULL, NULL, "{}, {format: 'plain'}"));
    cr_expect_null(wd_client_subscribe(server.client, NULL, NULL, "{}, {}, {}"));
}

Test(copy, plain_deltas_reach_the_callbacks) {
    start(true);
    say_delta("complete: true, seq: 4, enter: [[1, {A: 1, B: 'b'}], [2, {}], [3, {A: 3}]]");
    peer_expect_log(&server, "enter 1 {'A':1,'B':'b'};enter 2 {};enter 3 {'A':3};");
    say_delta("complete: true, epoch: 1, tick: 9, time: 0.5, gone: [2], leave: [3],"
              "unset: [[1, ['B']]], update: [[1, {A: 1, C: null}]]");
    peer_expect_log(&server, "gone 2 {};leave 3 {'A':3};B 1 lost;C 1 null;");
    wd_copy_status status = wd_copy_status_of(copy);
    cr_expect(status.complete && status.tick == 9 && status.seq == 4 && status.time_seconds == 0.5);
    cr_expect(wd_copy_count(copy) == 1 && wd_copy_entity(copy, 0) == 1);
}

Test(copy, a_new_first_set_shows_only_what_was_missed) {
    start(true);
    say_delta("complete: true, enter: [[1, {A: 1}], [2, {A: 2, B: 2}], [3, {A: 3}]]");
    server.log.size = 0;
    peer_hang_up(&server);
    admit(1);
    cr_expect(!wd_copy_status_of(copy).complete && wd_copy_count(copy) == 3);
    say_delta("enter: [[1, {A: 1}]]");
    peer_expect_log(&server, "");
    say_delta("complete: true, enter: [[2, {A: 20}], [4, {}]]");
    peer_expect_log(&server, "B 2 lost;A 2 20;enter 4 {};leave 3 {'A':3};");
    say_delta("complete: true, reset: true, enter: [[4, {}], [2, {A: 20}]]");
    peer_expect_log(&server, "leave 1 {'A':1};");
}

Test(copy, a_new_epoch_drops_it) {
    start(true);
    say_delta("complete: true, enter: [[1, {A: 1}]]");
    peer_hang_up(&server);
    admit(2);
    peer_expect_log(&server, "enter 1 {'A':1};leave 1 {'A':1};");
    cr_expect_eq(wd_copy_count(copy), 0);
}

Test(copy, a_refusal_on_coming_back_empties_it) {
    start(true);
    say_delta("complete: true, enter: [[1, {}]]");
    peer_hang_up(&server);
    peer_admit(&server, 1, "ann");
    peer_hear(&server, "subscribe", NULL);
    peer_refuse(&server, "{code: 'no_such_component'}");
    peer_expect_log(&server, "enter 1 {};leave 1 {};no_such_component;");
}

static void close_on_enter(void *user, uint64_t entity, const wd_data *values) {
    wd_copy_close(copy);
    on_enter(user, entity, values);
}

Test(copy, it_may_be_closed_in_a_callback_or_before_the_reply) {
    start_with((wd_copy_def){.on_enter = close_on_enter});
    say_delta("enter: [[1, {}], [2, {}]]");
    peer_hear(&server, "unsubscribe", "[1]");
    say_delta("enter: [[3, {}]]");
    peer_expect_log(&server, "enter 1 {};");

    wd_copy_close(wd_client_subscribe(server.client, NULL, NULL, "{}"));
    peer_hear(&server, "subscribe", NULL);
    peer_reply(&server, "2");
    peer_hear(&server, "unsubscribe", "[2]");
}

/* Written out byte by byte from docs/packed-deltas.md, not by the daemon's encoder. */
static const char layout[] =
    "{epoch: 7, types: {V: {y: 'f32', x: 'f32'}, Tag: {},"
    " All: {b: 'bool', a: 'any', e: 'entity[2]', i: 'i64', l: 'u64[]', s: 'string', y: 'bytes',"
    "       z: 'f64'}},"
    " components: [{id: 0, name: 'P', type: 'V', precision: 0.25},"
    "              {id: 300, name: 'T', type: 'Tag'}, {id: 2, name: 'M', type: 'All'}]}";

#define BYTES(text) ((wd_bytes){text, sizeof text - 1})
#define TICK_AND_TIME "\x09\0\0\0\0\0\0\xe0\x3f"

static const char first_sections[] =
    "\x03\x02\x05\x80\x01"                                 /* 5 and 133 enter */
    "\x05\x00\x02\x05\x09\x02\x80\x01\x00\0\0\x80\x7f\x01" /* P: (1, -0.25) and (inf, 0) */
    "\x05\xac\x02\x01\x05"                                 /* T */
    "\x05\x02\x01\x85\x01\x02\x91\xc3\x01\x00\x05\x03"     /* M: a, b, e, i */
    "\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"         /* l */
    "\x02hi\x01\xff\0\0\0\0\0\0\xf8\x3f";                  /* s, y, z */

static void pack_first_delta(wd_buffer *out) {
    wd_data *data = wd_data_parse(layout, sizeof layout - 1, NULL);
    wd_buffer packed = {0};
    wd_pack_object(&packed, wd_data_object(data));
    cr_assert(packed.size >= 128 && packed.size < 256);
    wd_buffer_append(out, "\x01\x0d" TICK_AND_TIME "\x2a", 12);
    wd_buffer_append(out, (uint8_t[]){(uint8_t)packed.size, 1}, 2);
    wd_buffer_append(out, packed.data, packed.size);
    wd_buffer_append(out, first_sections, sizeof first_sections - 1);
    wd_buffer_free(&packed);
    wd_data_free(data);
}

static void say_packed(wd_bytes delta) {
    wd_buffer out = {0};
    wd_pack_notification_head(&out, "packed");
    wd_pack_array(&out, 1);
    wd_pack_bin(&out, delta);
    peer_write(&server, wd_buffer_bytes(&out));
    wd_buffer_free(&out);
    peer_settle(&server);
}

Test(copy, packed_deltas_read_as_the_manual_lays_them_out) {
    start(false);
    wd_buffer first = {0};
    pack_first_delta(&first);
    say_packed(wd_buffer_bytes(&first));
    wd_buffer_free(&first);
    peer_expect_log(&server,
                    "enter 5 {'P':{'x':1.0,'y':-0.25},'T':true};"
                    "enter 133 {'P':{'x':{'$float':'inf'},'y':0.0},"
                    "'M':{'a':[true],'b':true,'e':[null,5],'i':-2,"
                    "'l':[18446744073709551615],'s':'hi','y':{'$bytes':'/w=='},'z':1.5}};");
    wd_copy_status status = wd_copy_status_of(copy);
    cr_expect(status.complete && status.epoch == 7 && status.tick == 9 && status.seq == 42 &&
              status.time_seconds == 0.5);

    say_packed(BYTES("\x01\x01" TICK_AND_TIME "\x04\xac\x02\x01\x05\x06\x00\x01\x05\x03\x02"));
    peer_expect_log(&server, "T 5 lost;P 5 {'x':0.5,'y':0.0};");
    say_packed(BYTES("\x01\x01" TICK_AND_TIME "\x01\x01\x05"));
    peer_expect_log(&server, "gone 5 {'P':{'x':0.5,'y':0.0}};");
}

/* Returns whether the client gave up on it. */
static bool is_refused(wd_bytes delta) {
    start_with((wd_copy_def){0});
    say_packed(delta);
    bool refused = wd_client_poll(server.client, 0) == WD_CLIENT_CLOSED;
    cr_assert(!refused || (wd_copy_count(copy) == 0 && !wd_copy_status_of(copy).complete));
    peer_stop(&server);
    return refused;
}

Test(copy, a_cut_or_damaged_packed_delta_is_never_half_kept) {
    wd_buffer delta = {0};
    pack_first_delta(&delta);
    size_t cuts_accepted = 0, damage_refused = 0;
    for (size_t i = 0; i < delta.size; i++) {
        cuts_accepted += !is_refused((wd_bytes){delta.data, i});
        uint8_t kept = delta.data[i];
        delta.data[i] = i % 2 ? 0xff : 0x06;
        damage_refused += is_refused(wd_buffer_bytes(&delta));
        delta.data[i] = kept;
    }
    cr_expect_eq(cuts_accepted, 4, "only a cut before a section leaves a whole delta");
    cr_expect_gt(damage_refused, delta.size / 2);
    wd_buffer_free(&delta);
    peer_listen(&server);
}
