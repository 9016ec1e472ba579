/* Which components of a subscription's members were gained, lost or changed. */
#include "replication/delta.h"

enum { FEW_SHOWN = 8, MOST_MASK_WORDS = 32768 / 64 };

static void add_all_members(const wd_delta *delta, wd_ids *indexes) {
    size_t members = wd_member_count(delta->subscription);
    indexes->count = 0;
    wd_vector_reserve(indexes, members);
    for (; indexes->count < members; indexes->count++) {
        indexes->items[indexes->count] = indexes->count;
    }
}

/* False if it would be quicker to look at every member. */
static bool add_members_among(const wd_delta *delta, wd_changed changed, wd_ids *indexes) {
    const wd_subscription *subscription = delta->subscription;
    size_t members = wd_member_count(subscription);
    for (size_t i = 0; changed.count <= members / 2 && i < changed.count; i++) {
        size_t at = wd_member_search(subscription, changed.entities[i]);
        if (at < members && *wd_member_at(subscription, at) == changed.entities[i]) {
            wd_vector_push(indexes, at);
        }
    }
    return changed.count <= members / 2;
}

static wd_changed changed_values(wd_delta *delta, wd_component component) {
    return wd_changed_values(&delta->changes, delta->engine->world, delta->subscription->cursor,
                             component);
}

static int compare_id_to_shown(const void *id, const void *shown) {
    return (int)*(const wd_component *)id - (int)((const wd_shown *)shown)->component->id;
}

static void read_mask(wd_delta *delta, wd_entity entity, uint64_t *mask) {
    const wd_subscription *subscription = delta->subscription;
    const wd_shown *all = subscription->shown.items;
    bool goes_by_entity = subscription->shown.count > FEW_SHOWN;
    wd_terms held = goes_by_entity ? wd_entity_list(delta->engine->world, entity, &delta->held)
                                   : (wd_terms){NULL, subscription->shown.count};
    memset(mask, 0, subscription->mask_words * sizeof *mask);
    for (size_t i = 0; i < held.count; i++) {
        const wd_shown *shown = goes_by_entity
                                    ? bsearch(&held.ids[i], all, subscription->shown.count,
                                              sizeof *all, compare_id_to_shown)
                                    : &all[i];
        if (shown && wd_view_get(delta->engine, delta->viewer, entity, shown->component)) {
            wd_bits_put(mask, (size_t)(shown - all), true);
        }
    }
}

/* Lists the members whose mask changes, each with the one that it had. */
static void update_masks(wd_delta *delta, bool sees_anew, uint64_t *any_difference) {
    const wd_subscription *subscription = delta->subscription;
    wd_ids *indexes = &delta->reshaped;
    indexes->count = delta->earlier_masks.count = 0;
    if (sees_anew ||
        !add_members_among(delta, (wd_changed){delta->entered.items, delta->entered.count},
                           indexes) ||
        !add_members_among(delta, wd_changed_shapes(delta->engine->world, subscription->cursor),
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

static void list_edits(wd_delta *delta, size_t shown, bool has_difference) {
    const wd_subscription *subscription = delta->subscription;
    wd_component component = subscription->shown.items[shown].component->id;
    const wd_ids *reshaped = &delta->reshaped;
    wd_ids *indexes = &delta->indexes;
    /* When every member is a newcomer, the cursor means nothing yet. */
    wd_changed changed = delta->entered.count == wd_member_count(subscription)
                             ? (wd_changed){0}
                             : changed_values(delta, component);
    indexes->count = 0;
    if (!add_members_among(delta, changed, indexes)) {
        add_all_members(delta, indexes);
    } else if (has_difference || indexes->count) {
        wd_ids_append(indexes, reshaped->items, has_difference ? reshaped->count : 0);
        wd_ids_sort(indexes);
    }
    wd_vector_reserve(&delta->edits, indexes->count);
    for (size_t i = 0, next = 0; i < indexes->count; i++) {
        size_t at = indexes->items[i];
        const uint64_t *member = wd_member_at(subscription, at);
        while (next < reshaped->count && reshaped->items[next] < at) {
            next++;
        }
        bool has = wd_bits_get(member + 1, shown),
             is_reshaped = next < reshaped->count && reshaped->items[next] == at;
        bool had =
            is_reshaped
                ? wd_bits_get(delta->earlier_masks.items + next * subscription->mask_words, shown)
                : has;
        if (has != had || (has && wd_entity_changed(delta->engine->world, *member, component,
                                                    subscription->cursor.mark))) {
            delta->edits.items[delta->edits.count++] =
                (wd_delta_edit){(uint32_t)at, (uint16_t)shown,
                                !has  ? WD_LOST
                                : had ? WD_CHANGED
                                      : WD_GAINED};
        }
    }
}

void wd_delta_find_edits(wd_delta *delta, bool sees_anew) {
    const wd_subscription *subscription = delta->subscription;
    delta->edits.count = 0;
    if (subscription->members.count == 0 || subscription->shown.count == 0) {
        return;
    }
    uint64_t any_difference[MOST_MASK_WORDS];
    memset(any_difference, 0, subscription->mask_words * sizeof(uint64_t));
    update_masks(delta, sees_anew, any_difference);
    for (size_t shown = 0; shown < subscription->shown.count; shown++) {
        list_edits(delta, shown, wd_bits_get(any_difference, shown));
    }
}
