#include "replication/sharing.h"
#include "replication/publisher.h"

/* Copying this many members takes about as long as working out the change to one. */
enum { MEMBERS_FOR_A_CHANGE = 64 };
enum { SMALLEST_GAP_BYTES = 1024, KEPT_BYTES = 1 << 20 };

/* Subscriptions with the same query and options, and the last delta that one of them led. */
struct wd_subscription_group {
    wd_buffer key;
    size_t subscriptions;
    uint64_t label_bits; /* in a member's mask, of the labels that differ by player */

    const wd_subscription *leader; /* NULL if there is none */
    wd_mark since, now;
    bool changes_members;
    bool has_reshaped; /* some entity gained or lost a component meanwhile */
    size_t body_at, body_bytes, list_count;
};

/* @owner and @group are shown whenever `select` is left out, and seldom change. So they stop
 * sharing only in a delta that may tell of them, and each copy keeps its own bits for them. */
static bool is_label(wd_component component) {
    return component == WD_OWNER || component == WD_GROUP;
}

static bool is_public(const wd_subscription *subscription, size_t shown) {
    return wd_read_rule_of(subscription->subscriber->publisher->state,
                           subscription->shown.items[shown].component) == WD_READ_ALL;
}

static bool may_differ_by_player(const wd_subscription *subscription) {
    bool differs = subscription->entering->is_restricted;
    for (size_t i = 0; i < subscription->shown.count; i++) {
        differs |=
            !is_public(subscription, i) && !is_label(subscription->shown.items[i].component->id);
    }
    return differs;
}

/* The built-in components come first, so they lie in the mask's first word. */
static uint64_t find_label_bits(const wd_subscription *subscription) {
    uint64_t bits = 0;
    for (size_t i = 0; i < WD_MIN(subscription->shown.count, WD_GROUP); i++) {
        bits |= (uint64_t)!is_public(subscription, i) << i;
    }
    return bits;
}

void wd_sharing_join(wd_sharing *sharing, wd_subscription *subscription) {
    bool is_players = wd_subscriber_viewer(subscription->subscriber) != NULL;
    /* With a margin, who is a member depends on where each has been. */
    if (!subscription->entering || subscription->entering != subscription->staying ||
        (is_players && may_differ_by_player(subscription))) {
        return;
    }
    wd_buffer key = {0};
    const uint64_t options[] = {is_players, subscription->is_packed, subscription->has_select,
                                subscription->period_ns, subscription->public_owners};
    wd_buffer_append(&key, options, sizeof options);
    wd_write_sized(&key, wd_buffer_bytes(&subscription->query));
    wd_write_sized(&key, wd_buffer_bytes(&subscription->select));
    wd_subscription_group *group = wd_string_map_find(&sharing->groups, wd_buffer_bytes(&key));
    if (group) {
        wd_buffer_free(&key);
    } else {
        group = WD_NEW(wd_subscription_group);
        group->key = key;
        wd_string_map_put(&sharing->groups, wd_buffer_bytes(&key), group);
    }
    group->label_bits = is_players ? find_label_bits(subscription) : 0;
    group->subscriptions++;
    subscription->group = group;
}

void wd_sharing_leave(wd_sharing *sharing, wd_subscription *subscription) {
    wd_subscription_group *group = subscription->group;
    subscription->group = NULL;
    if (group && --group->subscriptions == 0) {
        wd_string_map_put(&sharing->groups, wd_buffer_bytes(&group->key), NULL);
        wd_buffer_free(&group->key);
        free(group);
    } else if (group && group->leader == subscription) {
        group->leader = NULL;
    }
}

static bool has_company(const wd_subscription *subscription) {
    return subscription->group && !subscription->sight_serial &&
           subscription->group->subscriptions > 1;
}

/* Lists each member that has a label in this copy, and then its bits. False if one lost it. */
static bool list_labelled(const wd_subscription *subscription, wd_ids *labelled) {
    const wd_world *world = subscription->subscriber->publisher->state->world;
    for (size_t at = 0, count = wd_member_count(subscription); at < count; at++) {
        const uint64_t *member = wd_member_at(subscription, at);
        uint64_t bits = member[1] & subscription->group->label_bits;
        for (uint64_t left = bits; left && wd_entity_alive(world, *member); left &= left - 1) {
            if (!wd_entity_get(world, *member,
                               subscription->shown.items[__builtin_ctzll(left)].component->id)) {
                return false;
            }
        }
        if (bits) {
            wd_ids_append(labelled, (uint64_t[]){*member, bits}, 2);
        }
    }
    return true;
}

/* Takes the leader's members, with its own labels in place of the leader's. */
static void copy_members(wd_subscription *subscription, const wd_ids *labelled) {
    const wd_subscription_group *group = subscription->group;
    const wd_ids *members = &group->leader->members;
    subscription->members.count = 0;
    wd_ids_append(&subscription->members, members->items, members->count);
    size_t count = group->label_bits ? wd_member_count(subscription) : 0;
    for (size_t at = 0; at < count; at++) {
        wd_member_at(subscription, at)[1] &= ~group->label_bits;
    }
    for (size_t i = 0; i < labelled->count; i += 2) {
        uint64_t *member = wd_member_find(subscription, labelled->items[i]);
        if (member) {
            member[1] |= labelled->items[i + 1];
        }
    }
}

static bool any_member_is_labelled(const wd_delta *delta, wd_changed among) {
    const wd_world *world = delta->state->world;
    bool found = among.count == SIZE_MAX;
    for (size_t i = 0; !found && i < among.count; i++) {
        wd_entity entity = among.entities[i];
        found =
            (wd_entity_get(world, entity, WD_OWNER) || wd_entity_get(world, entity, WD_GROUP)) &&
            wd_member_find(delta->subscription, entity);
    }
    return found;
}

/* Whether the delta of some player could tell of a label. */
static bool may_tell_of_labels(wd_delta *delta, wd_changed reshaped) {
    wd_world *world = delta->state->world;
    uint64_t label_bits = delta->subscription->group->label_bits;
    /* Edits go by component, so the built-in ones' are first. */
    for (size_t i = 0; i < delta->edits.count && delta->edits.items[i].shown < WD_GROUP; i++) {
        if (label_bits >> delta->edits.items[i].shown & 1) {
            return true;
        }
    }
    return any_member_is_labelled(delta, reshaped) ||
           any_member_is_labelled(
               delta, (wd_changed){delta->entered.items, .count = delta->entered.count}) ||
           any_member_is_labelled(
               delta, wd_changed_values(&delta->changes, world, delta->since, WD_OWNER)) ||
           any_member_is_labelled(
               delta, wd_changed_values(&delta->changes, world, delta->since, WD_GROUP));
}

bool wd_sharing_follow(wd_sharing *sharing, wd_subscription *subscription, wd_cursor now,
                       wd_delta_body *body) {
    const wd_subscription_group *group = subscription->group;
    if (!has_company(subscription) || !group->leader || group->now != now.mark ||
        group->since != subscription->cursor.mark) {
        return false;
    }
    sharing->labelled.count = 0;
    if (group->label_bits && (group->changes_members || group->has_reshaped) &&
        !list_labelled(subscription, &sharing->labelled)) {
        return false;
    }
    if (group->changes_members) {
        copy_members(subscription, &sharing->labelled);
    }
    const uint8_t *data = group->body_bytes ? sharing->bodies.data + group->body_at : NULL;
    *body = (wd_delta_body){{data, group->body_bytes}, group->list_count, true};
    return true;
}

void wd_sharing_lead(wd_sharing *sharing, wd_delta *delta, wd_cursor now, wd_delta_body body) {
    const wd_subscription *subscription = delta->subscription;
    bool keeps_steps = subscription->member_words > 1 + subscription->mask_words;
    size_t comings = delta->entered.count + delta->left.count + delta->gone.count;
    bool changes_members = comings || delta->reshaped.count || (keeps_steps && delta->edits.count);
    if (!has_company(subscription) ||
        (changes_members &&
         (comings + delta->edits.count) * MEMBERS_FOR_A_CHANGE < wd_member_count(subscription))) {
        return;
    }
    wd_subscription_group *group = subscription->group;
    wd_changed reshaped = wd_changed_shapes(&delta->changes, delta->state->world, delta->since);
    if (group->label_bits && may_tell_of_labels(delta, reshaped)) {
        return;
    }
    group->has_reshaped = reshaped.count > 0;
    group->leader = subscription;
    group->since = subscription->cursor.mark;
    group->now = now.mark;
    group->changes_members = changes_members;
    group->body_at = sharing->bodies.size;
    group->body_bytes = body.bytes.size;
    group->list_count = body.list_count;
    wd_buffer_append(&sharing->bodies, body.bytes.data, body.bytes.size);
}

void wd_sharing_append(wd_sharing *sharing, wd_subscriber *subscriber, wd_delta_body body) {
    size_t size = body.bytes.size;
    /* A body near the connection's limit gets no gap, because it may yet be taken out again. */
    if (!body.is_shared || subscriber->gap.size || size < SMALLEST_GAP_BYTES ||
        size > subscriber->hard_bytes / 4) {
        wd_buffer_append(&subscriber->output, body.bytes.data, size);
        return;
    }
    size_t body_at = (size_t)((const uint8_t *)body.bytes.data - sharing->bodies.data);
    subscriber->gap = (wd_output_gap){subscriber->output.size, body_at, size};
    wd_buffer_extend(&subscriber->output, size);
    sharing->gaps++;
}

static void close_gap(wd_sharing *sharing, wd_subscriber *subscriber, uint8_t *output) {
    memcpy(output + subscriber->gap.at, sharing->bodies.data + subscriber->gap.body_at,
           subscriber->gap.size);
    subscriber->gap.size = 0;
    sharing->gaps--;
}

void wd_sharing_fill_gap(wd_sharing *sharing, wd_subscriber *subscriber) {
    close_gap(sharing, subscriber, subscriber->output.data);
}

wd_bytes wd_sharing_assemble(wd_sharing *sharing, wd_subscriber *subscriber) {
    const wd_buffer *output = &subscriber->output;
    size_t after = subscriber->gap.at + subscriber->gap.size;
    sharing->assembled.size = 0;
    uint8_t *whole = wd_buffer_extend(&sharing->assembled, output->size);
    memcpy(whole, output->data, subscriber->gap.at);
    memcpy(whole + after, output->data + after, output->size - after);
    close_gap(sharing, subscriber, whole);
    return wd_buffer_bytes(&sharing->assembled);
}

void wd_sharing_begin_round(wd_sharing *sharing, const wd_subscribers *subscribers) {
    for (size_t i = 0; sharing->gaps && i < subscribers->count; i++) {
        if (subscribers->items[i]->gap.size) {
            wd_sharing_fill_gap(sharing, subscribers->items[i]);
        }
    }
    sharing->gaps = 0; /* any others went with their subscribers */
    wd_buffer_reset(&sharing->bodies, KEPT_BYTES);
    wd_buffer_reset(&sharing->assembled, KEPT_BYTES);
}

void wd_sharing_free(wd_sharing *sharing) {
    wd_string_map_free(&sharing->groups);
    wd_vector_free(&sharing->labelled);
    wd_buffer_free(&sharing->bodies);
    wd_buffer_free(&sharing->assembled);
}
