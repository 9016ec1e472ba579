#include "replication/subscription.h"

#include "methods/rows.h"
#include "replication/publisher.h"

enum { MOST_STEP_WORDS = 32 };

static void add_shown(wd_subscription *subscription, const wd_registration *component) {
    if (component && (!wd_subscriber_viewer(subscription->subscriber) ||
                      component->policy.read != WD_READ_SERVER)) {
        wd_vector_push(&subscription->shown, (wd_shown){.component = component});
    }
}

static int compare_shown(const void *a, const void *b) {
    return (int)((const wd_shown *)a)->component->id - (int)((const wd_shown *)b)->component->id;
}

/* A selected component that is no longer there is left out. */
static void list_shown(wd_subscription *subscription) {
    const wd_schema *schema = subscription->subscriber->publisher->state->schema;
    subscription->shown.count = 0;
    for (size_t id = 1; !subscription->has_select && id < schema->by_id.count; id++) {
        add_shown(subscription, schema->by_id.items[id]);
    }
    for (wd_reader names = wd_reader_of(wd_buffer_bytes(&subscription->select)); names.left;) {
        add_shown(subscription, wd_schema_by_name(schema, wd_read_sized(&names), NULL));
    }
    wd_sort(subscription->shown.items, subscription->shown.count, sizeof(wd_shown), compare_shown);
}

static void lay_out_members(wd_subscription *subscription) {
    subscription->mask_words = wd_bits_words(subscription->shown.count);
    size_t first_step = 1 + subscription->mask_words, words = first_step;
    for (size_t i = 0; subscription->is_packed && i < subscription->shown.count; i++) {
        wd_shown *shown = &subscription->shown.items[i];
        size_t floats = wd_packed_count_floats(shown->component->type, &shown->is_all_floats);
        shown->is_all_floats &= floats <= WD_MOST_MOVED_FLOATS;
        if (shown->component->policy.precision > 0 && floats <= WD_MOST_MOVED_FLOATS &&
            words + floats <= first_step + MOST_STEP_WORDS) {
            shown->steps_at = (uint32_t)words;
            shown->step_count = (uint32_t)floats;
            words += floats;
        }
    }
    subscription->member_words = words;
}

static void drop_queries(wd_subscription *subscription) {
    wd_sharing_leave(&subscription->subscriber->publisher->sharing, subscription);
    if (subscription->staying != subscription->entering) {
        wd_prepared_query_free(subscription->staying);
    }
    wd_prepared_query_free(subscription->entering);
    subscription->entering = subscription->staying = NULL;
}

static bool compile(wd_subscription *subscription, wd_error *error) {
    wd_publisher *publisher = subscription->subscriber->publisher;
    wd_bytes query = wd_buffer_bytes(&subscription->query);
    wd_call call = wd_call_of_client(publisher->runtime->ops,
                                     wd_subscriber_viewer(subscription->subscriber), NULL, error);
    drop_queries(subscription);
    subscription->entering = subscription->staying = wd_prepared_query_make_packed(&call, query);
    if (subscription->entering && subscription->entering->filter.near && subscription->margin > 0) {
        subscription->staying = wd_prepared_query_make_packed(&call, query);
        subscription->staying->near.radius += subscription->margin;
    }
    subscription->schema_edits = publisher->state->schema->edits.count;
    subscription->public_owners = publisher->state->public_owners;
    list_shown(subscription);
    lay_out_members(subscription);
    wd_sharing_join(&publisher->sharing, subscription);
    return subscription->entering != NULL;
}

void wd_subscription_reset(wd_subscription *subscription) {
    wd_vector_free(&subscription->members);
    subscription->horizon = 0;
    subscription->is_reset = !subscription->is_first;
    compile(subscription, &(wd_error){0});
}

static void free_subscription(wd_subscription *subscription) {
    drop_queries(subscription);
    wd_buffer_free(&subscription->query);
    wd_buffer_free(&subscription->select);
    wd_vector_free(&subscription->shown);
    wd_vector_free(&subscription->members);
    free(subscription);
}

static bool read_options(wd_call *call, wd_subscription *subscription) {
    const msgpack_object *rate = wd_call_option(call, "rate"),
                         *select = wd_call_option(call, "select");
    double rate_hz = 0;
    unsigned format = 0;
    wd_terms selected = {0};
    if (!wd_call_amount(call, rate, "rate", &rate_hz) ||
        !wd_call_amount(call, wd_call_option(call, "margin"), "margin", &subscription->margin) ||
        !wd_call_choice(call, wd_call_option(call, "format"), "format", "plain packed", &format) ||
        (select && !wd_call_select(call, select, &selected))) {
        return false;
    }
    for (size_t i = 0; i < selected.count; i++) {
        wd_write_sized(&subscription->select,
                       wd_bytes_of(wd_component_name(call->world, selected.ids[i])));
    }
    subscription->has_select = select != NULL;
    subscription->is_packed = format == 1;
    subscription->period_ns = rate_hz > 0 ? (uint64_t)WD_MIN(1e9 / rate_hz, 1e18) : 0;
    return !rate || rate_hz > 0 || wd_fail(call->error, WD_BAD_REQUEST, "rate must be above zero");
}

static bool check_room(const wd_subscriber *subscriber, wd_call *call) {
    const wd_limits *limits = &call->state->limits;
    size_t count = subscriber->subscriptions.count + 1;
    const char *what = "the number of subscriptions on a connection";
    return (!call->viewer ||
            WD_WITHIN(limits, player_subscriptions, count, WD_OVERLOADED, what, call->error)) &&
           WD_WITHIN(limits, subscriptions, count, WD_OVERLOADED, what, call->error);
}

bool wd_subscribe(wd_subscriber *subscriber, wd_call *call, uint32_t *id) {
    wd_subscription *subscription = WD_NEW(wd_subscription);
    subscription->subscriber = subscriber;
    subscription->is_first = true;
    wd_pack_object(&subscription->query, &call->args.ptr[0]);
    if (!check_room(subscriber, call) || !wd_viewer_may_scan(call->viewer, call->error) ||
        !read_options(call, subscription) || !compile(subscription, call->error)) {
        free_subscription(subscription);
        return false;
    }
    do {
        subscriber->last_subscription = subscriber->last_subscription % WD_HIGHEST_SUBSCRIPTION + 1;
    } while (wd_subscription_find(subscriber, subscriber->last_subscription));
    *id = subscription->id = subscriber->last_subscription;
    wd_vector_push(&subscriber->subscriptions, subscription);
    wd_pack_uint(call->out, subscription->id);
    return true;
}

wd_subscription *wd_subscription_find(const wd_subscriber *subscriber, uint64_t id) {
    for (size_t i = 0; i < subscriber->subscriptions.count; i++) {
        if (subscriber->subscriptions.items[i]->id == id) {
            return subscriber->subscriptions.items[i];
        }
    }
    return NULL;
}

bool wd_unsubscribe(wd_subscriber *subscriber, wd_call *call) {
    uint64_t id = 0;
    if (!wd_call_uint(call, &call->args.ptr[0], "the id", &id)) {
        return false;
    }
    wd_subscription *ended = wd_subscription_find(subscriber, id);
    if (!ended) {
        return wd_fail(call->error, WD_NOT_FOUND, "this connection has no subscription %" PRIu64,
                       id);
    }
    size_t kept = 0;
    for (size_t i = 0; i < subscriber->subscriptions.count; i++) {
        if (subscriber->subscriptions.items[i] != ended) {
            subscriber->subscriptions.items[kept++] = subscriber->subscriptions.items[i];
        }
    }
    subscriber->subscriptions.count = kept;
    free_subscription(ended);
    return wd_call_done(call);
}

size_t wd_subscriptions_bytes(const wd_subscriber *subscriber) {
    size_t bytes = 0;
    for (size_t i = 0; i < subscriber->subscriptions.count; i++) {
        bytes += subscriber->subscriptions.items[i]->members.capacity * sizeof(uint64_t) +
                 subscriber->subscriptions.items[i]->query.capacity;
    }
    return bytes;
}

void wd_subscriptions_free(wd_subscriber *subscriber) {
    for (size_t i = 0; i < subscriber->subscriptions.count; i++) {
        free_subscription(subscriber->subscriptions.items[i]);
    }
    wd_vector_free(&subscriber->subscriptions);
}
