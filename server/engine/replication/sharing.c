#include "replication/sharing.h"

/* Copying this many members takes about as long as working out the change to one. */
enum { MEMBERS_FOR_A_CHANGE = 64, KEPT_BYTES = 1 << 20 };

/* The subscriptions that ask one thing, and the last delta that one of them led. */
struct wd_likeness {
    wd_buffer key;
    size_t subscriptions;

    const wd_subscription *leader; /* NULL if there is none */
    wd_mark since, now;
    bool changes_members;
    size_t body_at, body_bytes, list_count;
};

static bool may_differ_by_player(const wd_subscription *subscription) {
    bool differs = subscription->entering->is_restricted;
    for (size_t i = 0; i < subscription->shown.count; i++) {
        differs |= subscription->shown.items[i].component->policy.read != WD_READ_ALL;
    }
    return differs;
}

void wd_sharing_join(wd_sharing *sharing, wd_subscription *subscription) {
    bool is_players = wd_session_viewer(subscription->session) != NULL;
    /* With a margin, who is a member depends on where each has been. */
    if (!subscription->entering || subscription->entering != subscription->staying ||
        (is_players && may_differ_by_player(subscription))) {
        return;
    }
    wd_buffer key = {0};
    const uint64_t options[] = {is_players, subscription->is_packed, subscription->has_select,
                                subscription->period_ns};
    wd_buffer_append(&key, options, sizeof options);
    wd_write_sized(&key, wd_buffer_bytes(&subscription->query));
    wd_write_sized(&key, wd_buffer_bytes(&subscription->select));
    wd_likeness *likeness = wd_names_find(&sharing->likenesses, wd_buffer_bytes(&key));
    if (likeness) {
        wd_buffer_free(&key);
    } else {
        likeness = WD_NEW(wd_likeness);
        likeness->key = key;
        wd_names_put(&sharing->likenesses, wd_buffer_bytes(&key), likeness);
    }
    likeness->subscriptions++;
    subscription->likeness = likeness;
}

void wd_sharing_leave(wd_sharing *sharing, wd_subscription *subscription) {
    wd_likeness *likeness = subscription->likeness;
    subscription->likeness = NULL;
    if (likeness && --likeness->subscriptions == 0) {
        wd_names_put(&sharing->likenesses, wd_buffer_bytes(&likeness->key), NULL);
        wd_buffer_free(&likeness->key);
        free(likeness);
    } else if (likeness && likeness->leader == subscription) {
        likeness->leader = NULL;
    }
}

static bool has_company(const wd_subscription *subscription) {
    return subscription->likeness && !subscription->sight_serial &&
           subscription->likeness->subscriptions > 1;
}

bool wd_sharing_follow(const wd_sharing *sharing, wd_subscription *subscription, wd_cursor now,
                       wd_delta_body *body) {
    const wd_likeness *likeness = subscription->likeness;
    if (!has_company(subscription) || !likeness->leader || likeness->now != now.mark ||
        likeness->since != subscription->cursor.mark) {
        return false;
    }
    if (likeness->changes_members) {
        const wd_ids *members = &likeness->leader->members;
        subscription->members.count = 0;
        wd_ids_append(&subscription->members, members->items, members->count);
    }
    const uint8_t *data = likeness->body_bytes ? sharing->bodies.data + likeness->body_at : NULL;
    *body = (wd_delta_body){{data, likeness->body_bytes}, likeness->list_count};
    return true;
}

void wd_sharing_lead(wd_sharing *sharing, const wd_delta *delta, wd_cursor now,
                     wd_delta_body body) {
    const wd_subscription *subscription = delta->subscription;
    bool keeps_steps = subscription->member_words > 1 + subscription->mask_words;
    size_t comings = delta->entered.count + delta->left.count + delta->gone.count;
    bool changes_members = comings || delta->reshaped.count || (keeps_steps && delta->edits.count);
    if (!has_company(subscription) ||
        (changes_members &&
         (comings + delta->edits.count) * MEMBERS_FOR_A_CHANGE < wd_member_count(subscription))) {
        return;
    }
    wd_likeness *likeness = subscription->likeness;
    likeness->leader = subscription;
    likeness->since = subscription->cursor.mark;
    likeness->now = now.mark;
    likeness->changes_members = changes_members;
    likeness->body_at = sharing->bodies.size;
    likeness->body_bytes = body.bytes.size;
    likeness->list_count = body.list_count;
    wd_buffer_append(&sharing->bodies, body.bytes.data, body.bytes.size);
}

void wd_sharing_end_round(wd_sharing *sharing) {
    wd_buffer_reset(&sharing->bodies, KEPT_BYTES);
}

void wd_sharing_free(wd_sharing *sharing) {
    wd_names_free(&sharing->likenesses);
    wd_buffer_free(&sharing->bodies);
}
