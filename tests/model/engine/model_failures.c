/* Kept failures. In this game only the handler of Heal fails. */
#include "model.h"
#include "support/trail.h"

void model_keep_failure(model *self, letter undelivered) {
    REQUIRE(self->failure_count < MOST_FAILURES, "the model has no room for a failure");
    tally("failure", undelivered.timer ? "timer" : "message");
    self->failures[self->failure_count++] = (failure){undelivered, .tick = self->tick};
}

value failure_fields(const failure *of, const char *key_of_kind) {
    const letter *one = &of->undelivered;
    return MAP({key_of_kind, text(one->timer ? "timer" : "message")}, {"name", text(one->name)},
               {"entity", natural(one->entity)}, {"payload", MAP({"amount", integer(one->amount)})},
               {"error", something()}, {"tick", natural(of->tick)});
}

value model_failures(request *self, value args) {
    model *world = self->model;
    uint64_t after = natural_of(get(item(args, 0), "after"));
    value limit = get(item(args, 0), "limit"), rows = NO_ITEMS;
    size_t first = 0;
    for (size_t i = 0; i < world->failure_count; i++) {
        first = world->failures[i].id && world->failures[i].id <= after ? i + 1 : first;
    }
    for (size_t i = first; i < world->failure_count && !same(limit, natural(i - first)); i++) {
        failure *one = &world->failures[i];
        uint64_t chosen = natural_of(get(item(self->answer, i - first), "id"));
        one->id = one->id ? one->id : WD_MAX(chosen, after + 1);
        after = one->id;
        value row = failure_fields(one, "kind");
        put(&row, "id", natural(one->id));
        push(&rows, row);
    }
    return rows;
}

/* Removes those that `ids` names and `settles` is done with, and counts them. */
static value settle(request *self, value ids, bool (*settles)(model *world, letter undelivered)) {
    model *world = self->model;
    size_t before = world->failure_count, found = 0;
    world->failure_count = 0;
    for (size_t i = 0; i < before; i++) {
        failure one = world->failures[i];
        bool is_named = says(ids, "all") || lists(ids, natural(one.id));
        found += is_named;
        if (!is_named || !settles(world, one.undelivered)) {
            one.tick = is_named ? world->tick : one.tick;
            world->failures[world->failure_count++] = one;
        }
    }
    return found < size_of(ids) ? refuse(self, WD_NOT_FOUND)
                                : natural(before - world->failure_count);
}

static bool retry(model *world, letter undelivered) {
    bool is_handled = model_deliver(world, undelivered);
    tally("failure", is_handled ? "handled" : "failed_again");
    return is_handled;
}

static bool drop(model *world, letter undelivered) {
    (void)world;
    (void)undelivered;
    tally("failure", "dropped");
    return true;
}

value model_retry_failures(request *self, value args) {
    return settle(self, item(args, 0), retry);
}

value model_drop_failures(request *self, value args) {
    return settle(self, item(args, 0), drop);
}
