/* Which entities a caller sees, and which of their components. */
#include "model.h"

const char *const player_names[PLAYER_COUNT] = {"ann", "bob", "cy"};
const caller the_game = {"@game", ADMIN};

size_t player_number(const char *identity) {
    size_t number = 0;
    while (number < PLAYER_COUNT && strcmp(identity, player_names[number]) != 0) {
        number++;
    }
    return number;
}

bool is_in_group(const player *member, value group) {
    for (size_t i = 0; member->groups && i < size_of(*member->groups); i++) {
        if (same(group, item(*member->groups, i))) {
            return true;
        }
    }
    return false;
}

bool owns(const caller *who, const entity *owned) {
    return owned->values[OWNER] && says(*owned->values[OWNER], who->identity);
}

bool is_closed(const request *self, size_t slot) {
    const component *one = &self->model->schema->components[slot];
    return self->caller->role == PLAYER && one->read == READ_SERVER && !one->owner_writes;
}

/* A sight is the game's query, so it may turn on what the player cannot read. */
static void narrow_to_sight(const model *self, value sight, view *seen) {
    bool in_sight[MOST_ENTITIES] = {0};
    for (size_t i = 0; i < size_of(sight); i++) {
        request asking = {.model = (model *)self, .caller = &the_game};
        query part = read_query(&asking, item(sight, i), seen);
        for (size_t j = 0; j < self->entity_count && !asking.faults; j++) {
            in_sight[j] |= query_matches(&part, &self->entities[j], seen->reads[j], 0);
        }
    }
    memcpy(seen->sees, in_sight, sizeof in_sight);
}

void view_of(const model *self, const caller *who, view *seen) {
    for (size_t i = 0; i < self->entity_count; i++) {
        seen->sees[i] = true;
        seen->reads[i] = self->entities[i].held;
    }
    if (who->role != PLAYER) {
        return;
    }
    const player *viewer = &self->players[player_number(who->identity)];
    if (viewer->sight) {
        narrow_to_sight(self, *viewer->sight, seen);
    }
    slots open_to[READ_SERVER + 1] = {0};
    for (size_t slot = 0; slot < MOST_COMPONENTS; slot++) {
        open_to[self->schema->components[slot].read] |= SLOT(slot);
    }
    for (size_t i = 0; i < self->entity_count; i++) {
        const entity *one = &self->entities[i];
        bool is_owner = owns(who, one);
        bool is_member = one->values[GROUP] && is_in_group(viewer, *one->values[GROUP]);
        slots allowed = open_to[READ_ALL] | (is_owner ? open_to[READ_OWNER] : 0) |
                        (is_owner || is_member ? open_to[READ_GROUP] : 0);
        allowed &= is_member ? ~(slots)0 : ~SLOT(GROUP);
        seen->sees[i] |= is_owner;
        seen->reads[i] &= seen->sees[i] ? allowed : 0;
    }
}
