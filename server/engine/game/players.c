/* Joining and leaving. Presence is saved with the hooks' effects, so the two strictly alternate. */
#include "game/players.h"

#include "game/hooks.h"
#include "methods/preparing.h"
#include "state/messages.h"

static void free_player(wd_player *player) {
    wd_map_free(&player->calls_whole_ns);
    wd_viewer_free(&player->viewer);
    free(player);
}

/* Leaving and coming back must not clear a debt. */
static void forget_if_gone(wd_runtime *runtime, wd_player *player) {
    if (player && player->connections == 0 && wd_player_owes_nothing(runtime, player) &&
        !wd_records_get(&runtime->state->records, WD_NAMESPACE_PRESENCE, player->viewer.identity)) {
        wd_string_map_put(&runtime->players, player->viewer.identity, NULL);
        free_player(player);
    }
}

/* Looks for those who left in debt whenever the number of players has doubled. */
static void forget_paid_up(wd_runtime *runtime) {
    if (runtime->players.count < 2 * runtime->players_after_sweep) {
        return;
    }
    WD_VECTOR(wd_player *) all = {0};
    for (size_t i = 0; i < runtime->players.capacity; i++) {
        if (runtime->players.entries[i].value) {
            wd_vector_push(&all, runtime->players.entries[i].value);
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        forget_if_gone(runtime, all.items[i]);
    }
    wd_vector_free(&all);
    runtime->players_after_sweep = runtime->players.count;
}

wd_player *wd_players_connect(wd_runtime *runtime, wd_bytes identity) {
    wd_player *player = wd_string_map_find(&runtime->players, identity);
    if (!player) {
        forget_paid_up(runtime);
        player = WD_NEW(wd_player);
        player->account = wd_account_open(runtime);
        wd_viewer_init(&player->viewer, runtime->state, identity, wd_prepared_query_unpack);
        wd_string_map_put(&runtime->players, player->viewer.identity, player);
    }
    player->connections++;
    return player;
}

void wd_players_free(wd_runtime *runtime) {
    for (size_t i = 0; i < runtime->players.capacity; i++) {
        if (runtime->players.entries[i].value) {
            free_player(runtime->players.entries[i].value);
        }
    }
    wd_string_map_free(&runtime->players);
}

static void begin_leaving(wd_runtime *runtime, const wd_entry *presence) {
    if (presence && presence->is.queue == WD_NOT_DUE) {
        wd_records_put(
            &runtime->state->records,
            &(wd_entry_def){
                .space = WD_NAMESPACE_PRESENCE,
                .key = presence->is.key,
                .queue = WD_LEAVERS_BY_TIME,
                .due = wd_due_after(runtime->state, runtime->game->leave_after_seconds, false)});
    }
}

void wd_players_begin_leaving(wd_runtime *runtime, const wd_player *player) {
    begin_leaving(runtime, wd_records_get(&runtime->state->records, WD_NAMESPACE_PRESENCE,
                                          player->viewer.identity));
}

void wd_players_disconnect(wd_runtime *runtime, wd_player *player) {
    player->connections--;
    forget_if_gone(runtime, player);
}

void wd_players_open(wd_runtime *runtime) {
    wd_entries present = wd_records_list(&runtime->state->records, WD_NAMESPACE_PRESENCE);
    for (size_t i = 0; i < present.count; i++) {
        begin_leaving(runtime, present.items[i]);
    }
    wd_vector_free(&present);
}

/* All the `on_leave` hooks share one transaction, so that a player has either left or not. */
bool wd_players_leave(wd_runtime *runtime, const wd_failure *leave) {
    wd_error error;
    wd_state_begin(runtime->state);
    bool ok =
        wd_hooks_run(runtime, WD_ON_LEAVE, &(wd_hook_call){.identity = leave->name}, &error) ||
        error.code == WD_REJECTED;
    if (!wd_state_end(runtime->state, ok)) {
        wd_failure_note(runtime->state, leave, &error);
    }
    return ok;
}

void wd_players_see_off(wd_runtime *runtime) {
    wd_buffer identity = {0};
    uint64_t overruns = runtime->state->counters.overruns;
    for (const wd_entry *entry;
         wd_state_may_overrun(runtime->state, overruns) &&
         (entry = wd_records_due(&runtime->state->records, WD_LEAVERS_BY_TIME,
                                 runtime->state->moment.time_seconds));
         identity.size = 0) {
        wd_buffer_append(&identity, entry->is.key.data, entry->is.key.size);
        wd_failure leave = {.kind = WD_FAILED_LEAVE, .name = wd_buffer_bytes(&identity)};
        wd_records_remove(&runtime->state->records, WD_NAMESPACE_PRESENCE, leave.name);
        wd_players_leave(runtime, &leave);
        forget_if_gone(runtime, wd_string_map_find(&runtime->players, leave.name));
    }
    wd_buffer_free(&identity);
}

static bool ask_game(wd_runtime *runtime, wd_call *call, wd_bytes identity, wd_bytes claims) {
    wd_buffer args = {0}, payload = {0};
    bool ok = wd_call_payload(call, wd_call_option(call, "args"), "args", &args);
    wd_pack_map(&payload, 2);
    wd_pack_packed(wd_pack_key(&payload, "args"), wd_buffer_bytes(&args));
    claims.size ? wd_pack_packed(wd_pack_key(&payload, "claims"), claims)
                : wd_pack_map(wd_pack_key(&payload, "claims"), 0);
    ok = ok &&
         wd_hooks_run(runtime, WD_ON_CONNECT,
                      &(wd_hook_call){.identity = identity, .payload = wd_buffer_bytes(&payload)},
                      call->error);
    wd_buffer_free(&args);
    wd_buffer_free(&payload);
    return ok;
}

static bool run_join_hooks(wd_runtime *runtime, wd_call *call, wd_player *player, wd_bytes claims,
                           bool has_left) {
    wd_bytes identity = player->viewer.identity;
    uint64_t began_ns = wd_state_stopwatch_ns(call->state);
    bool ok = ask_game(runtime, call, identity, claims) &&
              (!has_left || wd_hooks_run(runtime, WD_ON_JOIN, &(wd_hook_call){.identity = identity},
                                         call->error));
    wd_account_charge_join(runtime, &player->account,
                           wd_state_stopwatch_ns(call->state) - began_ns);
    return ok;
}

bool wd_players_welcome(wd_runtime *runtime, wd_call *call, wd_player *player, wd_bytes claims) {
    const wd_entry *presence =
        wd_records_get(&runtime->state->records, WD_NAMESPACE_PRESENCE, player->viewer.identity);
    /* A player whose `on_leave` failed has not left, and so does not join again. */
    bool has_left = !presence && !wd_failure_forget(runtime->state,
                                                    &(wd_failure){.kind = WD_FAILED_LEAVE,
                                                                  .name = player->viewer.identity});
    if (!wd_account_may_join(runtime, &player->account, call->error) ||
        !run_join_hooks(runtime, call, player, claims, has_left)) {
        return false;
    }
    if (!presence || presence->is.queue != WD_NOT_DUE) {
        wd_records_put(&runtime->state->records, &(wd_entry_def){.space = WD_NAMESPACE_PRESENCE,
                                                                 .key = player->viewer.identity});
    }
    return true;
}
