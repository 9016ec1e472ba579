#include <inttypes.h>
#include <math.h>

#include "compare.h"
#include "support/trail.h"

/* The generator's one rate is four a second. */
enum { MOST_STALE_NS = 250000000 };

static bool row_agrees(const schema *now, const entity *one, slots selected, value row,
                       bool is_packed) {
    size_t count = 0;
    EACH_SLOT(slot, selected) {
        const value *held = find(row, now->components[slot].name);
        double tolerance = is_packed ? now->components[slot].precision / 2 : 0;
        if (!held || !same_within(*one->values[slot], *held, tolerance)) {
            return false;
        }
        count++;
    }
    return count == size_of(row);
}

/* NULL if the copy is right, and else what is wrong with it. */
static const char *difference(const model *world, const client *self, const view *seen,
                              const subscription *watched) {
    request asking = {.model = (model *)world, .caller = &self->caller};
    query wanted = read_query(&asking, watched->query, seen);
    slots selected = is_nil(watched->select) ? ~(slots)0 : 0;
    for (size_t i = 0; i < size_of(watched->select); i++) {
        selected |= SLOT(find_slot(world->schema, item(watched->select, i)));
    }
    double margin = real_of(get(watched->options, "margin"));
    bool is_packed = says(get(watched->options, "format"), "packed");
    size_t count = 0;
    for (size_t i = 0; i < world->entity_count && !asking.faults; i++) {
        const entity *one = &world->entities[i];
        value row = copy_row(&watched->copy, one->id);
        bool belongs =
            seen->sees[i] && query_matches(&wanted, one, seen->reads[i], is_nil(row) ? 0 : margin);
        if (belongs == is_nil(row) ||
            (belongs &&
             !row_agrees(world->schema, one, seen->reads[i] & selected, row, is_packed))) {
            value right = belongs ? row_of(world->schema, one, seen->reads[i] & selected) : NIL;
            return shown(MAP({"entity", natural(one->id)}, {"model", right}, {"copy", row}));
        }
        count += belongs;
    }
    if (count != watched->copy.rows.rows.count) {
        return asking.faults ? "its query means nothing now, but it is not empty"
                             : "it holds an entity that is dead";
    }
    return watched->copy.status.seq == self->seq ? NULL : "its seq is not that of the last call";
}

static void check_departure(const model *world, const caller *who, const subscription *watched,
                            departure left) {
    const grave *dug = model_find(world, left.entity) ? NULL : world->graves;
    while (dug && dug->entity != left.entity) {
        dug = dug->before;
    }
    size_t number = player_number(who->identity);
    bool sees_all = who->role != PLAYER || !world->players[number].sight;
    bool may_be_gone = dug && (sees_all || dug->seen_by >> number & 1);
    bool must_be_gone = dug && dug->tick == left.tick && !left.is_by_reset &&
                        size_of(watched->query) == 0 && !find(watched->options, "rate") &&
                        (sees_all || dug->shown_to >> number & 1);
    REQUIRE(left.is_gone ? may_be_gone : !must_be_gone, "%" PRIu64 " should not come to %s as %s",
            left.entity, who->identity, left.is_gone ? "gone" : "leave");
    tally("departure", left.is_gone ? "gone" : dug && !may_be_gone ? "unseen_death" : "leave");
}

void compare_copies(const model *world, client *self, bool is_news, uint64_t now_ns) {
    view seen;
    bool has_view = false;
    for (subscription *one = self->subscriptions; one < self->subscriptions + MOST_SUBSCRIPTIONS;
         one++) {
        bool has_rate = !is_nil(get(one->options, "rate"));
        if (!one->id || !(is_news || one->is_new || one->deltas || one->stale_since_ns)) {
            continue;
        }
        REQUIRE(is_news || one->is_new || has_rate, "%s got a delta though nothing changed",
                self->caller.identity);
        if (!has_view) {
            view_of(world, &self->caller, &seen);
            has_view = true;
        }
        const char *wrong =
            one->copy.status.complete ? difference(world, self, &seen, one) : "it is not complete";
        bool is_current = one->deltas && one->copy.status.tick == world->tick;
        one->stale_since_ns = !wrong                                ? 0
                              : one->stale_since_ns && !one->deltas ? one->stale_since_ns
                                                                    : now_ns;
        REQUIRE(!wrong ||
                    (has_rate && !is_current && now_ns <= one->stale_since_ns + MOST_STALE_NS),
                "%s's copy %" PRIu64 " of %s with %s is wrong: %s", self->caller.identity, one->id,
                shown(one->query), shown(one->options), wrong);
        for (size_t i = 0; i < one->copy.departures.count; i++) {
            check_departure(world, &self->caller, one, one->copy.departures.items[i]);
        }
        one->copy.departures.count = 0;
        tally(says(get(one->options, "format"), "packed") ? "packed copy" : "plain copy",
              wrong ? "held_back" : "ok");
        one->is_new = false;
        one->deltas = 0;
    }
}
