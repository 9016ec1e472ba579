/* Who enters and who leaves a subscription. When few entities changed, only they are looked at.
 * Otherwise its query is run again, which for one with `near` costs only its neighbourhood. */
#include "replication/deaths.h"
#include "replication/delta.h"
#include "schema/stored.h"

enum { FEW_CANDIDATES = 64, MOST_ROWS_IN_A_PIECE = 16384, PIECE_BYTES = 512 * 1024 };

size_t wd_member_search(const wd_subscription *subscription, wd_entity entity) {
    size_t low = 0, high = wd_member_count(subscription);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (*wd_member_at(subscription, middle) < entity) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool add_candidates(wd_delta *delta, wd_changed changed, size_t most) {
    if (changed.count > most || delta->candidates.count + changed.count > most) {
        return false;
    }
    wd_ids_append(&delta->candidates, changed.entities, changed.count);
    return true;
}

static bool add_changed(wd_delta *delta, wd_component component, size_t most) {
    return add_candidates(
        delta, wd_changed_values(&delta->changes, delta->state->world, delta->since, component),
        most);
}

/* The subscription's own filter, and then each of its viewer's sight; NULL after the last. */
static const wd_filter *filter_at(const wd_delta *delta, size_t index) {
    const wd_sight *sight = delta->viewer ? wd_viewer_sight(delta->viewer) : NULL;
    if (index == 0) {
        return &delta->subscription->staying->filter;
    }
    return sight && index <= sight->parts.count ? &sight->parts.items[index - 1]->filter : NULL;
}

static bool is_candidate(const wd_delta *delta, wd_entity entity) {
    for (size_t i = 0; i < delta->candidates.count; i++) {
        if (delta->candidates.items[i] == entity) {
            return true;
        }
    }
    return false;
}

/* False if running the query is the cheaper way, or the only one. */
static bool find_candidates(wd_delta *delta) {
    const wd_filter *filter;
    size_t most = SIZE_MAX - 1;
    for (size_t i = 0; (filter = filter_at(delta, i)); i++) {
        most = filter->near ? FEW_CANDIDATES + wd_member_count(delta->subscription) : most;
    }
    delta->candidates.count = 0;
    bool few =
        add_candidates(delta, wd_changed_shapes(&delta->changes, delta->state->world, delta->since),
                       most) &&
        (!delta->viewer ||
         (add_changed(delta, WD_OWNER, most) && add_changed(delta, WD_GROUP, most)));
    for (size_t i = 0; few && (filter = filter_at(delta, i)); i++) {
        few = !filter->near || add_changed(delta, filter->near->axes.component, most);
        for (size_t k = 0; few && k < filter->where_count; k++) {
            few = add_changed(delta, filter->where[k].path.component, most);
        }
    }
    /* When the centre of a circle moves, everything near it is affected. */
    for (size_t i = 0; few && (filter = filter_at(delta, i)); i++) {
        few = !filter->near || !is_candidate(delta, filter->near->of);
    }
    return few;
}

static void look_at_candidates(wd_delta *delta) {
    const wd_subscription *subscription = delta->subscription;
    wd_ids_sort(&delta->candidates);
    for (size_t i = 0;
         i < delta->candidates.count && delta->candidates.items[i] <= subscription->horizon; i++) {
        wd_entity entity = delta->candidates.items[i];
        size_t at = wd_member_search(subscription, entity);
        bool is_member =
            at < wd_member_count(subscription) && *wd_member_at(subscription, at) == entity;
        if (is_member != wd_view_matches(delta->state, delta->viewer,
                                         is_member ? subscription->staying : subscription->entering,
                                         entity)) {
            wd_ids *list = is_member ? &delta->departures : &delta->entered;
            wd_vector_push(list, is_member ? at : entity);
        }
    }
}

static void run_query(wd_delta *delta) {
    const wd_subscription *subscription = delta->subscription;
    const wd_ids *matches = &delta->candidates;
    wd_view_select(delta->state, delta->viewer, subscription->staying, 0, SIZE_MAX,
                   &delta->candidates);
    size_t at = 0, members = wd_member_count(subscription);
    for (size_t i = 0; i < matches->count && matches->items[i] <= subscription->horizon; i++) {
        wd_entity entity = matches->items[i];
        for (; at < members && *wd_member_at(subscription, at) < entity; at++) {
            wd_vector_push(&delta->departures, at);
        }
        if (at < members && *wd_member_at(subscription, at) == entity) {
            at++;
        } else if (subscription->entering == subscription->staying ||
                   wd_view_matches(delta->state, delta->viewer, subscription->entering, entity)) {
            wd_vector_push(&delta->entered, entity);
        }
    }
    for (; at < members; at++) {
        wd_vector_push(&delta->departures, at);
    }
}

/* About what it takes in a plain delta. */
static size_t estimate_bytes(wd_delta *delta, wd_entity entity) {
    const wd_subscription *subscription = delta->subscription;
    wd_terms held = subscription->has_select
                        ? (wd_terms){NULL, subscription->shown.count}
                        : wd_entity_list(delta->state->world, entity, &delta->held);
    size_t bytes = 12;
    for (size_t i = 0; i < held.count; i++) {
        const wd_registration *component =
            held.ids ? wd_schema_component(delta->state->schema, held.ids[i])
                     : subscription->shown.items[i].component;
        const void *value = wd_view_get(delta->state, delta->viewer, entity, component);
        bytes += value ? component->name_bytes + 8 * component->type->field_count +
                             wd_stored_size(component->type, value)
                       : 0;
    }
    return bytes;
}

/* A large first set goes in pieces, by id. Lists the next, and returns the horizon after it. */
static wd_entity find_piece(wd_delta *delta, wd_ids *matches) {
    const wd_subscription *subscription = delta->subscription;
    wd_view_select(delta->state, delta->viewer, subscription->entering, subscription->horizon,
                   MOST_ROWS_IN_A_PIECE + 1, matches);
    size_t room_bytes = WD_MIN(PIECE_BYTES, subscription->subscriber->hard_bytes / 16), taken = 0;
    for (size_t bytes = 0;
         taken < WD_MIN(matches->count, MOST_ROWS_IN_A_PIECE) && bytes <= room_bytes; taken++) {
        bytes += estimate_bytes(delta, matches->items[taken]);
    }
    bool is_last = taken == matches->count;
    matches->count = taken;
    return is_last ? UINT64_MAX : matches->items[taken - 1];
}

static void move_members(wd_subscription *subscription, size_t to, size_t from, size_t count) {
    if (count) {
        memmove(wd_member_at(subscription, to), wd_member_at(subscription, from),
                count * subscription->member_words * sizeof(uint64_t));
    }
}

static void remove_departed(wd_delta *delta) {
    wd_subscription *subscription = delta->subscription;
    const wd_ids *departures = &delta->departures;
    /* In a merged delta it may have gone out of a player's sight first, and died unseen. */
    bool tells_deaths = !delta->viewer || subscription->version >= delta->previous_version;
    for (size_t i = 0; i < departures->count; i++) {
        size_t at = departures->items[i], next = i + 1 < departures->count
                                                     ? departures->items[i + 1]
                                                     : wd_member_count(subscription);
        wd_entity entity = *wd_member_at(subscription, at);
        wd_ids *list = tells_deaths && !wd_entity_alive(delta->state->world, entity) &&
                               wd_death_was_seen(subscription->subscriber, entity)
                           ? &delta->gone
                           : &delta->left;
        wd_vector_push(list, entity);
        move_members(subscription, at - i, at + 1, next - at - 1);
    }
    subscription->members.count -= departures->count * subscription->member_words;
}

/* From the back, so that each member moves once. A newcomer has no components yet. */
static void add_entered(wd_delta *delta) {
    wd_subscription *subscription = delta->subscription;
    size_t words = subscription->member_words, unmoved = wd_member_count(subscription),
           total = unmoved + delta->entered.count;
    wd_vector_reserve(&subscription->members, delta->entered.count * words);
    for (size_t i = delta->entered.count; i--;) {
        subscription->members.count = unmoved * words;
        size_t at = wd_member_search(subscription, delta->entered.items[i]);
        move_members(subscription, at + i + 1, at, unmoved - at);
        memset(wd_member_at(subscription, at + i), 0, words * sizeof(uint64_t));
        *wd_member_at(subscription, at + i) = delta->entered.items[i];
        unmoved = at;
    }
    subscription->members.count = total * words;
}

void wd_delta_find_members(wd_delta *delta, wd_cursor now) {
    wd_subscription *subscription = delta->subscription;
    delta->gone.count = delta->left.count = delta->entered.count = delta->departures.count = 0;
    if (!subscription->entering) {
        subscription->horizon = UINT64_MAX;
        return;
    }
    wd_ids *piece = &delta->indexes;
    piece->count = 0;
    wd_entity horizon =
        wd_subscription_is_complete(subscription) ? UINT64_MAX : find_piece(delta, piece);
    /* Only the last piece brings the earlier ones up to date, or each would cost more than the one
     * before, and a busy set might never be complete. */
    bool catches_up = subscription->horizon && horizon == UINT64_MAX;
    delta->since = catches_up ? subscription->cursor : now;
    delta->sees_anew = catches_up && subscription->sees_anew;
    if (catches_up) {
        !delta->sees_anew &&find_candidates(delta) ? look_at_candidates(delta) : run_query(delta);
    }
    wd_ids_append(&delta->entered, piece->items, piece->count);
    subscription->horizon = horizon;
    remove_departed(delta);
    add_entered(delta);
}
