/* A client's socket. It passes bytes in pieces of any size, stalls, and is cut. */
#include "storm.h"

/* Far above what the limits let wait, and far below what a stall would pile up without them. */
enum { MOST_WAITING_BYTES = 2 * HARD_BYTES, MOST_BUFFER_BYTES = 8 * HARD_BYTES };

void network_take_output(client *self) {
    connection *link = &self->link;
    wd_buffer *output = wd_session_output(link->session);
    wd_buffer_append(&link->unsent, output->data, output->size);
    output->size = 0;
    wd_session_set_unsent(link->session, link->unsent.size);
    REQUIRE(link->unsent.size <= MOST_WAITING_BYTES &&
                wd_session_buffer_bytes(link->session) <= MOST_BUFFER_BYTES,
            "%zu bytes wait for a client of %s, and its buffers take %zu", link->unsent.size,
            self->world->name, wd_session_buffer_bytes(link->session));
}

static void deliver(client *self, size_t size_bytes) {
    connection *link = &self->link;
    wd_buffer_append(&link->received, link->unsent.data, size_bytes);
    wd_buffer_consume(&link->unsent, size_bytes);
    size_t at = 0;
    for (value message; unpack_next(wd_buffer_bytes(&link->received), &at, &message);) {
        traffic_receive(self, message);
    }
    wd_buffer_consume(&link->received, at);
}

void network_close(client *self, bool delivers_the_rest) {
    connection *link = &self->link;
    if (!link->session) {
        return;
    }
    if (delivers_the_rest) {
        REQUIRE(wd_session_closing(link->session), "a connection outlives its world");
        network_take_output(self);
        deliver(self, link->unsent.size);
        REQUIRE(link->was_warned, "a connection ends without `closing`");
    }
    wd_session_release(link->session);
    wd_buffer_free(&link->to_send);
    wd_buffer_free(&link->unsent);
    wd_buffer_free(&link->received);
    wd_vector_free(&link->awaited);
    copy_free(&link->copy);
    *link = (connection){0};
    self->world->due_ns = 0;
    self->reconnect_ns = self->world->storm->now_ns + below(self->world->storm, 300) * MS;
}

static size_t some_of(storm *weather, size_t size_bytes) {
    return strikes(weather, 4) ? 1 + below(weather, size_bytes) : size_bytes;
}

/* Returns whether it stopped in the middle of what the client has written. */
static bool pass_input(client *self) {
    connection *link = &self->link;
    if (link->to_send.size == 0) {
        return false;
    }
    if (!wd_session_wants_input(link->session)) {
        self->world->storm->tally->inputs_held_back++;
        return false;
    }
    size_t size_bytes = some_of(self->world->storm, WD_MIN(link->to_send.size, 1024));
    wd_session_receive(link->session, (wd_bytes){link->to_send.data, size_bytes});
    wd_buffer_consume(&link->to_send, size_bytes);
    self->world->due_ns = 0;
    return link->to_send.size;
}

void network_round(client *self) {
    storm *weather = self->world->storm;
    connection *link = &self->link;
    if (!link->session) {
        if (self->world->engine && !self->world->is_stopping &&
            self->reconnect_ns <= weather->now_ns) {
            link->session = wd_session_open(self->world->engine, self, NULL);
            traffic_join(self);
        }
        return;
    }
    traffic_send(self);
    bool is_midway = pass_input(self);
    if (strikes(weather, is_midway ? 100 : 2000)) {
        ++*(is_midway ? &weather->tally->cuts_in_a_message : &weather->tally->cuts);
        trail_note(self->world->name, LIST(natural(self->number), text("is cut off")));
        network_close(self, false);
        return;
    }
    if (strikes(weather, 700)) {
        link->stalled_until_ns = weather->now_ns + below(weather, 8000) * MS;
        weather->tally->stalled_connections++;
    }
    if (link->unsent.size && (link->stalled_until_ns <= weather->now_ns || !weather->has_faults)) {
        deliver(self, some_of(weather, link->unsent.size));
        wd_session_set_unsent(link->session, link->unsent.size);
        self->world->due_ns = 0;
    }
    if (link->unsent.size == 0 && wd_session_closing(link->session)) {
        network_close(self, true);
    } else if (!link->has_joined && link->answered) {
        network_close(self, false);
    }
}
