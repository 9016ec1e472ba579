#include "replication/deaths.h"

#include "methods/preparing.h"
#include "requests/call.h"
#include "requests/session.h"

/* Deaths times connections, in one tick. Past it, no player with a sight is told of any. */
enum { MOST_CHECKS = 250000 };

void wd_deaths_note(void *context, const wd_entity *entities, size_t count) {
    wd_engine *engine = context;
    if (wd_records_count(&engine->state.records, WD_NAMESPACE_SIGHT) == 0) {
        return;
    }
    engine->death_checks += count * engine->sessions.count;
    for (size_t i = 0; i < engine->sessions.count && engine->death_checks <= MOST_CHECKS; i++) {
        const wd_session *session = engine->sessions.items[i];
        wd_player *player = session->subscriptions.count ? wd_session_player(session) : NULL;
        for (size_t k = 0; player && wd_viewer_sight(&player->viewer) && k < count; k++) {
            if (wd_can_see(&player->viewer, entities[k])) {
                wd_map_insert(&player->deaths_seen, entities[k]);
            } else {
                /* They may have seen an earlier death of it, which was undone. */
                wd_map_remove(&player->deaths_seen, entities[k]);
            }
        }
    }
}

bool wd_death_was_seen(wd_player *player, wd_entity entity) {
    return !player || !wd_viewer_sight(&player->viewer) ||
           (player->engine->death_checks <= MOST_CHECKS &&
            wd_map_find(&player->deaths_seen, entity));
}

void wd_deaths_forget(wd_engine *engine) {
    for (size_t i = 0; engine->death_checks && i < engine->players.capacity; i++) {
        wd_player *player = engine->players.entries[i].value;
        if (player) {
            wd_map_free(&player->deaths_seen);
        }
    }
    engine->death_checks = 0;
}
