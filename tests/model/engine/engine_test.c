/* Random requests from every role, against the engine and against a naive model of the manual. */
#include <criterion/criterion.h>
#include <inttypes.h>

#include "base/map.h"
#include "rig.h"
#include "support/seeds.h"
#include "support/trail.h"

enum { OPERATIONS_PER_SEED = 4000, CI_SEEDS = 40 };

static const caller callers[CLIENT_COUNT] = {
    {"root", ADMIN}, {"ops", ADMIN},  {"eye", VIEWER}, {"shop", SERVICE},
    {"ann", PLAYER}, {"ann", PLAYER}, {"bob", PLAYER}, {"cy", PLAYER},
};

/* An unordered query that is paged through while the world changes. */
typedef struct pager {
    client *reader; /* NULL if there is none */
    value query, after;
    wd_map steady; /* the entities that have matched at every page, and how often each came */
} pager;

/* An export, and the model as it was then. */
typedef struct archive {
    value records;
    const model *world; /* NULL before the first */
} archive;

static client *some_client(rig *self) {
    client *one = &self->clients[below(&self->generator, CLIENT_COUNT)];
    one = one->session ? one : self->clients;
    begin_request(&self->generator, &one->caller);
    return one;
}

static void read_at_once(rig *self, client *from, operation op) {
    rig_compare(self, rig_ask(self, from, op.method.via.str.ptr, op.args));
    rig_end_round(self);
}

/* Returns whether the world is running as the tick begins. */
static bool begin_tick(rig *self) {
    self->model.tick++;
    self->model.in_tick = true;
    return !self->model.is_paused;
}

static void end_tick(rig *self, bool was_running) {
    model_end_tick(&self->model, was_running && !self->model.is_paused);
    rig_end_round(self);
}

/* Without its reply, the model could not know what ids a request was given. */
static bool may_go_unanswered(operation op) {
    return says(op.method, "set") || says(op.method, "remove") || says(op.method, "attach");
}

static size_t send_burst(rig *self, client *from, sent *burst) {
    generator *source = &self->generator;
    size_t count = 1 + below(source, from->caller.role == ADMIN ? 8 : 3);
    for (size_t i = 0; i < count; i++) {
        begin_request(source, &from->caller);
        operation op = i == 0 || !one_in(source, 4) ? some_write(source) : some_read(source);
        burst[i] = rig_send(self, from, op, !may_go_unanswered(op) || !one_in(source, 8));
    }
    return count;
}

static void tick_round(rig *self) {
    generator *source = &self->generator;
    sent requests[MOST_SENT];
    size_t count = 0;
    unsigned writers = 0;
    for (uint32_t left = below(source, 4) + self->model.is_paused; left > 0; left--) {
        client *from = one_in(source, 2) ? &self->clients[0] : some_client(self);
        if (!(writers >> (from - self->clients) & 1)) {
            writers |= 1U << (from - self->clients);
            count += send_burst(self, from, requests + count);
        }
    }
    /* Writes that wait for the tick are not yet to be seen. */
    client *reader = some_client(self);
    if (!self->model.is_paused && !(writers >> (reader - self->clients) & 1)) {
        operation op = some_read(source);
        rig_compare(self, rig_ask(self, reader, op.method.via.str.ptr, op.args));
    }
    rig_run(self, TICK_NS);
    bool was_running = begin_tick(self);
    for (size_t i = 0; i < count; i++) {
        rig_compare(self, requests[i]);
    }
    end_tick(self, was_running);
}

static void join(rig *self, client *joining) {
    static const char *const role_names[] = {"admin", "viewer", "service", "player"};
    const caller *who = &joining->caller;
    value expected = MAP({"identity", text(who->identity)}, {"role", text(role_names[who->role])});
    joining->session = wd_session_open(self->engine, joining, NULL);
    sent asked =
        rig_send(self, joining, (operation){text("join"), LIST(text(self->name), expected)}, true);
    rig_run(self, who->role == PLAYER ? TICK_NS : 0);
    REQUIRE(same(at_least(expected), rig_result(asked)), "join gives another identity or role");
    tally("join", "ok");
    if (who->role == PLAYER) {
        bool was_running = begin_tick(self);
        model_connect(&self->model, who);
        end_tick(self, was_running);
    } else {
        rig_end_round(self);
    }
}

/* The first admin stays, to do what others cannot. */
static void come_or_go(rig *self) {
    client *one = &self->clients[1 + below(&self->generator, CLIENT_COUNT - 1)];
    if (!one->session) {
        join(self, one);
    } else if (one_in(&self->generator, 6)) {
        rig_disconnect(self, one);
    }
}

static void change_subscription(rig *self) {
    client *from = some_client(self);
    subscription *one = &from->subscriptions[below(&self->generator, MOST_SUBSCRIPTIONS)];
    if (one->id) {
        rig_result(rig_ask(self, from, "unsubscribe", LIST(natural(one->id))));
        tally("unsubscribe", "ok");
        copy_free(&one->copy);
        *one = (subscription){0};
        rig_end_round(self);
    } else {
        read_at_once(self, from, some_subscription(&self->generator));
    }
}

static value modelled_rows(rig *self, client *reader, value about, value options) {
    request modelled = {.model = &self->model, .caller = &reader->caller};
    value rows = get(model_query(&modelled, LIST(about, options)), "rows");
    rows.type = MSGPACK_OBJECT_ARRAY;
    return modelled.faults ? NIL : rows;
}

static void page_in_order(rig *self) {
    client *reader = some_client(self);
    value about = some_query(&self->generator), after = NIL, rows = NO_ITEMS;
    value options = some_query_options(&self->generator, about);
    value expected = find(options, "order") ? modelled_rows(self, reader, about, options) : NIL;
    while (is_list(expected) && size_of(rows) <= size_of(expected)) {
        value paged = MAP({"order", get(options, "order")}, {"select", get(options, "select")},
                          {"limit", natural(1 + below(&self->generator, 12))}, {"after", after});
        value page = rig_result(rig_ask(self, reader, "query", LIST(about, paged)));
        for (size_t i = 0; i < size_of(get(page, "rows")); i++) {
            push(&rows, item(get(page, "rows"), i));
        }
        after = get(page, "next");
        if (is_nil(after)) {
            tally("paging", "ordered");
            break;
        }
    }
    REQUIRE(is_nil(expected) || same(expected, rows), "the pages should add up to\n  %s\nnot\n  %s",
            shown(expected), shown(rows));
    rig_end_round(self);
}

static void note_steady(pager *paging, value rows, bool is_first) {
    wd_map steady = {0};
    for (size_t i = 0; i < size_of(rows); i++) {
        uint64_t id = natural_of(item(item(rows, i), 0));
        const uint64_t *times = wd_map_find(&paging->steady, id);
        if (times || is_first) {
            *wd_map_insert(&steady, id) = is_first ? 0 : *times;
        }
    }
    wd_map_free(&paging->steady);
    paging->steady = steady;
}

static void page_on(rig *self, pager *paging) {
    if (!paging->reader || !paging->reader->session) {
        paging->reader = some_client(self);
        paging->query = *keep(some_query(&self->generator));
        paging->after = NIL;
    }
    value rows = modelled_rows(self, paging->reader, paging->query, NIL);
    if (is_nil(rows)) {
        paging->reader = NULL;
        return;
    }
    note_steady(paging, rows, is_nil(paging->after));
    value options = MAP({"limit", natural(4)}, {"after", paging->after});
    value page = rig_result(rig_ask(self, paging->reader, "query", LIST(paging->query, options)));
    for (size_t i = 0; i < size_of(get(page, "rows")); i++) {
        value row = item(get(page, "rows"), i);
        size_t at = 0;
        while (at < size_of(rows) && !same(item(rows, at), row)) {
            at++;
        }
        REQUIRE(at < size_of(rows) && i < 4, "a page should not have %s", shown(row));
        uint64_t *times = wd_map_find(&paging->steady, natural_of(item(row, 0)));
        times ? ++*times : 0;
    }
    paging->after = *keep(get(page, "next"));
    for (size_t i = 0; is_nil(paging->after) && i < paging->steady.capacity; i++) {
        wd_map_entry entry = paging->steady.entries[i];
        REQUIRE(!entry.key || entry.value == 1, "%" PRIu64 " came in %" PRIu64 " pages", entry.key,
                entry.value);
    }
    if (is_nil(paging->after)) {
        tally("paging", "unordered");
        paging->reader = NULL;
    }
    rig_end_round(self);
}

static void step(rig *self) {
    read_at_once(self, self->clients,
                 (operation){text("step"), LIST(natural(1 + below(&self->generator, 4)))});
}

static void reload(rig *self) {
    self->edition = below(&self->generator, EDITION_COUNT);
    trail_note("edition", natural(self->edition));
    value reply = rig_reply(rig_ask(self, self->clients, "reload", NO_ITEMS));
    request modelled = {.model = &self->model, .caller = &the_game};
    model_load(&modelled, self->edition);
    compare_reply(&modelled, text("reload"), MAP({"changes", something()}), item(reply, 2),
                  item(reply, 3));
    self->edition = self->model.edition;
    if (!modelled.faults) {
        model_end_tick(&self->model, false);
    }
    rig_end_round(self);
}

/* The ids of the built-in components and of the game's are the engine's to choose. */
static void learn_component_ids(rig *self) {
    value listed = get(rig_result(rig_ask(self, self->clients, "schema", NO_ITEMS)), "components");
    schema *known = (schema *)self->model.schema;
    for (size_t i = 0; i < size_of(listed); i++) {
        size_t slot = find_slot(known, get(item(listed, i), "name"));
        REQUIRE(slot != NO_SLOT, "the game has no component %s", shown(item(listed, i)));
        known->components[slot].id = natural_of(get(item(listed, i), "id"));
    }
    rig_end_round(self);
}

static void open_and_compare(rig *self) {
    rig_open(self);
    join(self, self->clients);
    read_at_once(self, self->clients, (operation){text("query"), LIST(NO_PAIRS)});
    read_at_once(self, self->clients, (operation){text("failures"), NO_ITEMS});
}

static void reopen(rig *self) {
    model_reopen(&self->model);
    open_and_compare(self);
    for (int i = 0; i < CLIENT_COUNT; i++) {
        come_or_go(self);
    }
}

/* A crash comes just after the reply to a write, so that nothing may be lost. */
static void restart(rig *self) {
    bool crashes = one_in(&self->generator, 2);
    if (crashes) {
        operation op = {text("destroy"), LIST(NO_ITEMS)};
        sent write = rig_send(self, self->clients, op, true);
        rig_run(self, TICK_NS);
        bool was_running = begin_tick(self);
        rig_compare(self, write);
        end_tick(self, was_running);
    } else {
        wd_engine_stop(self->engine);
        rig_run(self, 0);
        REQUIRE(wd_engine_stopped(self->engine), "the world does not stop");
    }
    trail_note("world", text(crashes ? "crashes" : "stops"));
    tally("restart", crashes ? "crashed" : "stopped");
    rig_close(self);
    model_forget_unsaved(&self->model);
    reopen(self);
}

static rig *create_rig(const char *name) {
    rig *self = WD_NEW(rig);
    self->name = name;
    self->generator.model = &self->model;
    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        self->clients[i] = (client){.caller = callers[i], .replies = NO_ITEMS, .events = NO_ITEMS};
    }
    return self;
}

static void snapshot(rig *self) {
    value label = one_in(&self->generator, 8) ? NIL : some_label(&self->generator);
    value options = MAP({"replace", truth(one_in(&self->generator, 2))});
    read_at_once(self, self->clients, (operation){text("snapshot"), LIST(label, options)});
}

/* Sends a request that gives nil, or that fails with `code` if there is no `source` for it. */
static bool ask_for_copy(rig *self, const char *method, value args, const model *source,
                         wd_code code) {
    value reply = rig_reply(rig_ask(self, self->clients, method, args));
    compare_reply(&(request){.faults = source ? 0 : 1U << code}, text(method), NIL, item(reply, 2),
                  item(reply, 3));
    if (!source) {
        rig_end_round(self);
    }
    return source;
}

static void go_back(rig *self, const model *past, const char *method) {
    for (client *one = self->clients; one < self->clients + CLIENT_COUNT; one++) {
        value notice = item(one->replies, one->next_reply);
        REQUIRE(!one->session || (says(item(notice, 1), "closing") &&
                                  says(get(item(item(notice, 2), 0), "code"), "reopening")),
                "%s is told of the %s by %s", one->caller.identity, method, shown(notice));
    }
    rig_close(self);
    model_go_back(&self->model, past, method);
    reopen(self);
}

static void restore(rig *self) {
    value label = some_label(&self->generator);
    const model *past = model_point(&self->model, label);
    if (ask_for_copy(self, "restore", LIST(MAP({"label", label})), past, WD_NOT_FOUND)) {
        if (strncmp(label.via.str.ptr, "before-", strlen("before-")) == 0) {
            tally("restore", "undone");
        }
        go_back(self, past, "restore");
    }
}

/* The fork runs for long enough to show the messages and waits that it inherited. */
static void fork_and_step(rig *self) {
    value label = one_in(&self->generator, 2) ? NIL : some_label(&self->generator);
    const model *source = is_nil(label) ? &self->model : model_point(&self->model, label);
    rig *fork = self->fork = create_rig("copy");
    fork->now_ns = self->now_ns;
    fork->edition = self->edition;
    if (ask_for_copy(self, "fork", LIST(text(fork->name), MAP({"label", label})), source,
                     WD_NOT_FOUND)) {
        tally("fork", is_nil(label) ? "present" : "point");
        rig_end_round(self);
        model_copy(&fork->model, model_freeze(source));
        fork->model.edition = self->edition;
        fork->model.is_paused = true;
        model_reopen(&fork->model);
        open_and_compare(fork);
        read_at_once(fork, fork->clients, (operation){text("step"), LIST(natural(40))});
        read_at_once(fork, fork->clients, (operation){text("query"), LIST(NO_PAIRS)});
    }
    rig_free(fork);
}

static void export_world(rig *self, archive *kept) {
    value records = NO_ITEMS, compared = NO_ITEMS, after = NIL;
    do {
        value page =
            rig_result(rig_ask(self, self->clients, "export", LIST(MAP({"after", after}))));
        for (size_t i = 0; i < size_of(get(page, "records")); i++) {
            value record = item(get(page, "records"), i), of = get(record, "kind");
            push(&records, record);
            if (says(of, "world") || says(of, "entity") || says(of, "failure") || says(of, "end")) {
                push(&compared, record);
            }
        }
        after = get(page, "next");
    } while (!is_nil(after));
    compare_reply(&(request){0}, text("export"), model_export(&self->model), NIL, compared);
    *kept = (archive){*keep(records), model_archive(&self->model)};
    rig_end_round(self);
}

static void import_world(rig *self, const archive *kept) {
    const value *records = kept->records.via.array.ptr;
    size_t staged =
        one_in(&self->generator, 2) ? below(&self->generator, size_of(kept->records)) : 0;
    bool lacks_end = one_in(&self->generator, 5);
    if (staged) {
        rig_result(rig_ask(self, self->clients, "import",
                           LIST(list_of(records, staged), MAP({"more", truth(true)}))));
        tally("import", "staged");
    }
    value args = LIST(list_of(records + staged, size_of(kept->records) - staged - lacks_end),
                      MAP({"after", natural(staged)}));
    if (ask_for_copy(self, "import", args, lacks_end ? NULL : kept->world, WD_BAD_REQUEST)) {
        go_back(self, kept->world, "import");
    }
}

static void use_history(rig *self, archive *kept) {
    uint32_t choice = below(&self->generator, 15);
    if (choice < 6) {
        snapshot(self);
    } else if (choice < 7) {
        read_at_once(self, self->clients,
                     (operation){text("drop_label"), LIST(some_label(&self->generator))});
    } else if (choice < 10) {
        restore(self);
    } else if (choice < 11) {
        fork_and_step(self);
    } else if (choice < 13 || !kept->world) {
        export_world(self, kept);
    } else {
        import_world(self, kept);
    }
}

static void play_round(rig *self, pager *paging, archive *kept) {
    uint32_t choice = below(&self->generator, 2000);
    if (choice < 1000) {
        tick_round(self);
    } else if (choice < 1600) {
        client *from = some_client(self);
        read_at_once(self, from, some_read(&self->generator));
    } else if (choice < 1700) {
        change_subscription(self);
    } else if (choice < 1780) {
        come_or_go(self);
    } else if (choice < 1840) {
        page_in_order(self);
    } else if (choice < 1920) {
        page_on(self, paging);
    } else if (choice < 1975) {
        step(self);
    } else if (choice < 1995) {
        use_history(self, kept);
    } else if (choice < 1998) {
        reload(self);
    } else {
        restart(self);
    }
}

static void run_seed(uint64_t seed) {
    trail_begin(seed);
    rig *self = create_rig("main");
    self->generator.random = seed;
    self->edition = below(&self->generator, 2);
    self->model.has_weighed = self->edition == FAST;
    model_load(&(request){.model = &self->model, .caller = &the_game}, self->edition);
    uint64_t last_operation = trail_operations() + OPERATIONS_PER_SEED;
    rig_open(self);
    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        join(self, &self->clients[i]);
    }
    learn_component_ids(self);
    pager paging = {0};
    archive kept = {0};
    while (trail_operations() < last_operation) {
        play_round(self, &paging, &kept);
    }
    wd_map_free(&paging.steady);
    rig_free(self);
    values_free();
}

Test(engine_model, the_engine_does_what_the_manual_says) {
    for (uint64_t seed = seeds_first(); seed < seeds_end(CI_SEEDS); seed++) {
        run_seed(seed);
    }
    tally_report(seeds_end(CI_SEEDS) - seeds_first() >= CI_SEEDS);
}
