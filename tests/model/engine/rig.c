#include "rig.h"

#include "protocol/message.h"
#include "support/trail.h"

static void forget(rig *self, client *leaving) {
    for (size_t i = 0; i < MOST_SUBSCRIPTIONS; i++) {
        copy_free(&leaving->subscriptions[i].copy);
    }
    if (leaving->session && leaving->caller.role == PLAYER) {
        model_disconnect(&self->model, &leaving->caller);
    }
    *leaving = (client){.caller = leaving->caller, .replies = NO_ITEMS, .events = NO_ITEMS};
}

void rig_disconnect(rig *self, client *leaving) {
    trail_note(leaving->caller.identity, text("disconnects"));
    wd_session_release(leaving->session);
    forget(self, leaving);
}

void rig_close(rig *self) {
    wd_engine_destroy(self->engine);
    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        forget(self, &self->clients[i]);
    }
}

sent rig_send(rig *self, client *from, operation op, bool wants_reply) {
    sent made = {from, op, wants_reply ? ++self->last_id : 0};
    value message = wants_reply ? LIST(natural(WD_REQUEST), natural(made.id), op.method, op.args)
                                : LIST(natural(WD_NOTIFICATION), op.method, op.args);
    trail_count();
    wd_session_receive(from->session, trail_note(from->caller.identity, message));
    return made;
}

static subscription *subscription_of(client *self, uint64_t id) {
    for (size_t i = 0; i < MOST_SUBSCRIPTIONS; i++) {
        if (self->subscriptions[i].id == id) {
            return &self->subscriptions[i];
        }
    }
    return NULL;
}

static void take_delta(client *self, value message) {
    uint64_t id = delta_subscription(message);
    subscription *watched = subscription_of(self, id);
    value last_result = item(item(self->replies, size_of(self->replies) - 1), 3);
    if (!watched && natural_of(last_result) == id && (watched = subscription_of(self, 0))) {
        *watched = (subscription){.id = id, .is_new = true};
    }
    REQUIRE(watched, "%s got a delta for no subscription of theirs", self->caller.identity);
    REQUIRE(watched->is_new || size_of(self->replies) == self->next_reply ||
                !is_nil(get(watched->options, "rate")),
            "%s got a delta after the reply to a write of its tick", self->caller.identity);
    copy_apply(&watched->copy, message);
    watched->deltas++;
}

static void read_output(client *self) {
    wd_buffer *output = wd_session_output(self->session);
    value message;
    for (size_t at = 0; unpack_next(wd_buffer_bytes(output), &at, &message);) {
        trail_detail(self->caller.identity, message);
        if (delta_subscription(message)) {
            take_delta(self, message);
        } else if (says(item(message, 1), "event")) {
            push(&self->events, item(item(message, 2), 0));
        } else {
            push(&self->replies, message);
        }
    }
    output->size = 0;
}

void rig_run(rig *self, uint64_t elapsed_ns) {
    self->now_ns += elapsed_ns;
    self->model.unix_seconds = rig_now(self).unix_seconds;
    for (bool is_busy = true; is_busy;) {
        is_busy = wd_engine_advance(self->engine, rig_now(self)) <= self->now_ns;
        const wd_host_request *asked = wd_engine_take_host_request(self->engine);
        if (asked) {
            rig_serve(self, asked);
            is_busy = true;
        }
        const wd_commit *commit = wd_engine_take_commit(self->engine);
        if (commit) {
            rig_store(self, commit);
            wd_engine_commit_done(self->engine);
            is_busy = true;
        }
        for (wd_session *ready; (ready = wd_engine_take_ready(self->engine));) {
            read_output(wd_session_user(ready));
        }
    }
}

sent rig_ask(rig *self, client *from, const char *method, value args) {
    sent asked = rig_send(self, from, (operation){text(method), args}, true);
    rig_run(self, 0);
    return asked;
}

value rig_reply(sent request_sent) {
    client *from = request_sent.from;
    value reply = item(from->replies, from->next_reply++);
    REQUIRE(same(natural(request_sent.id), item(reply, 1)), "%s's %s is answered by %s",
            from->caller.identity, shown(request_sent.op.method), shown(reply));
    return reply;
}

value rig_result(sent request_sent) {
    value reply = rig_reply(request_sent);
    REQUIRE(is_nil(item(reply, 2)), "%s fails: %s", shown(request_sent.op.method), shown(reply));
    return item(reply, 3);
}

static void compare_notification(client *from, const request *modelled, value method) {
    tally("notification", modelled->faults ? "failed" : "ok");
    if (modelled->faults) {
        value notice = item(from->replies, from->next_reply++), error = item(item(notice, 2), 0);
        REQUIRE(says(item(notice, 1), "error") && same(method, get(error, "method")),
                "the failure of the notification %s is told as %s", shown(method), shown(notice));
        compare_reply(modelled, method, NIL, error, NIL);
    }
}

value rig_compare(rig *self, sent request_sent) {
    client *from = request_sent.from;
    operation op = request_sent.op;
    value reply = request_sent.id ? rig_reply(request_sent) : NIL;
    request modelled = {.model = &self->model, .caller = &from->caller, .answer = item(reply, 3)};
    trail_checking(LIST(text(from->caller.identity), natural(request_sent.id), op.method, op.args));
    value expected = model_request(&modelled, op.method, op.args);
    if (request_sent.id) {
        compare_reply(&modelled, op.method, expected, item(reply, 2), item(reply, 3));
    } else {
        compare_notification(from, &modelled, op.method);
    }
    if (says(op.method, "call") && from->caller.role != VIEWER && find(item(op.args, 2), "seq")) {
        from->seq = natural_of(get(item(op.args, 2), "seq"));
        self->seq_changed = true;
    }
    if (says(op.method, "subscribe") && !modelled.faults) {
        subscription *made = subscription_of(from, natural_of(item(reply, 3)));
        REQUIRE(made && made->is_new, "no first delta follows the reply to subscribe");
        made->query = *keep(item(op.args, 0));
        made->options = *keep(item(op.args, 1));
        value names = NO_ITEMS;
        EACH_SLOT(slot, read_slots(&modelled, get(made->options, "select"))) {
            push(&names, text(self->model.schema->components[slot].name));
        }
        made->select = find(made->options, "select") ? *keep(names) : NIL;
    }
    trail_checking(NIL);
    return item(reply, 3);
}

void rig_end_round(rig *self) {
    bool is_news = self->model.changes != self->changes_compared || self->seq_changed;
    for (client *one = self->clients; one < self->clients + CLIENT_COUNT; one++) {
        if (one->session) {
            REQUIRE(one->next_reply == size_of(one->replies), "%s did not ask for %s",
                    one->caller.identity, shown(item(one->replies, one->next_reply)));
            compare_events(&self->model, one);
            compare_copies(&self->model, one, is_news, self->now_ns);
        }
        one->replies = one->events = NO_ITEMS;
        one->next_reply = 0;
    }
    self->changes_compared = self->model.changes;
    self->seq_changed = false;
    self->model.events = NULL;
    values_sweep();
}
