#include "group/coordinator.h"

#include <sys/random.h>

#include "base/reader.h"
#include "clock.h"
#include "group/answers.h"
#include "log.h"

enum { SHORTEST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 400, LEASES_OF_PATIENCE = 2 };

typedef struct operation operation;
typedef void next_action(operation *self);

struct wd_coordinator {
    wd_directory *directory;
    wd_participant *participant;
    wd_cluster *cluster;
    operation *first; /* of a queue. Only this one is in progress */
};

/* Whom an operation asks: one node, or the cluster's registry. */
typedef struct peer {
    operation *operation;
    char *address;    /* NULL for this node */
    wd_buffer result; /* its last, which `answers` points into */
} peer;

/* One request, through all its steps and tries. */
struct operation {
    wd_coordinator *coordinator;
    const wd_host_context *host;
    operation *next;
    wd_host_call *call; /* NULL for --watch */
    const char *asker;
    wd_admin_args args;
    uint64_t ends_ns; /* when it stops trying again */

    wd_step step;
    wd_buffer step_bytes, members, bystanders, undo_label;
    WD_VECTOR(peer) peers;
    peer survey;
    size_t awaited;
    next_action *then; /* once all have answered well */
    wd_answers answers;
    wd_error error;

    bool may_be_decided, is_decided;
    uv_timer_t pause;
    uv_work_t work;
};

static void begin(operation *self);

static void forget_peers(operation *self) {
    for (size_t i = 0; i < self->peers.count; i++) {
        wd_buffer_free(&self->peers.items[i].result);
        free(self->peers.items[i].address);
    }
    self->peers.count = 0;
}

static void on_closed(uv_handle_t *timer) {
    free(timer->data);
}

static void leave_queue(operation *self) {
    forget_peers(self);
    wd_vector_free(&self->peers);
    wd_answers_free(&self->answers);
    wd_buffer_free(&self->survey.result);
    wd_buffer_free(&self->step_bytes);
    wd_buffer_free(&self->members);
    wd_buffer_free(&self->bystanders);
    wd_buffer_free(&self->undo_label);
    wd_admin_args_free(&self->args);
    uv_close((uv_handle_t *)&self->pause, on_closed);
    self->coordinator->first = self->next;
    if (self->next) {
        begin(self->next);
    }
}

static void on_pause_over(uv_timer_t *timer) {
    begin(timer->data);
}

static void end(operation *self);

static void on_answer(void *context, wd_host_call *call) {
    peer *from = context;
    operation *self = from->operation;
    wd_buffer_free(&from->result);
    from->result = call->result;
    call->result = (wd_buffer){0};
    bool is_ending = self->step.kind == WD_STEP_END;
    if (!is_ending && call->error.code != WD_OK &&
        (self->error.code == WD_OK || self->error.code == WD_TRY_AGAIN)) {
        self->error = call->error;
        /* A node that was there a moment ago has gone, and its worlds will open elsewhere. */
        if (self->step.kind == WD_STEP_LOCK && from != &self->survey) {
            self->error.code = WD_TRY_AGAIN;
        }
    }
    if (from != &self->survey) {
        wd_answers_add(&self->answers, from->address, wd_buffer_bytes(&from->result));
    }
    if (--self->awaited == 0) {
        (is_ending || self->error.code == WD_OK ? self->then : end)(self);
    }
}

static wd_host_call *create_call(operation *self, peer *to) {
    wd_host_request request = {.kind = WD_HOST_REQUEST_STEP,
                               .world = to->address,
                               .bytes = wd_buffer_bytes(&self->step_bytes)};
    to->operation = self;
    self->awaited++;
    return wd_host_call_create(
        &request,
        (wd_completion){wd_directory_mailbox(self->coordinator->directory), on_answer, to});
}

static void send_step(operation *self, wd_step_kind kind, next_action *then) {
    self->step.kind = kind;
    self->step.members = wd_buffer_bytes(&self->members);
    self->step.bystanders = wd_buffer_bytes(&self->bystanders);
    self->step_bytes.size = self->answers.worlds.count = self->answers.nodes.count = 0;
    wd_step_write(&self->step_bytes, &self->step);
    self->then = then;
    for (peer *to = self->peers.items; to < self->peers.items + self->peers.count; to++) {
        if (to->address) {
            wd_cluster_send_step(self->coordinator->cluster, create_call(self, to));
        } else {
            wd_participant_serve(self->coordinator->participant, create_call(self, to));
        }
    }
}

static void on_pool(operation *self, uv_work_cb work, uv_after_work_cb then) {
    WD_CHECK(uv_queue_work(self->pause.loop, &self->work, work, then) == 0);
}

static void forget_decision(uv_work_t *work) {
    const operation *self = work->data;
    wd_decision_forget(self->host->backend, self->step.id);
}

static void on_forgotten(uv_work_t *work, int status) {
    (void)status;
    leave_queue(work->data);
}

static void after_end(operation *self) {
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

static void answer(operation *self) {
    wd_error *error = &self->error;
    if (error->code != WD_OK && self->step.kind == WD_STEP_COMMIT && !self->step.is_alone) {
        wd_fail_from(
            error, error->code, error, "%s; %s", error->message,
            self->step.work == WD_GROUP_SNAPSHOT
                ? "the other worlds were saved"
                : "the change stands, and a world that has missed it makes it as it reopens");
    }
    if (!self->call) {
        if (error->code != WD_OK && error->code != WD_SCRIPT_ERROR &&
            error->code != WD_SCHEMA_CONFLICT) {
            wd_log(WD_LOG_ERROR, NULL, "reloading %s failed: %s", self->step.game, error->message);
        }
        return;
    }
    wd_bytes own = wd_answers_of(&self->answers, self->asker);
    wd_buffer_append(&self->call->result, own.data, error->code == WD_OK ? own.size : 0);
    self->call->error = *error;
    wd_host_call_complete(self->call);
    self->call = NULL;
}

/* The answer goes first, since END closes the connections of a world that was restored. */
static void end(operation *self) {
    if (self->error.code == WD_TRY_AGAIN &&
        (self->step.kind > WD_STEP_HOLD || wd_directory_is_stopping(self->coordinator->directory) ||
         wd_clock_monotonic_ns() >= self->ends_ns)) {
        self->error.code = WD_STORAGE_ERROR;
    }
    if (self->error.code != WD_TRY_AGAIN) {
        self->step.refusal = self->error.code == WD_OK ? NULL : self->error.message;
        answer(self);
    }
    self->step.has_decision = self->may_be_decided;
    if (self->peers.count) {
        send_step(self, WD_STEP_END, after_end);
    } else {
        after_end(self);
    }
}

static void propose_to_commit(uv_work_t *work) {
    operation *self = work->data;
    self->is_decided = true;
    if (!wd_decision_propose(self->host->backend, self->step.id, &self->is_decided, &self->error)) {
        wd_fail_from(&self->error, WD_STORAGE_ERROR, &self->error,
                     "either all worlds change or none does: %s", self->error.message);
    } else if (!self->is_decided) {
        wd_fail(&self->error, WD_STORAGE_ERROR, "a node gave up waiting, so nothing has changed");
    }
}

static void on_decided(uv_work_t *work, int status) {
    (void)status;
    operation *self = work->data;
    if (self->is_decided) {
        send_step(self, WD_STEP_COMMIT, end);
    } else {
        end(self);
    }
}

static void decide(operation *self) {
    if (self->step.has_decision) {
        self->may_be_decided = true;
        on_pool(self, propose_to_commit, on_decided);
    } else {
        send_step(self, WD_STEP_COMMIT, end);
    }
}

static void after_prepare(operation *self) {
    send_step(self, WD_STEP_MARK, decide);
}

static void after_hold(operation *self) {
    wd_step *step = &self->step;
    if (!wd_answers_check_files(&self->answers, &self->error) || step->dry_run ||
        (step->work == WD_GROUP_RESTORE &&
         !wd_answers_plan_restore(&self->answers, step, self->asker, &self->members,
                                  &self->bystanders, &self->undo_label, &self->error))) {
        end(self);
    } else if (step->work == WD_GROUP_RESTORE) {
        step->undo_label = (const char *)self->undo_label.data;
        send_step(self, WD_STEP_PREPARE, after_prepare);
    } else if (step->work == WD_GROUP_RELOAD && !step->is_alone) {
        send_step(self, WD_STEP_PREPARE, decide);
    } else {
        decide(self);
    }
}

static bool check_scope(operation *self) {
    wd_scope scope;
    bool ok = true;
    wd_scope_read(&scope, &self->call->request);
    const wd_listed_name *names = (const wd_listed_name *)self->members.data;
    for (size_t i = 0; ok && i < self->members.size / sizeof *names; i++) {
        ok = wd_scope_has(&scope, names[i].text);
    }
    wd_scope_free(&scope);
    return ok || wd_fail(&self->error, WD_FORBIDDEN,
                         "the game also runs in worlds that the token is not for: the option "
                         "world_only reloads this one alone");
}

static bool check_is_locked(operation *self, wd_bytes world) {
    return wd_name_list_has(wd_buffer_bytes(&self->members), world) ||
           wd_fail(&self->error, WD_TRY_AGAIN, "the world %.*s is between nodes, or has gone",
                   WD_SHOW(world));
}

static void hold(operation *self) {
    wd_reader in = wd_reader_of(wd_buffer_bytes(&self->survey.result));
    wd_read_sized(&in);
    bool ok = !self->call || (check_is_locked(self, wd_bytes_of(self->asker)) && check_scope(self));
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
static void survey(operation *self, next_action *then) {
    if (!self->coordinator->cluster || self->step.only_world) {
        then(self);
        return;
    }
    self->then = then;
    wd_cluster_survey_group(self->coordinator->cluster,
                            self->step.work == WD_GROUP_RELOAD ? self->step.game : NULL,
                            create_call(self, &self->survey));
}

/* Surveys again: only now that no world can come or go does that show whether any is missing. */
static void after_lock(operation *self) {
    wd_answers_list_worlds(&self->answers, &self->members);
    self->step.is_alone = self->step.work == WD_GROUP_RELOAD && !self->step.dry_run &&
                          self->peers.count == 1 && self->answers.worlds.count == 1;
    survey(self, hold);
}

static void lock(operation *self) {
    wd_reader found = wd_reader_of(wd_buffer_bytes(&self->survey.result));
    for (wd_reader in = wd_reader_of(wd_read_sized(&found)); in.left && !in.failed;) {
        wd_bytes address = wd_read_sized(&in);
        wd_vector_push(&self->peers, (peer){.address = strndup(address.data, address.size)});
    }
    if (self->peers.count == 0) {
        wd_vector_push(&self->peers, (peer){0});
    }
    self->step.has_decision = self->step.work == WD_GROUP_RESTORE ||
                              (self->step.game && !self->step.dry_run && self->peers.count > 1);
    send_step(self, WD_STEP_LOCK, after_lock);
}

static void begin(operation *self) {
    const wd_host_context *host = self->host;
    if (!self->ends_ns) {
        self->ends_ns = wd_clock_monotonic_ns() +
                        LEASES_OF_PATIENCE * host->config->limits.lease_seconds * WD_SECOND_NS;
    }
    forget_peers(self);
    self->members.size = 0;
    self->error = (wd_error){0};
    self->step.kind = WD_STEP_LOCK;
    self->step.coordinator = host->lease ? wd_lease_node(host->lease) : 0;
    WD_CHECK(getrandom(&self->step.id, sizeof self->step.id, 0) == sizeof self->step.id);
    self->step.id |= 1;
    survey(self, lock);
}

static void join_queue(wd_coordinator *coordinator, operation *self) {
    self->coordinator = coordinator;
    self->host = wd_directory_host(coordinator->directory);
    uv_timer_init(wd_directory_mailbox(coordinator->directory)->bell.loop, &self->pause);
    self->pause.data = self->work.data = self;
    operation **last = &coordinator->first;
    while (*last) {
        last = &(*last)->next;
    }
    *last = self;
    if (coordinator->first == self) {
        begin(self);
    }
}

void wd_coordinator_serve(wd_coordinator *coordinator, wd_admin_args *args, wd_host_call *call) {
    operation *self = WD_NEW(operation);
    wd_method_id method = call->request.method;
    const wd_game_folder *game = wd_hosted_game(call->from);
    self->call = call;
    self->asker = wd_hosted_name(call->from);
    self->args = *args;
    self->step = (wd_step){
        .work = method == WD_METHOD_reload     ? WD_GROUP_RELOAD
                : method == WD_METHOD_snapshot ? WD_GROUP_SNAPSHOT
                                               : WD_GROUP_RESTORE,
        .dry_run = args->dry_run,
        .replace = args->replace,
        .force = args->force,
        .game = game && (method == WD_METHOD_reload || args->reload) ? game->name : NULL,
        .only_world = args->world_only ? self->asker : NULL,
        .label = args->label,
    };
    *args = (wd_admin_args){0};
    join_queue(coordinator, self);
}

void wd_coordinator_reload(wd_coordinator *coordinator, const wd_game_folder *game) {
    operation *self = WD_NEW(operation);
    self->step = (wd_step){.work = WD_GROUP_RELOAD, .game = game->name};
    join_queue(coordinator, self);
}

void wd_coordinator_check_mail(wd_coordinator *coordinator, wd_host_call *call, uint64_t number) {
    operation *self = WD_NEW(operation);
    self->call = call;
    self->asker = wd_hosted_name(call->from);
    self->step = (wd_step){
        .work = WD_GROUP_MAIL_CHECK, .dry_run = true, .sender = self->asker, .number = number};
    join_queue(coordinator, self);
}

wd_coordinator *wd_coordinator_create(wd_directory *directory, wd_participant *participant,
                                      wd_cluster *cluster) {
    wd_coordinator *coordinator = WD_NEW(wd_coordinator);
    *coordinator = (wd_coordinator){directory, participant, cluster, NULL};
    return coordinator;
}

bool wd_coordinator_is_idle(const wd_coordinator *coordinator) {
    return !coordinator->first;
}

void wd_coordinator_destroy(wd_coordinator *coordinator) {
    WD_CHECK(wd_coordinator_is_idle(coordinator));
    free(coordinator);
}
