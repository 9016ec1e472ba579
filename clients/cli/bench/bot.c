/* A player joins, finds its avatar if it needs one, subscribes, and plays once its copy would be
 * complete. */
#include <math.h>
#include <stdio.h>

#include "bench/load.h"

static wd_sent_call *call_at(const wd_bot *player, uint64_t seq) {
    return &player->calls[seq % player->capacity];
}

static void begin_playing(wd_bot *player) {
    wd_load *load = player->load;
    player->state = WD_PLAYING;
    load->joined++;
    load->playing++;
    wd_histogram_add(&load->joins, wd_seconds_now() - player->due);
}

void wd_bot_fail(wd_bot *player, const wd_error *error) {
    wd_load *load = player->load;
    if (player->state != WD_GONE) {
        wd_load_note_error(load, player->state == WD_JOINING ? "join" : "play", error);
        load->playing -= player->state == WD_PLAYING;
        load->gone++;
        player->state = WD_GONE;
    }
}

static void on_subscribed(void *player, const wd_data *result, const wd_error *error) {
    (void)result;
    if (error) {
        wd_bot_fail(player, error);
    }
}

static void subscribe(wd_bot *player) {
    const wd_data *subscription = player->load->plan->subscription;
    if (!subscription) {
        begin_playing(player);
        return;
    }
    wd_error error;
    wd_data *args = wd_placeholders_fill(subscription, &player->values, NULL);
    if (!wd_client_send(player->polled.client, on_subscribed, player, &error, "subscribe(...%p)",
                        (void *)args)) {
        wd_bot_fail(player, &error);
    }
    wd_data_free(args);
}

static void on_avatar(void *user, const wd_data *result, const wd_error *error) {
    wd_bot *player = user;
    wd_error none;
    player->values.avatar = wd_data_uint(wd_data_get(result, "rows.0.0"));
    if (!error && !player->values.avatar) {
        char *has = wd_data_json(player->load->plan->avatar_has);
        wd_fail(&none, WD_NO_SUCH_ENTITY, "%s has no avatar: it owns no entity that has %s",
                player->values.identity, has);
        free(has);
        error = &none;
    }
    if (error) {
        wd_bot_fail(player, error);
    } else if (player->state == WD_JOINING) {
        subscribe(player);
    }
}

static void on_state(void *user, wd_client *client, wd_client_state state, const wd_error *why) {
    wd_bot *player = user;
    const wd_data *avatar_has = player->load->plan->avatar_has;
    wd_error error;
    if (state != WD_CLIENT_READY) {
        wd_bot_fail(player, why);
        return;
    }
    player->values.identity = wd_data_text(wd_data_get(wd_client_joined(client), "identity"));
    if (!avatar_has) {
        subscribe(player);
    } else if (!wd_client_send(
                   client, on_avatar, player, &error,
                   "query({all: %p, where: [['@owner', '=', %s]]}, {select: [], limit: 1})",
                   (const void *)avatar_has, player->values.identity)) {
        wd_bot_fail(player, &error);
    }
}

static void on_message(void *user, size_t size_bytes, bool is_event) {
    wd_load *load = ((wd_bot *)user)->load;
    if (wd_load_measures(load, wd_seconds_now())) {
        load->bytes += size_bytes;
        load->events += is_event;
    }
}

/* Returns whether it was measured. */
static bool stop_awaiting_delta(wd_load *load, wd_sent_call *call) {
    bool awaited = call->awaits_delta;
    load->waiting -= awaited;
    call->awaits_delta = false;
    return awaited && call->is_measured;
}

static uint64_t echo_up_to(wd_bot *player, uint64_t seq, double now) {
    uint64_t measured = 0;
    while (player->echoed < WD_MIN(seq, player->values.seq)) {
        wd_sent_call *call = call_at(player, ++player->echoed);
        if (stop_awaiting_delta(player->load, call)) {
            wd_histogram_add(&player->load->delta_delays, now - call->due);
            measured++;
        }
    }
    return measured;
}

static void on_delta(void *user, bool complete, uint64_t seq) {
    wd_bot *player = user;
    wd_load *load = player->load;
    double now = wd_seconds_now();
    if (player->state == WD_PLAYING && wd_load_measures(load, now)) {
        load->deltas++;
        wd_histogram_add(&load->delta_gaps, now - player->last_delta);
    } else if (player->state == WD_JOINING && complete) {
        begin_playing(player);
    }
    player->last_delta = now;
    echo_up_to(player, seq, now);
}

/* A connection's replies come in the order of its calls. */
static void on_reply(void *user, const wd_data *result, const wd_error *error) {
    (void)result;
    wd_bot *player = user;
    wd_load *load = player->load;
    wd_sent_call *call = call_at(player, ++player->answered);
    bool is_lost = error && (error->code == WD_CONNECTION_LOST || error->code == WD_UNREACHABLE);
    load->waiting--;
    if (call->is_measured) {
        wd_histogram_add(&load->replies, wd_seconds_now() - call->due);
        *(is_lost ? &load->unanswered : error ? &load->failed : &load->answered) += 1;
    }
    if (error && !is_lost) {
        stop_awaiting_delta(load, call); /* it may never have reached the game */
        if (call->is_measured) {
            wd_load_note_error(load, "call", error);
        }
    }
    while (player->echoed < player->answered &&
           !call_at(player, player->echoed + 1)->awaits_delta) {
        player->echoed++;
    }
}

void wd_bot_start(wd_load *load, wd_bot *player, double due) {
    const wd_plan *plan = load->plan;
    size_t number = (size_t)(player - load->players) + 1;
    char identity[256];
    (void)snprintf(identity, sizeof identity, "%s-%zu", plan->name, number);
    *player = (wd_bot){
        .polled.watched.fd = -1,
        .load = load,
        .due = due,
        .values = {.player = number, .identity = identity, .random = plan->seed << 32 ^ number}};
    char *token = wd_plan_token(plan, identity, plan->role);
    wd_data *join_args =
        plan->join_args ? wd_placeholders_fill(plan->join_args, &player->values, NULL) : NULL;
    bool names_itself = !token && !plan->guests;
    wd_client_def def = {.world = plan->world,
                         .token = token,
                         .identity = names_itself ? identity : NULL,
                         .role = names_itself ? plan->role : NULL,
                         .join_args = join_args,
                         .ack_applied = plan->ack_applied,
                         .no_reconnect = true,
                         .timeout_seconds = plan->timeout_seconds,
                         .poll_budget_seconds = INFINITY,
                         .user = player,
                         .on_state = on_state};
    player->values.identity = "";
    player->polled.client = wd_client_open_beside(load->monitor.polled.client, def,
                                                  &(wd_tap){player, on_message, on_delta});
    wd_data_free(join_args);
    free(token);
}

static void make_room(wd_bot *player) {
    uint64_t done = WD_MIN(player->answered, player->echoed);
    if (player->values.seq - done < player->capacity) {
        return;
    }
    uint64_t capacity = WD_MAX(2 * player->capacity, 8);
    wd_sent_call *calls = wd_alloc_zeroed(capacity, sizeof *calls);
    for (uint64_t seq = done + 1; player->capacity && seq <= player->values.seq; seq++) {
        calls[seq % capacity] = *call_at(player, seq);
    }
    free(player->calls);
    player->calls = calls;
    player->capacity = capacity;
}

void wd_bot_call(wd_bot *player, double due) {
    wd_load *load = player->load;
    wd_sent_call call = {due, wd_load_measures(load, due), load->plan->subscription != NULL};
    wd_error error;
    make_room(player);
    *call_at(player, ++player->values.seq) = call;
    wd_data *args = wd_placeholders_fill(load->plan->call, &player->values, NULL);
    if (wd_client_send(player->polled.client, on_reply, player, &error,
                       "call(...%p, {seq: %" PRIu64 "})", (void *)args, player->values.seq)) {
        load->waiting += 1 + call.awaits_delta;
        load->sent += call.is_measured;
    } else {
        player->values.seq--;
        load->skipped += call.is_measured;
        wd_bot_fail(player, &error);
    }
    wd_data_free(args);
}

void wd_bot_end(wd_bot *player) {
    player->state = WD_GONE;
    wd_client_close(player->polled.client);
    player->polled.client = NULL;
    player->load->unechoed += echo_up_to(player, UINT64_MAX, wd_seconds_now());
    free(player->calls);
    player->calls = NULL;
}
