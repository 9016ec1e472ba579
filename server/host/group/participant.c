#include "group/participant.h"

#include "base/reader.h"
#include "hosting/directory_state.h"
#include "hosting/member.h"
#include "log.h"

struct wd_participant {
    wd_directory *directory;
    wd_buffer lock_bytes;
    wd_step lock; /* the step that began it */
    const wd_game_folder *game;
    wd_game_files *files; /* the version that a reload brings */
    size_t world_count;
    bool is_tried, is_committed, is_ending;
    WD_VECTOR(wd_trip *) postponed;
    uv_timer_t patience;

    uv_work_t work; /* to find out what was decided */
    wd_error refusal;
    bool was_to_commit;
};

/* One step on its way to all the node's worlds in the group. It may outlast the participant. */
typedef struct fan_out {
    wd_trip *trip; /* NULL for a step that the node takes by itself */
    wd_buffer bytes;
    wd_step step;
    wd_game_files *files;
    size_t awaited;
    wd_buffer answers;
    wd_error error;
    wd_listed_name culprit;
} fan_out;

typedef struct world_step {
    wd_member_step asked; /* first, so that it leads back here */
    fan_out *whole;
    wd_listed_name name;
} world_step;

static void finish(fan_out *whole) {
    if (whole->trip) {
        wd_buffer digests = {0};
        if (whole->files && whole->step.kind == WD_STEP_HOLD) {
            wd_game_files_list_digests(whole->files, &digests);
        }
        wd_write_sized(&whole->trip->result, wd_buffer_bytes(&digests));
        wd_buffer_append(&whole->trip->result, whole->answers.data, whole->answers.size);
        wd_buffer_free(&digests);
        whole->trip->error = whole->error;
        wd_trip_end(whole->trip);
    }
    wd_game_files_release(whole->files);
    wd_buffer_free(&whole->answers);
    wd_buffer_free(&whole->bytes);
    free(whole);
}

/* Of several worlds that fail, the first by name is reported, so that the answer repeats. */
static void on_answer(void *context) {
    world_step *one = context;
    fan_out *whole = one->whole;
    const wd_trip *trip = &one->asked.trip;
    if (trip->error.code != WD_OK &&
        (whole->error.code == WD_OK || strcmp(one->name.text, whole->culprit.text) < 0)) {
        whole->culprit = one->name;
        wd_fail_from(&whole->error, trip->error.code, &trip->error, "in the world %s: %s",
                     one->name.text, trip->error.message);
    }
    wd_write_sized(&whole->answers, wd_bytes_of(one->name.text));
    wd_write_sized(&whole->answers, wd_buffer_bytes(&trip->result));
    wd_buffer_free(&one->asked.trip.result);
    free(one);
    if (--whole->awaited == 0) {
        finish(whole);
    }
}

static void send_to(fan_out *whole, const wd_listing *listing) {
    world_step *one = WD_NEW(world_step);
    one->whole = whole;
    one->asked = (wd_member_step){
        .trip = {.to = listing->world, .home = listing->directory->mailbox, .arrive = on_answer},
        .step = &whole->step,
        .files = whole->files};
    (void)snprintf(one->name.text, sizeof one->name.text, "%s", wd_hosted_name(listing->world));
    whole->awaited++;
    wd_listing_post(listing, wd_member_take_step, one);
}

/* Where no world reads it now: for one that may come later, and to compare the nodes' files. */
static void read_game(const wd_participant *self, wd_error *error) {
    wd_error cause;
    if (!wd_game_read_files(self->directory->grounds.config, self->files, &cause)) {
        *error = cause;
    }
}

static void pass_on(wd_participant *self, const wd_step *step, wd_trip *trip) {
    const wd_directory *directory = self->directory;
    fan_out *whole = WD_NEW(fan_out);
    whole->trip = trip;
    whole->files = wd_game_files_retain(self->files);
    wd_step_write(&whole->bytes, step);
    wd_step_read(wd_buffer_bytes(&whole->bytes), &whole->step);
    for (size_t i = 0; i < directory->listings.count; i++) {
        if (directory->listings.items[i]->in_group) {
            send_to(whole, directory->listings.items[i]);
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

static void commit(wd_participant *self, const wd_step *step, wd_trip *trip) {
    self->is_committed = true;
    pass_on(self, step, trip);
}

static void on_closed(uv_handle_t *timer) {
    free(timer->data);
}

static void unlock(wd_participant *self, wd_trip *trip) {
    wd_directory *directory = self->directory;
    wd_step step = self->lock;
    step.kind = WD_STEP_END;
    step.refusal = self->is_committed || !*self->refusal.message ? NULL : self->refusal.message;
    if (self->game && !step.only_world && self->is_committed) {
        wd_game_set_files(self->game, self->files);
    } else if (self->game && !step.only_world && self->is_tried) {
        wd_game_keep_files(self->game);
    }
    pass_on(self, &step, trip);
    directory->participant = NULL;
    wd_directory_unlock(directory);
    for (size_t i = 0; i < self->postponed.count; i++) {
        wd_directory_serve(directory, self->postponed.items[i]);
    }
    wd_vector_free(&self->postponed);
    wd_game_files_release(self->files);
    wd_buffer_free(&self->lock_bytes);
    uv_close((uv_handle_t *)&self->patience, on_closed);
}

static void propose_to_abort(uv_work_t *work) {
    wd_participant *self = work->data;
    wd_decision_propose(self->directory->grounds.depot, self->lock.id, &self->was_to_commit,
                        &self->refusal);
}

static void on_decision(uv_work_t *work, int status) {
    (void)status;
    wd_participant *self = work->data;
    self->is_committed = self->was_to_commit;
    if (self->was_to_commit && self->lock.work == WD_GROUP_RELOAD) {
        wd_step step = self->lock;
        step.kind = WD_STEP_COMMIT;
        commit(self, &step, NULL);
    }
    unlock(self, NULL);
}

/* A restore that is in doubt is settled by each world, as it reopens. */
static void end(wd_participant *self, const char *refusal, bool is_in_doubt, wd_trip *trip) {
    self->is_ending = true;
    wd_fail(&self->refusal, WD_CONFLICT, "%s", refusal ? refusal : "");
    if (!is_in_doubt || !self->game || !self->is_tried || self->is_committed) {
        unlock(self, trip);
        return;
    }
    WD_CHECK(uv_queue_work(self->patience.loop, &self->work, propose_to_abort, on_decision) == 0);
    if (trip) {
        wd_trip_end(trip);
    }
}

void wd_participant_give_up(wd_participant *participant, const char *why) {
    if (!participant->is_ending) {
        end(participant, why, participant->lock.has_decision, NULL);
    }
}

static void on_patience_lost(uv_timer_t *timer) {
    wd_participant_give_up(timer->data, "a world or a node did not answer in time (limit "
                                        "commit_stall_seconds)");
}

static void wait_for_next_step(wd_participant *self) {
    uint64_t seconds = self->directory->grounds.config->limits.commit_stall_seconds;
    uv_timer_start(&self->patience, on_patience_lost, seconds * 1000, 0);
}

static bool belongs(const wd_participant *self, const wd_listing *listing) {
    if (listing->state == WD_LISTING_GONE || listing->state == WD_LISTING_LEAVING ||
        (listing->state == WD_LISTING_DROPPING && listing->temporary)) {
        return false;
    }
    if (self->lock.only_world) {
        return strcmp(wd_hosted_name(listing->world), self->lock.only_world) == 0;
    }
    return (self->game && wd_hosted_game(listing->world) == self->game) ||
           (self->lock.work != WD_GROUP_RELOAD && !listing->temporary);
}

static bool lock(wd_directory *directory, const wd_step *step, wd_trip *trip) {
    const wd_game_folder *game =
        step->game ? wd_games_named(directory->grounds.games, wd_bytes_of(step->game)) : NULL;
    if (directory->participant || directory->stopping || !wd_directory_is_ready(directory)) {
        return wd_fail(&trip->error, WD_TRY_AGAIN,
                       "a node is starting, stopping or busy with another such request");
    }
    wd_participant *self = directory->participant = WD_NEW(wd_participant);
    self->directory = directory;
    self->game = game;
    self->files = game ? wd_game_files_create(game->path) : NULL;
    wd_step_write(&self->lock_bytes, step);
    wd_step_read(wd_buffer_bytes(&self->lock_bytes), &self->lock);
    uv_timer_init(directory->mailbox->bell.loop, &self->patience);
    self->patience.data = self->work.data = self;
    wait_for_next_step(self);

    wd_write_sized(&trip->result, (wd_bytes){0});
    for (size_t i = 0; i < directory->listings.count; i++) {
        wd_listing *listing = directory->listings.items[i];
        listing->in_group = belongs(self, listing);
        if (listing->in_group) {
            self->world_count++;
            wd_write_sized(&trip->result, wd_bytes_of(wd_hosted_name(listing->world)));
            wd_write_sized(&trip->result, (wd_bytes){0});
        }
    }
    wd_trip_end(trip);
    return true;
}

static bool serve(wd_directory *directory, wd_trip *trip) {
    wd_participant *self = directory->participant;
    wd_step step;
    if (!wd_step_read(trip->errand->bytes, &step)) {
        return wd_fail(&trip->error, WD_STORAGE_ERROR, "the nodes run different worldds");
    }
    if (step.kind == WD_STEP_LOCK) {
        return lock(directory, &step, trip);
    }
    if (!self || self->lock.id != step.id || self->is_ending) {
        return wd_fail_limit(&trip->error, WD_STORAGE_ERROR, "commit_stall_seconds",
                             "a node has stopped, or has given up waiting");
    }
    wait_for_next_step(self);
    self->is_tried |= step.kind == WD_STEP_HOLD;
    if (step.kind == WD_STEP_END) {
        self->is_committed &= !(step.is_alone && step.refusal);
        end(self, step.refusal, step.has_decision, trip);
    } else if (step.kind == WD_STEP_COMMIT) {
        commit(self, &step, trip);
    } else {
        pass_on(self, &step, trip);
    }
    return true;
}

void wd_participant_serve(wd_directory *directory, wd_trip *trip) {
    if (!serve(directory, trip)) {
        wd_trip_end(trip);
    }
}

void wd_participant_postpone(wd_participant *participant, wd_trip *trip) {
    wd_vector_push(&participant->postponed, trip);
}

uint64_t wd_participant_coordinator(const wd_participant *participant) {
    return participant->lock.coordinator;
}
