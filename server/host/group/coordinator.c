#include "group/coordinator.h"

#include <sys/random.h>

#include "base/reader.h"
#include "clock.h"
#include "cluster/cluster.h"
#include "group/answers.h"
#include "group/participant.h"
#include "hosting/directory_state.h"
#include "log.h"

enum { SHORTEST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 400, LEASES_OF_PATIENCE = 2 };

typedef void next_action(wd_coordinator *self);

/* The way to one node, or to the cluster's tables. */
typedef struct line {
    wd_trip trip; /* first, so that it leads back here */
    wd_host_request errand;
    wd_coordinator *coordinator;
    char *address; /* NULL for this node */
} line;

struct wd_coordinator {
    wd_directory *directory;
    wd_coordinator *next; /* in the directory's queue, whose first is at work */
    wd_trip *trip;        /* NULL for --watch */
    const char *asker;
    wd_wish wish;
    uint64_t ends_ns; /* when it stops trying again */

    wd_step step;
    wd_buffer step_bytes, members, undo_label;
    WD_VECTOR(line) lines;
    line survey;
    size_t awaited;
    next_action *then; /* once all have answered well */
    wd_answers answers;
    wd_error error;

    bool may_be_decided, is_decided;
    uv_timer_t pause;
    uv_work_t work;
};

static void begin(wd_coordinator *self);

static void forget_lines(wd_coordinator *self) {
    for (size_t i = 0; i < self->lines.count; i++) {
        wd_buffer_free(&self->lines.items[i].trip.result);
        free(self->lines.items[i].address);
    }
    self->lines.count = 0;
}

static void on_closed(uv_handle_t *timer) {
    free(timer->data);
}

static void leave_queue(wd_coordinator *self) {
    wd_directory *directory = self->directory;
    forget_lines(self);
    wd_vector_free(&self->lines);
    wd_answers_free(&self->answers);
    wd_buffer_free(&self->survey.trip.result);
    wd_buffer_free(&self->step_bytes);
    wd_buffer_free(&self->members);
    wd_buffer_free(&self->undo_label);
    wd_wish_free(&self->wish);
    uv_close((uv_handle_t *)&self->pause, on_closed);
    directory->coordinator = self->next;
    if (self->next) {
        begin(self->next);
    }
}

static void on_pause_over(uv_timer_t *timer) {
    begin(timer->data);
}

static void end(wd_coordinator *self);

static void on_answer(void *context) {
    line *from = context;
    wd_coordinator *self = from->coordinator;
    bool is_ending = self->step.kind == WD_STEP_END;
    if (!is_ending && from->trip.error.code != WD_OK &&
        (self->error.code == WD_OK || self->error.code == WD_TRY_AGAIN)) {
        self->error = from->trip.error;
        /* A node that was there a moment ago has gone, and its worlds will open elsewhere. */
        if (self->step.kind == WD_STEP_LOCK && from != &self->survey) {
            self->error.code = WD_TRY_AGAIN;
        }
    }
    if (from != &self->survey) {
        wd_answers_add(&self->answers, from->address, wd_buffer_bytes(&from->trip.result));
    }
    if (--self->awaited == 0) {
        (is_ending || self->error.code == WD_OK ? self->then : end)(self);
    }
}

static void set_out(wd_coordinator *self, line *way) {
    wd_buffer result = way->trip.result;
    result.size = 0;
    way->coordinator = self;
    way->errand = (wd_host_request){.kind = WD_HOST_REQUEST_STEP,
                                    .world = way->address,
                                    .bytes = wd_buffer_bytes(&self->step_bytes)};
    way->trip = (wd_trip){.errand = &way->errand,
                          .home = self->directory->mailbox,
                          .arrive = on_answer,
                          .result = result};
    self->awaited++;
}

static void send_step(wd_coordinator *self, wd_step_kind kind, next_action *then) {
    self->step.kind = kind;
    self->step.members = wd_buffer_bytes(&self->members);
    self->step_bytes.size = self->answers.worlds.count = self->answers.nodes.count = 0;
    wd_step_write(&self->step_bytes, &self->step);
    self->then = then;
    for (line *way = self->lines.items; way < self->lines.items + self->lines.count; way++) {
        set_out(self, way);
        if (way->address) {
            wd_cluster_send_step(self->directory->cluster, &way->trip);
        } else {
            wd_participant_serve(self->directory, &way->trip);
        }
    }
}

static void on_pool(wd_coordinator *self, uv_work_cb work, uv_after_work_cb then) {
    WD_CHECK(uv_queue_work(self->pause.loop, &self->work, work, then) == 0);
}

static void forget_decision(uv_work_t *work) {
    const wd_coordinator *self = work->data;
    wd_decision_forget(self->directory->grounds.depot, self->step.id);
}

static void on_forgotten(uv_work_t *work, int status) {
    (void)status;
    leave_queue(work->data);
}

static void after_end(wd_coordinator *self) {
    if (self->error.code == WD_TRY_AGAIN) {
        /* At random, so that two nodes that lock each other out do not do so again. */
        uint64_t pause_ms = SHORTEST_PAUSE_MS + self->step.id % LONGEST_PAUSE_MS;
        uv_timer_start(&self->pause, on_pause_over, pause_ms, 0);
    } else if (self->is_decided && self->error.code == WD_OK) {
        on_pool(self, forget_decision, on_forgotten);
    } else {
        leave_queue(self);
    }
}

static void answer(wd_coordinator *self) {
    wd_error *error = &self->error;
    if (error->code != WD_OK && self->step.kind == WD_STEP_COMMIT && !self->step.is_alone) {
        wd_fail_from(
            error, error->code, error, "%s; %s", error->message,
            self->step.work == WD_GROUP_SNAPSHOT
                ? "the other worlds were saved"
                : "the change stands, and a world that has missed it makes it as it reopens");
    }
    if (!self->trip) {
        if (error->code != WD_OK && error->code != WD_SCRIPT_ERROR &&
            error->code != WD_SCHEMA_CONFLICT) {
            wd_log(WD_LOG_ERROR, NULL, "reloading %s failed: %s", self->step.game, error->message);
        }
        return;
    }
    wd_bytes own = wd_answers_of(&self->answers, self->asker);
    wd_buffer_append(&self->trip->result, own.data, error->code == WD_OK ? own.size : 0);
    self->trip->error = *error;
    wd_trip_end(self->trip);
    self->trip = NULL;
}

/* The answer goes first, since END closes the connections of a world that was restored. */
static void end(wd_coordinator *self) {
    if (self->error.code == WD_TRY_AGAIN &&
        (self->step.kind > WD_STEP_HOLD || self->directory->stopping ||
         wd_clock_monotonic_ns() >= self->ends_ns)) {
        self->error.code = WD_STORAGE_ERROR;
    }
    if (self->error.code != WD_TRY_AGAIN) {
        self->step.refusal = self->error.code == WD_OK ? NULL : self->error.message;
        answer(self);
    }
    self->step.has_decision = self->may_be_decided;
    if (self->lines.count) {
        send_step(self, WD_STEP_END, after_end);
    } else {
        after_end(self);
    }
}

static void propose_to_commit(uv_work_t *work) {
    wd_coordinator *self = work->data;
    self->is_decided = true;
    if (!wd_decision_propose(self->directory->grounds.depot, self->step.id, &self->is_decided,
                             &self->error)) {
        wd_fail_from(&self->error, WD_STORAGE_ERROR, &self->error,
                     "either all worlds change or none does: %s", self->error.message);
    } else if (!self->is_decided) {
        wd_fail(&self->error, WD_STORAGE_ERROR, "a node gave up waiting, so nothing has changed");
    }
}

static void on_decided(uv_work_t *work, int status) {
    (void)status;
    wd_coordinator *self = work->data;
    if (self->is_decided) {
        send_step(self, WD_STEP_COMMIT, end);
    } else {
        end(self);
    }
}

static void decide(wd_coordinator *self) {
    if (self->step.has_decision) {
        self->may_be_decided = true;
        on_pool(self, propose_to_commit, on_decided);
    } else {
        send_step(self, WD_STEP_COMMIT, end);
    }
}

static void after_prepare(wd_coordinator *self) {
    send_step(self, WD_STEP_MARK, decide);
}

static void after_hold(wd_coordinator *self) {
    wd_step *step = &self->step;
    if (!wd_answers_check_files(&self->answers, &self->error) || step->dry_run ||
        (step->work == WD_GROUP_RESTORE &&
         !wd_answers_plan_restore(&self->answers, step, self->asker, &self->members,
                                  &self->undo_label, &self->error))) {
        end(self);
    } else if (step->work == WD_GROUP_RESTORE) {
        step->undo_label = (const char *)self->undo_label.data;
        send_step(self, WD_STEP_PREPARE, after_prepare);
    } else {
        decide(self);
    }
}

static bool check_scope(wd_coordinator *self) {
    wd_scope scope;
    bool ok = true;
    wd_scope_read(&scope, self->trip->errand);
    const wd_listed_name *names = (const wd_listed_name *)self->members.data;
    for (size_t i = 0; ok && i < self->members.size / sizeof *names; i++) {
        ok = wd_scope_has(&scope, names[i].text);
    }
    wd_scope_free(&scope);
    return ok || wd_fail(&self->error, WD_FORBIDDEN,
                         "the game also runs in worlds that the token is not for: the option "
                         "world_only reloads this one alone");
}

static bool check_is_locked(wd_coordinator *self, wd_bytes world) {
    return wd_name_list_has(wd_buffer_bytes(&self->members), world) ||
           wd_fail(&self->error, WD_TRY_AGAIN, "the world %.*s is between nodes, or has gone",
                   WD_SHOW(world));
}

static void hold(wd_coordinator *self) {
    wd_reader in = wd_reader_of(wd_buffer_bytes(&self->survey.trip.result));
    wd_read_sized(&in);
    bool ok = !self->trip || (check_is_locked(self, wd_bytes_of(self->asker)) && check_scope(self));
    while (ok && in.left && !in.failed) {
        ok = check_is_locked(self, wd_read_sized(&in));
    }
    if (ok) {
        send_step(self, WD_STEP_HOLD, after_hold);
    } else {
        end(self);
    }
}

/* Goes on at once where there are no other nodes to ask about. */
static void survey(wd_coordinator *self, next_action *then) {
    if (!self->directory->cluster || self->step.only_world) {
        then(self);
        return;
    }
    self->then = then;
    set_out(self, &self->survey);
    wd_cluster_survey_group(self->directory->cluster,
                            self->step.work == WD_GROUP_RELOAD ? self->step.game : NULL,
                            &self->survey.trip);
}

/* Only once no world can come or go does a survey show whether the nodes have them all. */
static void after_lock(wd_coordinator *self) {
    wd_answers_list_worlds(&self->answers, &self->members);
    self->step.is_alone = self->step.work == WD_GROUP_RELOAD && !self->step.dry_run &&
                          self->lines.count == 1 && self->answers.worlds.count == 1;
    survey(self, hold);
}

static void lock(wd_coordinator *self) {
    wd_reader found = wd_reader_of(wd_buffer_bytes(&self->survey.trip.result));
    for (wd_reader in = wd_reader_of(wd_read_sized(&found)); in.left && !in.failed;) {
        wd_bytes address = wd_read_sized(&in);
        wd_vector_push(&self->lines, (line){.address = strndup(address.data, address.size)});
    }
    if (self->lines.count == 0) {
        wd_vector_push(&self->lines, (line){0});
    }
    self->step.has_decision = self->step.work == WD_GROUP_RESTORE ||
                              (self->step.game && !self->step.dry_run && self->lines.count > 1);
    send_step(self, WD_STEP_LOCK, after_lock);
}

static void begin(wd_coordinator *self) {
    const wd_grounds *grounds = &self->directory->grounds;
    if (!self->ends_ns) {
        self->ends_ns = wd_clock_monotonic_ns() +
                        LEASES_OF_PATIENCE * grounds->config->limits.lease_seconds * WD_SECOND_NS;
    }
    forget_lines(self);
    self->members.size = 0;
    self->error = (wd_error){0};
    self->step.kind = WD_STEP_LOCK;
    self->step.coordinator = grounds->lease ? wd_lease_node(grounds->lease) : 0;
    WD_CHECK(getrandom(&self->step.id, sizeof self->step.id, 0) == sizeof self->step.id);
    self->step.id |= 1;
    survey(self, lock);
}

static void join_queue(wd_directory *directory, wd_coordinator *self) {
    self->directory = directory;
    uv_timer_init(directory->mailbox->bell.loop, &self->pause);
    self->pause.data = self->work.data = self;
    wd_coordinator **last = &directory->coordinator;
    while (*last) {
        last = &(*last)->next;
    }
    *last = self;
    if (directory->coordinator == self) {
        begin(self);
    }
}

void wd_coordinator_serve(wd_directory *directory, wd_wish *wish, wd_trip *trip) {
    wd_coordinator *self = WD_NEW(wd_coordinator);
    wd_method_id method = trip->errand->method;
    const wd_game_folder *game = wd_hosted_game(trip->from);
    self->trip = trip;
    self->asker = wd_hosted_name(trip->from);
    self->wish = *wish;
    self->step = (wd_step){
        .work = method == WD_METHOD_reload     ? WD_GROUP_RELOAD
                : method == WD_METHOD_snapshot ? WD_GROUP_SNAPSHOT
                                               : WD_GROUP_RESTORE,
        .dry_run = wish->dry_run,
        .replace = wish->replace,
        .force = wish->force,
        .game = game && (method == WD_METHOD_reload || wish->reload) ? game->name : NULL,
        .only_world = wish->world_only ? self->asker : NULL,
        .label = wish->label,
    };
    *wish = (wd_wish){0};
    join_queue(directory, self);
}

void wd_coordinator_reload(wd_directory *directory, const wd_game_folder *game) {
    wd_coordinator *self = WD_NEW(wd_coordinator);
    self->step = (wd_step){.work = WD_GROUP_RELOAD, .game = game->name};
    join_queue(directory, self);
}

void wd_coordinator_check_mail(wd_directory *directory, wd_trip *trip, uint64_t number) {
    wd_coordinator *self = WD_NEW(wd_coordinator);
    self->trip = trip;
    self->asker = wd_hosted_name(trip->from);
    self->step = (wd_step){
        .work = WD_GROUP_MAIL_CHECK, .dry_run = true, .sender = self->asker, .number = number};
    join_queue(directory, self);
}
