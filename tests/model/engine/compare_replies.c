#include "compare.h"
#include "support/trail.h"

static const char *codes_of(unsigned faults) {
    value codes = NO_ITEMS;
    EACH_SLOT(code, faults) {
        push(&codes, text(wd_code_name((wd_code)code)));
    }
    return shown(codes);
}

/* The smallest parts that still differ. Rows are paired by their entity. */
static const char *where_they_differ(value expected, value actual) {
    bool are_maps = is_map(actual) && is_map(expected) && size_of(expected) == size_of(actual);
    for (size_t i = 0; are_maps && i < size_of(actual); i++) {
        const char *key = keep(actual.via.map.ptr[i].key)->via.str.ptr;
        if (is_text(actual.via.map.ptr[i].key) && !same(get(expected, key), get(actual, key))) {
            return where_they_differ(get(expected, key), get(actual, key));
        }
    }
    value items = *keep(expected);
    for (size_t i = 0; is_list(items) && size_of(items) == size_of(actual) && i < size_of(items);
         i++) {
        value wanted = expected.via.array.ptr[i], other = item(actual, i);
        for (size_t j = 0; !is_list(expected) && j < size_of(actual); j++) {
            other = same(item(wanted, 0), item(item(actual, j), 0)) ? item(actual, j) : other;
        }
        if (!same(wanted, other) && (is_list(wanted) || is_map(wanted))) {
            return where_they_differ(wanted, other);
        }
    }
    return shown(MAP({"model", expected}, {"engine", actual}));
}

void compare_reply(const request *modelled, value method, value expected, value error,
                   value result) {
    if (is_nil(error)) {
        REQUIRE(!modelled->faults, "the model fails with %s, but the engine gives %s",
                codes_of(modelled->faults), shown(result));
        REQUIRE(same(expected, result), "%s", where_they_differ(expected, result));
        tally(method.via.str.ptr, modelled->was_retry ? "retried" : "ok");
        return;
    }
    REQUIRE(modelled->faults, "the model gives %s, but the engine fails with %s", shown(expected),
            shown(error));
    EACH_SLOT(code, modelled->faults) {
        if (says(get(error, "code"), wd_code_name((wd_code)code))) {
            REQUIRE(same(modelled->index, get(error, "index")) &&
                        same(modelled->data, get(error, "data")),
                    "the model fails at op %s with the data %s, but the engine with %s",
                    shown(modelled->index), shown(modelled->data), shown(error));
            tally(method.via.str.ptr, wd_code_name((wd_code)code));
            if (natural_of(modelled->index) > 0) {
                tally("batch", "half_undone");
            }
            return;
        }
    }
    trail_fail("the model fails with %s, but the engine with %s", codes_of(modelled->faults),
               shown(error));
}

static void list_events(const event *last, const caller *who, value *notices) {
    if (!last) {
        return;
    }
    list_events(last->before, who, notices);
    if (last->is_for_group
            ? who->role == PLAYER && last->players >> player_number(who->identity) & 1
            : !last->to || strcmp(last->to, who->identity) == 0) {
        push(notices, *last->notice);
    }
}

void compare_events(const model *world, const client *self) {
    value expected = NO_ITEMS;
    list_events(world->events, &self->caller, &expected);
    REQUIRE(same(expected, self->events), "%s should have the events\n  %s\nbut has\n  %s",
            self->caller.identity, shown(expected), shown(self->events));
    if (size_of(expected)) {
        tally("event", "ok");
    }
}
