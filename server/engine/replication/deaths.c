#include "replication/deaths.h"

#include "replication/publisher.h"

/* The most deaths times connections in one tick. Past it, players with a sight are told only that
 * the entities left. */
enum { MOST_CHECKS = 250000 };

void wd_deaths_note(void *context, const wd_entity *entities, size_t count) {
    wd_publisher *publisher = context;
    if (wd_records_count(&publisher->state->records, WD_NAMESPACE_SIGHT) == 0) {
        return;
    }
    publisher->death_checks += count * publisher->subscribers.count;
    for (size_t i = 0; i < publisher->subscribers.count && publisher->death_checks <= MOST_CHECKS;
         i++) {
        wd_subscriber *subscriber = publisher->subscribers.items[i];
        wd_player *player = subscriber->subscriptions.count ? subscriber->player : NULL;
        for (size_t k = 0; player && wd_viewer_sight(&player->viewer) && k < count; k++) {
            if (wd_can_see(&player->viewer, entities[k])) {
                wd_map_insert(&subscriber->deaths_seen, entities[k]);
            } else {
                /* They may have seen an earlier death of it, which was undone. */
                wd_map_remove(&subscriber->deaths_seen, entities[k]);
            }
        }
    }
}

bool wd_death_was_seen(const wd_subscriber *subscriber, wd_entity entity) {
    wd_player *player = subscriber->player;
    return !player || !wd_viewer_sight(&player->viewer) ||
           (subscriber->publisher->death_checks <= MOST_CHECKS &&
            wd_map_find(&subscriber->deaths_seen, entity));
}

void wd_deaths_forget(wd_publisher *publisher) {
    for (size_t i = 0; publisher->death_checks && i < publisher->subscribers.count; i++) {
        wd_map_free(&publisher->subscribers.items[i]->deaths_seen);
    }
    publisher->death_checks = 0;
}
