/* Players' rates. An allowance is a time at which it will be whole again: spending puts that off,
 * and is refused if it would then be more than a burst away. */
#include "game/players.h"

static bool spend(uint64_t now_ns, uint64_t *whole_ns, double rate_hz, double burst) {
    double cost_ns = WD_MIN(1e9 / rate_hz, 1e18);
    uint64_t later_ns = WD_MAX(*whole_ns, now_ns) + (uint64_t)cost_ns;
    if ((double)(later_ns - now_ns) > burst * cost_ns) {
        return false;
    }
    *whole_ns = later_ns;
    return true;
}

bool wd_player_owes_nothing(const wd_runtime *runtime, const wd_player *player) {
    uint64_t whole_ns = WD_MAX(player->account.paid_ns, player->account.joins_paid_ns);
    whole_ns = WD_MAX(whole_ns, player->requests_whole_ns);
    const wd_map *calls = &player->calls_whole_ns;
    for (size_t i = 0; i < calls->capacity; i++) {
        if (calls->entries[i].key) {
            whole_ns = WD_MAX(whole_ns, calls->entries[i].value);
        }
    }
    return whole_ns <= runtime->state->now.monotonic_ns;
}

bool wd_player_spend_request(const wd_runtime *runtime, wd_player *player, wd_error *error) {
    const wd_limits *limits = &runtime->state->limits;
    return spend(runtime->state->now.monotonic_ns, &player->requests_whole_ns,
                 (double)limits->player_requests_per_second,
                 (double)limits->player_request_burst) ||
           wd_fail_limit(error, WD_OVERLOADED, "player_request_burst",
                         "a player may make %" PRIu64
                         " requests a second (limit player_requests_per_second), and %" PRIu64
                         " at once",
                         limits->player_requests_per_second, limits->player_request_burst);
}

bool wd_player_spend_call(const wd_runtime *runtime, wd_player *player,
                          const wd_game_command *command, wd_error *error) {
    uint64_t *whole_ns =
        wd_map_insert(&player->calls_whole_ns, wd_records_group_of(wd_bytes_of(command->name), 0));
    return spend(runtime->state->now.monotonic_ns, whole_ns, command->rate_hz,
                 WD_MAX(command->rate_hz, 1)) ||
           wd_fail(error, WD_OVERLOADED, "a player may call %s at most %g times a second",
                   command->name, command->rate_hz);
}
