/* What the clients ask, and what they may rely on in the answers. */
#include <inttypes.h>
#include <stdio.h>

#include "protocol/message.h"
#include "storm.h"

enum { MOST_AWAITED = 40 };

static const struct {
    const char *identity, *role;
} people[CLIENT_COUNT] = {{"root", "admin"}, {"shop", "service"}, {"eye", "viewer"},
                          {"ann", "player"}, {"bob", "player"},   {"snob", "player"}};

static bool is_called(const client *self, const char *identity) {
    return strcmp(people[self->number].identity, identity) == 0;
}

static void ask(client *self, purpose why, uint64_t number, const char *method, value args) {
    awaited asked = {++self->world->storm->last_id, why, number};
    wd_bytes packed = trail_note(self->world->name,
                                 LIST(natural(WD_REQUEST), natural(asked.id), text(method), args));
    trail_count();
    wd_buffer_append(&self->link.to_send, packed.data, packed.size);
    wd_vector_push(&self->link.awaited, asked);
}

void traffic_join(client *self) {
    self->connections++;
    for (size_t i = 0; i < self->trades.count; i++) {
        self->trades.items[i].is_awaited = false;
    }
    ask(self, JOIN, 0, "join",
        LIST(text(self->world->name), MAP({"identity", text(people[self->number].identity)},
                                          {"role", text(people[self->number].role)})));
}

static void subscribe(client *self) {
    storm *weather = self->world->storm;
    view of = one_in(weather, 3) ? THE_RICH : EVERYTHING;
    value options = MAP({"format", text(one_in(weather, 2) ? "plain" : "packed")});
    put(&options, "rate", one_in(weather, 4) ? natural(3) : NIL);
    ask(self, SUBSCRIBE, is_called(self, "snob") ? THE_RICH : of, "subscribe",
        LIST(query_of(of), options));
}

static bool spoils(uint64_t trade_number) {
    return trade_number % 5 == 4;
}

static void send_trade(client *self, uint64_t number) {
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, number);
    self->trades.items[number].is_awaited = true;
    ask(self, TRADE, number, "call",
        LIST(text("trade"),
             MAP({"client", natural(self->number)}, {"to", natural(number % CLIENT_COUNT)},
                 {"number", natural(number)}, {"spoils", truth(spoils(number))}),
             MAP({"key", text(key)})));
}

void traffic_stamp(client *self) {
    uint64_t stamp = ++self->link.stamps;
    ask(self, STAMP, stamp, "call",
        LIST(text("stamp"),
             MAP({"client", natural(self->number)}, {"connection", natural(self->connections)},
                 {"stamp", natural(stamp)})));
}

void traffic_control(client *self, const char *method) {
    ask(self, CONTROL, 0, method, NO_ITEMS);
}

static void send_as_admin(client *self) {
    static const char *const methods[] = {"pause",  "resume", "resume",   "resume", "resume",
                                          "resume", "step",   "snapshot", "reload"};
    storm *weather = self->world->storm;
    if (one_in(weather, 3)) {
        traffic_control(self, methods[below(weather, WD_COUNT(methods))]);
        return;
    }
    value forge = LIST(text("set"), LIST(query_of(THE_RICH), MAP({"Gold", natural(1000)})));
    value plant = LIST(text("create"), LIST(MAP({"Gold", natural(1)})));
    value fail = LIST(text("expect"), LIST(integer(-1), LIST(text("Vault"))));
    ask(self, SPOIL, 0, "batch", LIST(LIST(forge, plant, fail)));
}

static void send_something(client *self) {
    storm *weather = self->world->storm;
    uint32_t choice =
        is_called(self, "eye") ? 0 : below(weather, is_called(self, "root") ? 12 : 10);
    if (choice < 2) {
        value own_book = LIST(text("Book.client"), text("="), natural(self->number));
        ask(self, PEEK, 0, "query", LIST(MAP({"where", LIST(own_book)})));
    } else if (choice < 4) {
        traffic_stamp(self);
    } else if (choice < 5 && self->trades.count) {
        send_trade(self, below(weather, self->trades.count));
    } else if (choice < 8) {
        wd_vector_push(&self->trades, (trade){0});
        send_trade(self, self->trades.count - 1);
    } else if (choice < 9) {
        uint64_t birth = weather->last_id;
        ask(self, MINT, birth, "call", LIST(text("mint"), MAP({"birth", natural(birth)})));
    } else if (choice < 10) {
        uint32_t to = below(weather, 3 * WORLD_COUNT + 1) / 3;
        value args = MAP({"client", natural(self->number)},
                         {"to", text(to < WORLD_COUNT ? weather->worlds[to].name : "nowhere")});
        put(&args, "bounces", truth(one_in(weather, 8)));
        ask(self, REMIT, 0, "call", LIST(text("remit"), args));
    } else {
        send_as_admin(self);
    }
}

void traffic_send(client *self) {
    storm *weather = self->world->storm;
    connection *link = &self->link;
    if (!link->has_joined || link->awaited.count - link->answered > MOST_AWAITED ||
        !one_in(weather, 20)) {
        return;
    }
    if (!link->subscription && link->answered == link->awaited.count) {
        subscribe(self);
    }
    for (size_t i = 0; i < self->trades.count; i++) {
        if (!self->trades.items[i].is_settled && !self->trades.items[i].is_awaited) {
            send_trade(self, i);
        }
    }
    for (uint32_t left = weather->has_traffic ? 1 + below(weather, one_in(weather, 10) ? 16 : 3)
                                              : 0;
         left > 0; left--) {
        send_something(self);
    }
}

bool traffic_is_settled(const client *self) {
    bool is_settled = self->link.subscription && self->link.answered == self->link.awaited.count;
    for (size_t i = 0; i < self->trades.count; i++) {
        is_settled &= self->trades.items[i].is_settled;
    }
    return is_settled;
}

static void take_refusal(client *self, awaited asked, value error) {
    tally *counts = self->world->storm->tally;
    value code = get(error, "code");
    bool is_meant = (asked.purpose == TRADE && spoils(asked.number) && says(code, "rejected")) ||
                    (asked.purpose == SPOIL && says(code, "precondition_failed"));
    REQUIRE(is_meant || says(code, "storage_error") || says(code, "overloaded") ||
                (asked.purpose == CONTROL && says(code, "conflict")),
            "request %" PRIu64 " fails with %s", asked.id, shown(error));
    counts->undone_writes += is_meant;
    counts->storage_errors += says(code, "storage_error");
    counts->overloads += says(code, "overloaded");
    if (asked.purpose == STAMP && says(code, "storage_error")) {
        self->link.doubtful_stamp = asked.number;
    }
    if (asked.purpose == TRADE) {
        self->trades.items[asked.number].is_awaited = false;
        self->trades.items[asked.number].is_settled |= is_meant;
    }
}

static void take_trade(client *self, uint64_t number, value result) {
    trade *one = &self->trades.items[number];
    uint64_t count = natural_of(get(result, "trades"));
    REQUIRE(!spoils(number) && (!one->is_settled || one->result == count),
            "the trade %" PRIu64 " gave %" PRIu64 " before, and now %s", number, one->result,
            shown(result));
    ++*(one->is_settled ? &self->world->storm->tally->retries_answered
                        : &self->world->storm->tally->trades);
    *one = (trade){.result = count, .is_settled = true};
}

static void take_peek(const client *self, value result) {
    value book = get(item(item(get(result, "rows"), 0), 1), "Book");
    bool is_ours = natural_of(get(book, "connection")) == self->connections;
    uint64_t stamp = is_ours ? natural_of(get(book, "stamp")) : 0, least = self->link.last_stamp;
    REQUIRE(is_nil(book) ? is_called(self, "snob")
                         : stamp >= least && stamp <= WD_MAX(least, self->link.doubtful_stamp),
            "a read after stamp %" PRIu64 " of connection %" PRIu64 " sees %s",
            self->link.last_stamp, self->connections, shown(result));
}

static void take_epoch(world *self, uint64_t epoch) {
    REQUIRE(epoch != self->epoch_before && (!self->epoch || self->epoch == epoch),
            "%s has the epoch %" PRIu64 " of another opening", self->name, epoch);
    self->epoch = epoch;
}

static void take_result(client *self, awaited asked, value result) {
    world *home = self->world;
    switch (asked.purpose) {
    case JOIN:
        self->link.has_joined = true;
        take_epoch(home, natural_of(get(result, "epoch")));
        return;
    case SUBSCRIBE:
        self->link.subscription = natural_of(result);
        self->link.view = (view)asked.number;
        return;
    case PEEK: take_peek(self, result); return;
    case SPOIL: trail_fail("a batch whose `expect` cannot hold gives %s", shown(result));
    case STAMP: self->link.last_stamp = asked.number; break;
    case TRADE: take_trade(self, asked.number, result); break;
    case MINT: audit_birth(home, natural_of(get(result, "entity")), (double)asked.number); break;
    default: break;
    }
    uint64_t tick = natural_of(is_map(result) ? get(result, "tick") : result);
    REQUIRE(tick <= home->disk.tick,
            "%s answers a write of tick %" PRIu64 " with only tick %" PRIu64 " on disk", home->name,
            tick, home->disk.tick);
    home->replied_tick = WD_MAX(home->replied_tick, tick);
}

static void take_notification(client *self, value message) {
    connection *link = &self->link;
    value argument = item(item(message, 2), 0);
    if (says(item(message, 1), "closing")) {
        link->was_warned = true;
        self->world->storm->tally->slow_readers_closed += says(get(argument, "code"), "overloaded");
    } else if (says(item(message, 1), "event")) {
        uint64_t run = natural_of(get(get(argument, "payload"), "number"));
        REQUIRE(!link->last_run || run == link->last_run + 1,
                "event %" PRIu64 " follows event %" PRIu64, run, link->last_run);
        link->last_run = run;
    } else {
        REQUIRE(link->subscription && delta_subscription(message) == link->subscription,
                "nobody asked for %s", shown(message));
        uint64_t tick_before = link->copy.status.tick;
        copy_apply(&link->copy, message);
        link->copy.departures.count = 0;
        self->world->storm->tally->merged_deltas +=
            tick_before && link->copy.status.tick > tick_before + 10;
        audit_delta(self);
    }
}

void traffic_receive(client *self, value message) {
    connection *link = &self->link;
    trail_detail(self->world->name, message);
    REQUIRE(!link->was_warned, "%s comes after `closing`", shown(message));
    if (natural_of(item(message, 0)) == WD_NOTIFICATION) {
        take_notification(self, message);
        return;
    }
    REQUIRE(link->answered < link->awaited.count &&
                link->awaited.items[link->answered].id == natural_of(item(message, 1)),
            "%s is out of order", shown(message));
    awaited asked = link->awaited.items[link->answered++];
    self->world->storm->tally->replies++;
    is_nil(item(message, 2)) ? take_result(self, asked, item(message, 3))
                             : take_refusal(self, asked, item(message, 2));
}

void traffic_check_trades(const client *self) {
    uint64_t count = 0, sum = 0;
    for (size_t i = 0; i < self->trades.count; i++) {
        count += !spoils(i);
        sum += spoils(i) ? 0 : i;
    }
    value rows = audit_rows(self->world), book = NIL;
    for (size_t i = 0; i < size_of(rows); i++) {
        value other = get(item(item(rows, i), 1), "Book");
        book = same(natural(self->number), get(other, "client")) ? other : book;
    }
    REQUIRE(same(at_least(MAP({"trades", natural(count)}, {"sum", natural(sum)})), book),
            "%" PRIu64 " trades were acknowledged in %s, but the book says %s", count,
            self->world->name, shown(book));
}
