#include "game/hooks.h"

bool wd_hook_run(wd_runtime *runtime, const wd_hook *hook, const wd_hook_call *call,
                 wd_error *error) {
    static const char *const kinds[WD_HOOK_KINDS] = {
        [WD_ON_CREATE] = "on_create",     [WD_ON_MIGRATION] = "migration",
        [WD_ON_MESSAGE] = "on_message",   [WD_ON_PARENT] = "on_parent",
        [WD_ON_INTERACT] = "interaction", [WD_ON_CONNECT] = "on_connect",
        [WD_ON_JOIN] = "on_join",         [WD_ON_LEAVE] = "on_leave",
        [WD_ON_RETURNED] = "on_returned",
    };
    wd_state_begin(runtime->state);
    if (wd_state_end(runtime->state, hook->def.run(hook->def.context, call, error))) {
        return true;
    }
    bool is_named = *hook->def.name;
    wd_runtime_report(runtime, is_named ? kinds[hook->def.kind] : "the hook",
                      is_named ? hook->def.name : kinds[hook->def.kind], error);
    return false;
}

bool wd_hooks_run(wd_runtime *runtime, wd_hook_kind kind, const wd_hook_call *call,
                  wd_error *error) {
    for (size_t i = 0; i < runtime->game->hooks[kind].count; i++) {
        if (!wd_hook_run(runtime, runtime->game->hooks[kind].items[i], call, error)) {
            return false;
        }
    }
    return true;
}

static size_t count_handlers(const wd_hook *first) {
    size_t count = 0;
    for (const wd_hook *hook = first; hook; hook = hook->next) {
        count++;
    }
    return count;
}

/* Handlers that have run are recorded by position, so the game must still have as many. */
static bool check_handlers(const wd_failure *failure, size_t count, wd_error *error) {
    if (count == 0) {
        return wd_fail(error, WD_NOT_FOUND, "the game has no handler for %.*s",
                       WD_SHOW(failure->name));
    }
    return failure->handled.size == 0 || failure->handled.size == count ||
           wd_fail(error, WD_CONFLICT,
                   "some of the game's %zu handlers for %.*s have run, and now it has %zu",
                   failure->handled.size, WD_SHOW(failure->name), count);
}

/* An earlier handler may have destroyed what the next would be called for. */
static bool applies(const wd_runtime *runtime, const wd_hook_call *call) {
    if (call->component) {
        return wd_entity_get(runtime->state->world, call->entity, call->component->id) &&
               wd_entity_get(runtime->state->world, call->other, call->component->id);
    }
    return !call->entity || wd_entity_alive(runtime->state->world, call->entity);
}

bool wd_handlers_run(wd_runtime *runtime, const wd_hook *first, const wd_hook_call *call,
                     const wd_failure *failure) {
    wd_error error, first_error;
    size_t count = count_handlers(first), at = 0;
    if (!check_handlers(failure, count, &error)) {
        wd_failure_note(runtime->state, failure, &error);
        return false;
    }
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    uint8_t *handled = failure->handled.size
                           ? wd_arena_copy(&runtime->state->scratch, failure->handled.data, count)
                           : wd_arena_alloc(&runtime->state->scratch, count);
    bool ok = true, any_handled = false;
    for (const wd_hook *hook = first; hook && applies(runtime, call); hook = hook->next) {
        /* A rejection is the game's own answer, unless it would lose a letter. */
        handled[at] = handled[at] || wd_hook_run(runtime, hook, call, &error) ||
                      (error.code == WD_REJECTED && !wd_failure_is_mail(failure));
        if (ok && !handled[at]) {
            ok = false;
            first_error = error;
        }
        any_handled |= handled[at++];
    }
    if (!ok) {
        wd_failure noted = *failure;
        noted.handled = (wd_bytes){handled, any_handled ? count : 0};
        wd_failure_note(runtime->state, &noted, &first_error);
    }
    wd_arena_rewind(&runtime->state->scratch, start);
    return ok;
}
