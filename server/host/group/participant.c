#include "group/participant.h"

#include "base/reader.h"
#include "group/member.h"

/* The node's part in one piece of work, from LOCK to END. */
typedef struct part {
    wd_participant *participant;
    wd_directory *directory;
    wd_buffer lock_bytes;
    wd_step lock; /* the step that began it */
    const wd_game_folder *game;
    wd_game_files *files; /* the version that a reload brings */
    size_t world_count;
    bool is_tried, is_committed, is_ending;
    uv_timer_t timeout;

    uv_work_t work; /* to find out what was decided */
    wd_error refusal;
    bool was_to_commit;
} part;

struct wd_participant {
    wd_directory *directory;
    part *current; /* or NULL */
};

/* One step on its way to all the node's worlds in the group. It may outlast the participant. */
typedef struct fan_out {
    wd_host_call *call; /* NULL for a step that the node takes by itself */
    wd_buffer bytes;
    wd_step step;
    wd_game_files *files;
    size_t awaited;
    wd_buffer answers;
    wd_error error;
    wd_listed_name culprit;
} fan_out;

typedef struct world_step {
    wd_member_step asked; /* first, so that it can be cast to this */
    fan_out *whole;
    wd_listed_name name;
} world_step;

static void finish(fan_out *whole) {
    if (whole->call) {
        wd_buffer digests = {0};
        if (whole->files && whole->step.kind == WD_STEP_HOLD) {
            wd_game_files_list_digests(whole->files, &digests);
        }
        wd_write_sized(&whole->call->result, wd_buffer_bytes(&digests));
        wd_buffer_append(&whole->call->result, whole->answers.data, whole->answers.size);
        wd_buffer_free(&digests);
        whole->call->error = whole->error;
        wd_host_call_complete(whole->call);
    }
    wd_game_files_release(whole->files);
    wd_buffer_free(&whole->answers);
    wd_buffer_free(&whole->bytes);
    free(whole);
}

/* Of several worlds that fail, the first by name is reported, so that the answer repeats. */
static void on_answer(void *context, wd_host_call *call) {
    world_step *one = context;
    fan_out *whole = one->whole;
    if (call->error.code != WD_OK &&
        (whole->error.code == WD_OK || strcmp(one->name.text, whole->culprit.text) < 0)) {
        whole->culprit = one->name;
        wd_fail_from(&whole->error, call->error.code, &call->error, "in the world %s: %s",
                     one->name.text, call->error.message);
    }
    wd_write_sized(&whole->answers, wd_bytes_of(one->name.text));
    wd_write_sized(&whole->answers, wd_buffer_bytes(&call->result));
    free(one);
    if (--whole->awaited == 0) {
        finish(whole);
    }
}

static void send_to(fan_out *whole, const wd_world_entry *entry) {
    world_step *one = WD_NEW(world_step);
    one->whole = whole;
    one->asked = (wd_member_step){.step = &whole->step, .files = whole->files};
    (void)snprintf(one->name.text, sizeof one->name.text, "%s", wd_hosted_name(entry->world));
    wd_host_call *call = wd_host_call_create(
        &(wd_host_request){.kind = WD_HOST_REQUEST_STEP},
        (wd_completion){wd_directory_mailbox(entry->directory), on_answer, one});
    whole->awaited++;
    wd_host_call_post(call, wd_shard_mailbox(wd_world_entry_shard(entry)), wd_member_take_step,
                      entry->world);
}

/* Reads the game's files when no world here will: a world may come later, and the coordinator
 * compares the nodes' files. */
static void read_game(const part *self, wd_error *error) {
    wd_error cause;
    if (!wd_game_read_files(wd_directory_host(self->directory)->config, self->files, &cause)) {
        *error = cause;
    }
}

static void send_to_worlds(part *self, const wd_step *step, wd_host_call *call) {
    const wd_world_entries *entries = wd_directory_entries(self->directory);
    fan_out *whole = WD_NEW(fan_out);
    whole->call = call;
    whole->files = wd_game_files_retain(self->files);
    wd_step_write(&whole->bytes, step);
    wd_step_read(wd_buffer_bytes(&whole->bytes), &whole->step);
    for (size_t i = 0; i < entries->count; i++) {
        if (entries->items[i]->in_group) {
            send_to(whole, entries->items[i]);
        }
    }
    if (whole->awaited < self->world_count && step->kind == WD_STEP_HOLD) {
        wd_fail(&whole->error, WD_TRY_AGAIN, "a world has left its node");
    } else if (whole->awaited < self->world_count && step->work != WD_GROUP_RELOAD &&
               step->kind != WD_STEP_END) {
        wd_fail(&whole->error, WD_STORAGE_ERROR, "a world has left its node");
    } else if (self->game && step->kind == WD_STEP_HOLD &&
               (!self->world_count || step->work == WD_GROUP_RESTORE)) {
        read_game(self, &whole->error);
    }
    if (whole->awaited == 0) {
        finish(whole);
    }
}

static void commit(part *self, const wd_step *step, wd_host_call *call) {
    self->is_committed = true;
    send_to_worlds(self, step, call);
}

static void on_closed(uv_handle_t *timer) {
    free(timer->data);
}

static void unlock(part *self, wd_host_call *call) {
    wd_directory *directory = self->directory;
    wd_step step = self->lock;
    step.kind = WD_STEP_END;
    step.refusal = self->is_committed || !*self->refusal.message ? NULL : self->refusal.message;
    if (self->game && !step.only_world && self->is_committed) {
        wd_game_set_files(self->game, self->files);
    } else if (self->game && !step.only_world && self->is_tried) {
        wd_game_keep_files(self->game);
    }
    send_to_worlds(self, &step, call);
    self->participant->current = NULL;
    wd_directory_unlock(directory);
    wd_game_files_release(self->files);
    wd_buffer_free(&self->lock_bytes);
    uv_close((uv_handle_t *)&self->timeout, on_closed);
}

static void propose_to_abort(uv_work_t *work) {
    part *self = work->data;
    wd_decision_propose(wd_directory_host(self->directory)->backend, self->lock.id,
                        &self->was_to_commit, &self->refusal);
}

static void on_decision(uv_work_t *work, int status) {
    (void)status;
    part *self = work->data;
    self->is_committed = self->was_to_commit;
    if (self->was_to_commit && self->lock.work == WD_GROUP_RELOAD) {
        wd_step step = self->lock;
        step.kind = WD_STEP_COMMIT;
        commit(self, &step, NULL);
    }
    unlock(self, NULL);
}

/* A restore that is in doubt is settled by each world, as it reopens. */
static void end(part *self, const char *refusal, bool is_in_doubt, wd_host_call *call) {
    self->is_ending = true;
    wd_fail(&self->refusal, WD_CONFLICT, "%s", refusal ? refusal : "");
    if (!is_in_doubt || !self->game || !self->is_tried || self->is_committed) {
        unlock(self, call);
        return;
    }
    WD_CHECK(uv_queue_work(self->timeout.loop, &self->work, propose_to_abort, on_decision) == 0);
    if (call) {
        wd_host_call_complete(call);
    }
}

static void give_up(part *self, const char *why) {
    if (self && !self->is_ending) {
        end(self, why, self->lock.has_decision, NULL);
    }
}

static void on_timeout(uv_timer_t *timer) {
    give_up(timer->data, "a world or a node did not answer in time (limit "
                         "commit_stall_seconds)");
}

static void wait_for_next_step(part *self) {
    uint64_t seconds = wd_directory_host(self->directory)->config->limits.commit_stall_seconds;
    uv_timer_start(&self->timeout, on_timeout, seconds * 1000, 0);
}

static bool belongs(const part *self, const wd_world_entry *entry) {
    if (entry->state == WD_ENTRY_GONE || entry->state == WD_ENTRY_LEAVING ||
        (entry->state == WD_ENTRY_DROPPING && entry->temporary)) {
        return false;
    }
    if (self->lock.only_world) {
        return strcmp(wd_hosted_name(entry->world), self->lock.only_world) == 0;
    }
    return (self->game && wd_hosted_game(entry->world) == self->game) ||
           self->lock.work == WD_GROUP_RESTORE ||
           (self->lock.work != WD_GROUP_RELOAD && !entry->temporary);
}

static bool lock(wd_participant *participant, const wd_step *step, wd_host_call *call) {
    wd_directory *directory = participant->directory;
    const wd_world_entries *entries = wd_directory_entries(directory);
    const wd_game_folder *game =
        step->game ? wd_games_named(wd_directory_host(directory)->games, wd_bytes_of(step->game))
                   : NULL;
    if (participant->current || wd_directory_is_stopping(directory) ||
        !wd_directory_is_ready(directory)) {
        return wd_fail(&call->error, WD_TRY_AGAIN,
                       "a node is starting, stopping or busy with another such request");
    }
    part *self = participant->current = WD_NEW(part);
    self->participant = participant;
    wd_directory_lock(directory);
    self->directory = directory;
    self->game = game;
    self->files = game ? wd_game_files_create(game->path) : NULL;
    wd_step_write(&self->lock_bytes, step);
    wd_step_read(wd_buffer_bytes(&self->lock_bytes), &self->lock);
    uv_timer_init(wd_directory_mailbox(directory)->bell.loop, &self->timeout);
    self->timeout.data = self->work.data = self;
    wait_for_next_step(self);

    wd_write_sized(&call->result, (wd_bytes){0});
    for (size_t i = 0; i < entries->count; i++) {
        wd_world_entry *entry = entries->items[i];
        entry->in_group = belongs(self, entry);
        if (entry->in_group) {
            self->world_count++;
            wd_write_sized(&call->result, wd_bytes_of(wd_hosted_name(entry->world)));
            wd_write_sized(&call->result, (wd_bytes){0});
        }
    }
    wd_host_call_complete(call);
    return true;
}

static bool serve(wd_participant *participant, wd_host_call *call) {
    part *self = participant->current;
    wd_step step;
    if (!wd_step_read(call->request.bytes, &step)) {
        return wd_fail(&call->error, WD_STORAGE_ERROR, "the nodes run different worldds");
    }
    if (step.kind == WD_STEP_LOCK) {
        return lock(participant, &step, call);
    }
    if (!self || self->lock.id != step.id || self->is_ending) {
        return wd_fail_limit(&call->error, WD_STORAGE_ERROR, "commit_stall_seconds",
                             "a node has stopped, or has given up waiting");
    }
    wait_for_next_step(self);
    self->is_tried |= step.kind == WD_STEP_HOLD;
    if (step.kind == WD_STEP_END) {
        self->is_committed &= !(step.is_alone && step.refusal);
        end(self, step.refusal, step.has_decision, call);
    } else if (step.kind == WD_STEP_COMMIT) {
        commit(self, &step, call);
    } else {
        send_to_worlds(self, &step, call);
    }
    return true;
}

void wd_participant_serve(wd_participant *participant, wd_host_call *call) {
    if (!serve(participant, call)) {
        wd_host_call_complete(call);
    }
}

void wd_participant_give_up(wd_participant *participant, const char *why) {
    give_up(participant->current, why);
}

uint64_t wd_participant_coordinator(const wd_participant *participant) {
    return participant->current ? participant->current->lock.coordinator : 0;
}

wd_participant *wd_participant_create(wd_directory *directory) {
    wd_participant *participant = WD_NEW(wd_participant);
    participant->directory = directory;
    return participant;
}

void wd_participant_destroy(wd_participant *participant) {
    WD_CHECK(!participant->current);
    free(participant);
}
