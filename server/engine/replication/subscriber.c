#include "replication/subscriber.h"

#include "replication/publisher.h"

void wd_subscriber_init(wd_subscriber *subscriber, wd_publisher *publisher) {
    *subscriber = (wd_subscriber){.publisher = publisher, .index = publisher->subscribers.count};
    wd_vector_push(&publisher->subscribers, subscriber);
}

void wd_subscriber_close(wd_subscriber *subscriber) {
    subscriber->is_closed = true;
    subscriber->gap.size = 0;
    wd_buffer_free(&subscriber->output);
    wd_subscriptions_free(subscriber);
}

void wd_subscriber_free(wd_subscriber *subscriber) {
    wd_subscribers *all = &subscriber->publisher->subscribers;
    all->items[subscriber->index] = all->items[--all->count];
    all->items[subscriber->index]->index = subscriber->index;
    if (subscriber->ready_at) {
        subscriber->publisher->ready.items[subscriber->ready_at - 1] = NULL;
    }
    wd_subscriber_close(subscriber);
    wd_map_free(&subscriber->deaths_seen);
}

void wd_subscriber_mark_ready(wd_subscriber *subscriber) {
    if (!subscriber->ready_at) {
        wd_vector_push(&subscriber->publisher->ready, subscriber);
        subscriber->ready_at = subscriber->publisher->ready.count;
    }
}

wd_subscriber *wd_publisher_take_ready(wd_publisher *publisher) {
    while (publisher->ready_taken < publisher->ready.count) {
        wd_subscriber *subscriber = publisher->ready.items[publisher->ready_taken++];
        if (subscriber) {
            subscriber->ready_at = 0;
            return subscriber;
        }
    }
    publisher->ready.count = publisher->ready_taken = 0;
    return NULL;
}

wd_buffer *wd_subscriber_output(wd_subscriber *subscriber) {
    if (subscriber->gap.size) {
        wd_sharing_fill_gap(&subscriber->publisher->sharing, subscriber);
    }
    return &subscriber->output;
}

wd_bytes wd_subscriber_take_output(wd_subscriber *subscriber) {
    wd_bytes taken = subscriber->gap.size
                         ? wd_sharing_assemble(&subscriber->publisher->sharing, subscriber)
                         : wd_buffer_bytes(&subscriber->output);
    subscriber->output.size = 0;
    return taken;
}
