/* A connection's bytes, into an engine. Every request is answered, a failed one changes nothing, a
 * player learns no secret, the world reopens the same, and it does not matter how bytes are cut. */
#include "scene.h"
#include "world/edit.h"

enum { AS_PLAYER = 1, WITH_GAME = 2, ALSO_IN_PIECES = 4 };

typedef struct visit {
    scene place;
    wd_session *session;
    bool may_hear_secret;
    wd_buffer outcomes; /* for each message: the replies and the errors that it got */
} visit;

/* The scan of a message that comes a byte at a time ends as that of the whole does. */
static void check_scanner(wd_bytes input) {
    static const wd_frame_limits limits = {512, 6, 64};
    size_t whole_bytes = 0, size_bytes = 0;
    wd_scan whole = wd_frame_scan(&(wd_scanner){0}, input, &limits, &whole_bytes, NULL);
    wd_scan scan = WD_SCAN_MORE;
    wd_scanner scanner = {0};
    for (size_t size = 1; scan == WD_SCAN_MORE && size <= input.size; size++) {
        scan = wd_frame_scan(&scanner, (wd_bytes){input.data, size}, &limits, &size_bytes, NULL);
    }
    WD_CHECK(scan == whole && size_bytes == whole_bytes);
}

static void take_output(visit *self, uint8_t *replies, uint8_t *errors) {
    wd_buffer *output = wd_session_output(self->session);
    WD_CHECK(self->may_hear_secret || !fuzz_contains(wd_buffer_bytes(output), SCENE_SECRET));
    for (wd_bytes rest = wd_buffer_bytes(output), packed; rest.size;) {
        wd_message message;
        WD_CHECK(packed_take(&rest, &packed) &&
                 wd_message_read(packed_read(packed, self->place.zone), &message, NULL));
        *replies += message.kind == WD_RESPONSE;
        *errors += message.kind == WD_RESPONSE
                       ? !wd_object_is_nil(message.error)
                       : wd_bytes_equal(message.method, wd_bytes_of("error"));
    }
    output->size = 0;
    wd_session_set_unsent(self->session, 0);
}

static void deliver(visit *self, wd_bytes message, uint64_t *cuts) {
    scene *place = &self->place;
    const wd_moment *moment = wd_runtime_moment(wd_engine_runtime(place->engine));
    const msgpack_object *hash = scene_hash(place);
    double time_seconds = moment->time_seconds;
    wd_message head = {0};
    bool is_request = wd_message_peek(message, &head) && head.kind == WD_REQUEST;
    while (cuts && message.size) {
        wd_session_receive(self->session, fuzz_take_piece(&message, cuts));
    }
    wd_session_receive(self->session, message);
    uint8_t replies = 0, errors = 0;
    do {
        scene_settle(place, is_request ? self->session : NULL);
        take_output(self, &replies, &errors);
    } while (is_request && !replies && !wd_session_closing(self->session));
    wd_buffer_append(&self->outcomes, (uint8_t[]){replies, errors}, 2);
    wd_world_validate(wd_runtime_world(wd_engine_runtime(place->engine)));
    if (errors && moment->time_seconds == time_seconds && !wd_session_closing(place->admin)) {
        WD_CHECK(packed_alike(hash, scene_hash(place)));
    }
}

static wd_buffer play(uint8_t mode, wd_bytes input, uint64_t *cuts) {
    visit self = {.place.has_game = mode & WITH_GAME};
    self.may_hear_secret = !(mode & AS_PLAYER) || fuzz_contains(input, SCENE_SECRET);
    scene *place = &self.place;
    scene_open(place, scene_usual());
    self.session =
        mode & AS_PLAYER ? scene_join_player(place) : wd_session_open(place->engine, NULL, NULL);
    for (wd_bytes message; !wd_session_closing(place->admin) && packed_take(&input, &message);) {
        check_scanner(message);
        deliver(&self, message, cuts);
    }
    check_scanner(input);
    wd_session_receive(self.session, input);
    wd_session_end_input(self.session);
    scene_settle(place, NULL);
    wd_session_release(self.session);
    if (!wd_session_closing(place->admin)) {
        scene_check_reopening(place);
        wd_pack_object(&self.outcomes, scene_hash(place));
    }
    scene_close(place);
    return self.outcomes;
}

static void run(wd_bytes input) {
    uint8_t mode = fuzz_take_mode(&input);
    wd_buffer whole = play(mode, input, NULL);
    if (mode & ALSO_IN_PIECES) {
        wd_buffer cut = play(mode, input, &(uint64_t){mode});
        WD_CHECK(wd_bytes_equal(wd_buffer_bytes(&whole), wd_buffer_bytes(&cut)));
        wd_buffer_free(&cut);
    }
    wd_buffer_free(&whole);
}

static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_value_seeds(seeds, "requests");
}

const fuzz_target fuzz_requests = {"requests", run, make_seeds, 600};
