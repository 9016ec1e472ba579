#include "game/watchers.h"

#include "game/system.h"
#include "methods/preparing.h"
#include "state/backlog.h"

/* In the order of wd_watch_event. */
#define EVENTS "added modified removed"

static wd_bytes name_of(const wd_system *watcher) {
    return wd_bytes_of(watcher->def.name);
}

static void append_keys(const wd_map *map, wd_ids *keys) {
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].key) {
            wd_vector_push(keys, map->entries[i].key);
        }
    }
}

static void open_one(wd_runtime *runtime, wd_system *watcher) {
    wd_ids matches = {0}, changes = {0};
    wd_map_clear(&watcher->members);
    wd_map_clear(&watcher->owed);
    wd_view_select(runtime->state, NULL, watcher->prepared, 0, SIZE_MAX, &matches);
    for (size_t i = 0; i < matches.count; i++) {
        wd_map_insert(&watcher->members, matches.items[i]);
    }
    wd_backlog_read(runtime->state, name_of(watcher), &changes);
    for (size_t i = 0; i < changes.count; i++) {
        wd_entity entity = wd_change_entity(changes.items[i]);
        *wd_map_insert(&watcher->owed, entity) = changes.items[i];
        if (wd_change_news(changes.items[i]) == WD_NEWS_ENTERED) {
            wd_map_remove(&watcher->members, entity);
        } else {
            wd_map_insert(&watcher->members, entity);
        }
    }
    watcher->saved_changes = changes.count;
    watcher->cursor = wd_changes_now(runtime->state->world);
    wd_vector_free(&matches);
    wd_vector_free(&changes);
}

static wd_system *find_watcher(const wd_runtime *runtime, wd_bytes name) {
    wd_system *system = wd_string_map_find(&runtime->game->system_names, name);
    return system && system->def.watch && system->prepared ? system : NULL;
}

/* A watcher that is declared again later starts afresh, as a new one does. */
static void drop_unclaimed_backlogs(wd_runtime *runtime) {
    wd_entries entries = wd_records_list(&runtime->state->records, WD_NAMESPACE_BACKLOG);
    for (size_t i = 0; i < entries.count; i++) {
        wd_bytes listener = wd_backlog_listener_of(entries.items[i]);
        if (!memchr(listener.data, '@', WD_MIN(listener.size, 1)) &&
            !find_watcher(runtime, listener)) {
            wd_records_remove(&runtime->state->records, WD_NAMESPACE_BACKLOG,
                              entries.items[i]->is.key);
        }
    }
    wd_vector_free(&entries);
}

bool wd_watchers_open(wd_runtime *runtime, wd_error *error) {
    for (size_t i = 0; i < runtime->game->systems.count; i++) {
        wd_system *watcher = runtime->game->systems.items[i];
        if (watcher->def.watch && !wd_system_prepare(runtime, watcher, error)) {
            return false;
        }
        if (watcher->def.watch && watcher->prepared) {
            open_one(runtime, watcher);
        }
    }
    /* A fork that was opened without its game keeps them all. */
    if (runtime->state->host.load_game) {
        drop_unclaimed_backlogs(runtime);
    }
    return true;
}

static void find_candidates(wd_runtime *runtime, const wd_system *watcher, wd_cursor since,
                            wd_ids *candidates) {
    wd_world *world = runtime->state->world;
    const wd_filter *filter = &watcher->prepared->filter;
    const wd_near *near = filter->near;
    const wd_entity *reshaped;
    size_t count;
    bool reaches = wd_changes_reshaped(world, since, &reshaped, &count);
    if (!reaches ||
        (near && (count || wd_changes_touched(world, near->axes.component, since.mark)))) {
        wd_view_select(runtime->state, NULL, watcher->prepared, 0, SIZE_MAX, candidates);
        append_keys(&watcher->members, candidates);
    } else {
        wd_ids_append(candidates, reshaped, count);
        for (size_t i = 0; i < filter->where_count; i++) {
            wd_changes_list(world, filter->where[i].path.component, since.mark, candidates);
        }
        for (size_t i = 0;
             (watcher->def.watch_events >> WD_WATCH_MODIFIED & 1) && i < filter->all.count; i++) {
            wd_changes_list(world, filter->all.ids[i], since.mark, candidates);
        }
    }
    wd_ids_sort(candidates);
}

static bool was_written(wd_world *world, const wd_filter *filter, wd_entity entity, wd_mark since) {
    for (size_t i = 0; i < filter->all.count; i++) {
        if (wd_entity_changed(world, entity, filter->all.ids[i], since)) {
            return true;
        }
    }
    return false;
}

/* Brings `owed` up to date. What is new in it is appended to `fresh`, unless that is NULL. */
static void catch_up(wd_runtime *runtime, wd_system *watcher, wd_ids *fresh) {
    const wd_filter *filter = &watcher->prepared->filter;
    bool wants_writes = watcher->def.watch_events >> WD_WATCH_MODIFIED & 1;
    wd_cursor since = watcher->cursor;
    watcher->cursor = wd_changes_now(runtime->state->world);
    wd_ids candidates = {0};
    find_candidates(runtime, watcher, since, &candidates);
    for (size_t i = 0; i < candidates.count; i++) {
        wd_entity entity = candidates.items[i];
        bool is_member = wd_map_find(&watcher->members, entity),
             matches = wd_filter_matches(runtime->state->world, filter, entity);
        wd_news news = is_member ? WD_NEWS_LEFT : WD_NEWS_ENTERED;
        if (is_member && wants_writes &&
            was_written(runtime->state->world, filter, entity, since.mark)) {
            news = WD_NEWS_MODIFIED;
        } else if (is_member == matches) {
            /* One that came and went unannounced is forgotten. */
            if (!is_member) {
                wd_map_remove(&watcher->owed, entity);
            }
            continue;
        }
        uint64_t *owed = wd_map_insert(&watcher->owed, entity), change = wd_change_of(entity, news);
        if (!*owed || (*owed != change && news == WD_NEWS_MODIFIED)) {
            *owed = change;
            if (fresh) {
                wd_vector_push(fresh, change);
            }
        }
    }
    wd_vector_free(&candidates);
}

static wd_ids list_owed(const wd_system *watcher) {
    wd_ids changes = {0};
    for (size_t i = 0; watcher->owed.count && i < watcher->owed.capacity; i++) {
        if (watcher->owed.entries[i].key) {
            wd_vector_push(&changes, watcher->owed.entries[i].value);
        }
    }
    wd_ids_sort(&changes);
    return changes;
}

static void rewrite_backlog(wd_runtime *runtime, wd_system *watcher) {
    wd_ids changes = list_owed(watcher);
    if (watcher->saved_changes) {
        wd_backlog_clear(runtime->state, name_of(watcher));
    }
    wd_backlog_append(runtime->state, name_of(watcher), &changes);
    watcher->saved_changes = changes.count;
    wd_vector_free(&changes);
}

void wd_watchers_save(wd_runtime *runtime) {
    enum { SPARE_CHANGES = 1024 };
    wd_ids fresh = {0};
    for (size_t i = 0; i < runtime->game->systems.count; i++, fresh.count = 0) {
        wd_system *watcher = runtime->game->systems.items[i];
        /* One whose query has lost its meaning waits, and its run says why. */
        if (!watcher->def.watch || !wd_system_prepare(runtime, watcher, &(wd_error){0})) {
            continue;
        }
        catch_up(runtime, watcher, &fresh);
        wd_backlog_append(runtime->state, name_of(watcher), &fresh);
        watcher->saved_changes += fresh.count;
        /* A watcher that is off would otherwise gather every entity that ever came and went. */
        if (watcher->saved_changes > 2 * watcher->owed.count + SPARE_CHANGES) {
            rewrite_backlog(runtime, watcher);
        }
    }
    wd_vector_free(&fresh);
}

/* Returns false if there is nothing to tell. */
static bool judge(wd_runtime *runtime, const wd_system *watcher, uint64_t change,
                  wd_watch_event *event) {
    wd_news news = wd_change_news(change);
    if (!wd_filter_matches(runtime->state->world, &watcher->prepared->filter,
                           wd_change_entity(change))) {
        *event = WD_WATCH_REMOVED;
        return news != WD_NEWS_ENTERED;
    }
    *event = news == WD_NEWS_ENTERED ? WD_WATCH_ADDED : WD_WATCH_MODIFIED;
    return news != WD_NEWS_LEFT;
}

/* A change that fails is kept as a failure, under `id` if it is one already. */
static bool tell(wd_runtime *runtime, wd_system *watcher, wd_entity entity, wd_watch_event event,
                 uint64_t id) {
    wd_error error;
    runtime->overran = false;
    wd_state_begin(runtime->state);
    if (wd_state_end(runtime->state,
                     watcher->def.watch(watcher->def.context, event, entity, &error))) {
        watcher->overruns = 0;
        return true;
    }
    wd_system_note_failure(runtime, watcher, &error);
    if (error.code == WD_REJECTED) {
        return true;
    }
    wd_buffer payload = {0};
    wd_pack_str(&payload, wd_word_at(EVENTS, event));
    wd_failure_note(runtime->state,
                    &(wd_failure){.id = id,
                                  .kind = WD_FAILED_WATCH,
                                  .name = name_of(watcher),
                                  .entity = entity,
                                  .payload = wd_buffer_bytes(&payload)},
                    &error);
    wd_buffer_free(&payload);
    return false;
}

/* An entity that has gone since it was judged is not announced, and neither is its going. */
static bool is_overtaken(wd_runtime *runtime, const wd_system *watcher, wd_entity entity,
                         wd_watch_event event) {
    return event != WD_WATCH_REMOVED &&
           !wd_filter_matches(runtime->state->world, &watcher->prepared->filter, entity);
}

void wd_watcher_run(wd_runtime *runtime, wd_system *watcher) {
    typedef struct verdict {
        uint64_t change;
        wd_watch_event event;
    } verdict;
    catch_up(runtime, watcher, NULL);
    wd_ids changes = list_owed(watcher);
    wd_map_free(&watcher->owed);

    /* All are judged before any is told, so that what a callback changes belongs to the next run.
     */
    WD_VECTOR(verdict) verdicts = {0};
    for (size_t i = 0; i < changes.count; i++) {
        wd_watch_event event;
        if (judge(runtime, watcher, changes.items[i], &event)) {
            wd_vector_push(&verdicts, (verdict){changes.items[i], event});
        }
    }
    for (size_t i = 0; i < verdicts.count; i++) {
        wd_entity entity = wd_change_entity(verdicts.items[i].change);
        wd_watch_event event = verdicts.items[i].event;
        if (wd_system_has_overrun(watcher)) {
            *wd_map_insert(&watcher->owed, entity) = verdicts.items[i].change;
        } else if (!is_overtaken(runtime, watcher, entity, event)) {
            if (event == WD_WATCH_REMOVED) {
                wd_map_remove(&watcher->members, entity);
            } else {
                wd_map_insert(&watcher->members, entity);
            }
            if (watcher->def.watch_events >> event & 1) {
                tell(runtime, watcher, entity, event, 0);
            }
        }
    }
    rewrite_backlog(runtime, watcher);
    wd_vector_free(&verdicts);
    wd_vector_free(&changes);
}

bool wd_watcher_retry(wd_runtime *runtime, const wd_failure *failure) {
    wd_error error;
    wd_call call = wd_call_of_game(runtime->ops, NULL, &error);
    wd_system *watcher = find_watcher(runtime, failure->name);
    unsigned event = 0;
    wd_unpacked payload;
    bool can_tell = wd_call_choice(&call, wd_unpack(&payload, failure->payload), "the change",
                                   EVENTS, &event) &&
                    (watcher && (watcher->def.watch_events >> event & 1)
                         ? wd_system_prepare(runtime, watcher, &error)
                         : wd_fail(&error, WD_NOT_FOUND, "the game has no watcher %.*s with %.*s",
                                   WD_SHOW(failure->name), WD_SHOW(wd_word_at(EVENTS, event))));
    wd_unpacked_free(&payload);
    if (!can_tell || !watcher) {
        wd_failure_note(runtime->state, failure, &error);
        return false;
    }
    /* A change that a later one has reversed would now mislead the watcher. */
    bool is_member = wd_map_find(&watcher->members, failure->entity);
    bool is_stale = event == WD_WATCH_REMOVED
                        ? is_member
                        : !is_member || is_overtaken(runtime, watcher, failure->entity, event);
    return is_stale || tell(runtime, watcher, failure->entity, event, failure->id);
}
