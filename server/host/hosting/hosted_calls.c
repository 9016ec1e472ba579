/* What others ask of a world. It acts on most of it when it is next advanced. */
#include "hosting/hosted_state.h"

uint64_t wd_hosted_due_ns(const wd_hosted *world) {
    return world->due_ns;
}

void wd_hosted_touch(wd_hosted *world) {
    world->due_ns = 0;
}

wd_session *wd_hosted_take_ready(wd_hosted *world) {
    return world->session_count ? wd_engine_take_ready(world->engine) : NULL;
}

static bool is_open(const wd_hosted *world) {
    return world->state == WD_HOSTED_RUNNING && !world->stopping && world->erasure == WD_KEPT &&
           world->told_settled;
}

bool wd_hosted_admits(const wd_hosted *world, wd_error *error) {
    if (!wd_hosted_holds_lease(world)) {
        return wd_lease_refuse(error);
    }
    /* Those who come during a restore wait for the new engine. */
    if (is_open(world) && !world->succession.errand) {
        return true;
    }
    if (world->erasure >= WD_WAS_ERASED || (world->state == WD_HOSTED_ENDED && !world->stopping)) {
        return wd_fail_named(error, WD_NOT_FOUND, "world", wd_bytes_of(wd_hosted_name(world)),
                             "there is no world '%s'", wd_hosted_name(world));
    }
    if (world->state == WD_HOSTED_ENDED && world->is_outlived) {
        return wd_fail(error, WD_STORAGE_ERROR, "the world %s has just left this node: join again",
                       wd_hosted_name(world));
    }
    if (world->state == WD_HOSTED_ENDED) {
        return wd_fail(error, WD_OVERLOADED, "the daemon is stopping");
    }
    bool stalled = world->state == WD_HOSTED_RETIRING && world->job.state == WD_JOB_RUNNING &&
                   world->job.kind != WD_JOB_ERASE;
    return wd_fail(error, stalled || world->state == WD_HOSTED_RESTING ? WD_STORAGE_ERROR : WD_OK,
                   "the world %s is closed until its store works again", wd_hosted_name(world));
}

wd_session *wd_hosted_open_session(wd_hosted *world, void *user,
                                   const wd_credentials *credentials) {
    WD_CHECK(world->state == WD_HOSTED_RUNNING);
    world->session_count++;
    wd_hosted_touch(world);
    return wd_session_open(world->engine, user, credentials);
}

void wd_hosted_release_session(wd_hosted *world, wd_session *session) {
    world->session_count--;
    wd_hosted_touch(world);
    wd_session_release(session);
}

void wd_hosted_proceed(void *world) {
    ((wd_hosted *)world)->held_back = false;
    wd_hosted_touch(world);
}

void wd_hosted_commit_now(void *context) {
    wd_hosted *world = context;
    if (world->state == WD_HOSTED_RUNNING) {
        wd_engine_commit_now(world->engine);
        wd_hosted_touch(world);
    }
}

void wd_hosted_stop(void *world) {
    ((wd_hosted *)world)->stopping = true;
    ((wd_hosted *)world)->is_outlived = false;
    wd_hosted_touch(world);
}

void wd_hosted_leave(void *context) {
    wd_hosted *world = context;
    world->is_outlived |= !world->stopping;
    world->stopping = true;
    wd_hosted_touch(world);
}

void wd_hosted_erase(void *world) {
    ((wd_hosted *)world)->erasure = WD_TO_ERASE;
    wd_hosted_touch(world);
}

void wd_hosted_dismiss(void *context) {
    wd_hosted *world = context;
    world->erasure = WD_DISMISSED;
    if (world->state == WD_HOSTED_RUNNING) {
        wd_engine_drop(world->engine);
        wd_hosted_retire(world);
    }
    wd_hosted_touch(world);
}

const char *wd_hosted_name(const wd_hosted *world) {
    return world->def.wish.name;
}

const wd_game_folder *wd_hosted_game(const wd_hosted *world) {
    return world->game;
}

const char *wd_hosted_trouble(const wd_hosted *world, uint64_t now_ns) {
    if (world->degraded) {
        return "a store takes no commits";
    }
    return now_ns > world->overdue_ns ? "a commit is overdue" : NULL;
}
