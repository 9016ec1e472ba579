/* Which components of a subscription's members were gained, lost or changed. */
#include "replication/delta.h"

/* Sifting this many members takes about as long as searching for one. */
enum { MEMBERS_FOR_A_SEARCH = 16 };
enum { FEW_SHOWN = 8, MOST_MASK_WORDS = 32768 / 64 };

static void add_all_members(const wd_delta *delta, wd_ids *indexes) {
    size_t members = wd_member_count(delta->subscription);
    indexes->count = 0;
    wd_vector_reserve(indexes, members);
    for (size_t at = 0; at < members; at++) {
        indexes->items[at] = at;
    }
    indexes->count = members;
}

static void search_members(const wd_subscription *subscription, wd_changed changed,
                           wd_ids *indexes) {
    for (size_t i = 0; i < changed.count; i++) {
        size_t at = wd_member_search(subscription, changed.entities[i]);
        if (at < wd_member_count(subscription) &&
            *wd_member_at(subscription, at) == changed.entities[i]) {
            wd_vector_push(indexes, at);
        }
    }
}

static void sift_members(const wd_subscription *subscription, wd_changed changed, wd_ids *indexes) {
    for (size_t at = 0, members = wd_member_count(subscription); at < members; at++) {
        if (wd_changed_may_hold(&changed, *wd_member_at(subscription, at))) {
            wd_vector_push(indexes, at);
        }
    }
}

/* It may add others too. False if it would be quicker to look at every member. */
static bool add_members_among(const wd_delta *delta, wd_changed changed, wd_ids *indexes) {
    const wd_subscription *subscription = delta->subscription;
    size_t members = wd_member_count(subscription);
    if (changed.sieve_bits && changed.count > members / MEMBERS_FOR_A_SEARCH) {
        sift_members(subscription, changed, indexes);
    } else if (changed.count <= members / 2) {
        search_members(subscription, changed, indexes);
    } else {
        return false;
    }
    return indexes->count < members;
}

static wd_changed changed_values(wd_delta *delta, wd_component component) {
    return wd_changed_values(&delta->changes, delta->state->world, delta->since, component);
}

static int compare_id_to_shown(const void *id, const void *shown) {
    return (int)*(const wd_component *)id - (int)((const wd_shown *)shown)->component->id;
}

static void read_mask(wd_delta *delta, wd_entity entity, uint64_t *mask) {
    const wd_subscription *subscription = delta->subscription;
    const wd_shown *all = subscription->shown.items;
    bool goes_by_entity = subscription->shown.count > FEW_SHOWN;
    wd_terms held = goes_by_entity ? wd_entity_list(delta->state->world, entity, &delta->held)
                                   : (wd_terms){NULL, subscription->shown.count};
    memset(mask, 0, subscription->mask_words * sizeof *mask);
    for (size_t i = 0; i < held.count; i++) {
        const wd_shown *shown = goes_by_entity
                                    ? bsearch(&held.ids[i], all, subscription->shown.count,
                                              sizeof *all, compare_id_to_shown)
                                    : &all[i];
        if (shown && wd_view_get(delta->state, delta->viewer, entity, shown->component)) {
            wd_bits_put(mask, (size_t)(shown - all), true);
        }
    }
}

/* Lists the members whose mask changes, each with the one that it had. */
static void update_masks(wd_delta *delta, uint64_t *any_difference) {
    const wd_subscription *subscription = delta->subscription;
    wd_ids *indexes = &delta->reshaped;
    indexes->count = delta->earlier_masks.count = 0;
    if (delta->sees_anew ||
        !add_members_among(
            delta, (wd_changed){.entities = delta->entered.items, .count = delta->entered.count},
            indexes) ||
        !add_members_among(delta,
                           wd_changed_shapes(&delta->changes, delta->state->world, delta->since),
                           indexes) ||
        (delta->viewer && (!add_members_among(delta, changed_values(delta, WD_OWNER), indexes) ||
                           !add_members_among(delta, changed_values(delta, WD_GROUP), indexes)))) {
        add_all_members(delta, indexes);
    } else {
        wd_ids_sort(indexes);
    }
    size_t kept = 0, words = subscription->mask_words;
    for (size_t i = 0; i < indexes->count; i++) {
        uint64_t *member = wd_member_at(subscription, indexes->items[i]), difference = 0;
        wd_ids_append(&delta->earlier_masks, member + 1, words);
        read_mask(delta, *member, member + 1);
        for (size_t word = 0; word < words; word++) {
            uint64_t bits = member[1 + word] ^ delta->earlier_masks.items[kept * words + word];
            any_difference[word] |= bits;
            difference |= bits;
        }
        indexes->items[kept] = indexes->items[i];
        kept += difference != 0;
        delta->earlier_masks.count = kept * words;
    }
    indexes->count = kept;
}

/* Lists the members in which the component may be other than it was. */
static void find_suspects(wd_delta *delta, wd_component component, bool has_difference) {
    wd_ids *indexes = &delta->indexes;
    /* When every member is a newcomer, the cursor means nothing yet. */
    wd_changed changed = delta->entered.count == wd_member_count(delta->subscription)
                             ? (wd_changed){0}
                             : changed_values(delta, component);
    indexes->count = 0;
    if (!add_members_among(delta, changed, indexes)) {
        add_all_members(delta, indexes);
    } else if (has_difference || indexes->count) {
        wd_ids_append(indexes, delta->reshaped.items, has_difference ? delta->reshaped.count : 0);
        wd_ids_sort(indexes);
    }
}

/* For each suspect, its value if that has changed. */
static const void **find_changed_values(wd_delta *delta, wd_component component) {
    const wd_subscription *subscription = delta->subscription;
    size_t count = delta->indexes.count;
    delta->candidates.count = 0;
    wd_vector_reserve(&delta->candidates, count);
    wd_vector_reserve(&delta->values, count);
    for (size_t i = 0; i < count; i++) {
        delta->candidates.items[i] = *wd_member_at(subscription, delta->indexes.items[i]);
    }
    wd_changes_look_up(delta->state->world, delta->candidates.items, count, component,
                       delta->since.mark, delta->values.items);
    return delta->values.items;
}

static void list_edits(wd_delta *delta, uint16_t shown, bool has_difference) {
    const wd_subscription *subscription = delta->subscription;
    wd_component component = subscription->shown.items[shown].component->id;
    find_suspects(delta, component, has_difference);
    size_t suspects = delta->indexes.count, reshaped = has_difference ? delta->reshaped.count : 0;
    if (suspects == 0) {
        return;
    }
    const void **changed = find_changed_values(delta, component);
    wd_vector_reserve(&delta->edits, suspects);
    wd_delta_edit *edit = delta->edits.items + delta->edits.count;
    for (size_t i = 0, next = 0; i < suspects; i++) {
        uint32_t at = (uint32_t)delta->indexes.items[i];
        const uint64_t *member = wd_member_at(subscription, at);
        bool has = wd_bits_get(member + 1, shown), had = has;
        if (next < reshaped && delta->reshaped.items[next] == at) {
            had =
                wd_bits_get(delta->earlier_masks.items + next++ * subscription->mask_words, shown);
        }
        if (has != had) {
            *edit++ = (wd_delta_edit){at, shown, has ? WD_GAINED : WD_LOST,
                                      wd_entity_get(delta->state->world, *member, component)};
        } else if (has && changed[i]) {
            *edit++ = (wd_delta_edit){at, shown, WD_CHANGED, changed[i]};
        }
    }
    delta->edits.count = (size_t)(edit - delta->edits.items);
}

void wd_delta_find_edits(wd_delta *delta) {
    const wd_subscription *subscription = delta->subscription;
    delta->edits.count = delta->reshaped.count = 0;
    if (subscription->members.count == 0 || subscription->shown.count == 0) {
        return;
    }
    uint64_t any_difference[MOST_MASK_WORDS];
    memset(any_difference, 0, subscription->mask_words * sizeof(uint64_t));
    update_masks(delta, any_difference);
    for (size_t shown = 0; shown < subscription->shown.count; shown++) {
        list_edits(delta, (uint16_t)shown, wd_bits_get(any_difference, shown));
    }
}
