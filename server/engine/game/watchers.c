/* A watcher remembers which entities matched, and looks again at those that changed. */
#include "game/systems.h"
#include "methods/access.h"

static void append_members(const wd_system *watcher, wd_ids *entities) {
    for (size_t i = 0; i < watcher->members.capacity; i++) {
        if (watcher->members.entries[i].key) {
            wd_vector_push(entities, watcher->members.entries[i].key);
        }
    }
}

void wd_watcher_open(wd_engine *engine, wd_system *watcher, const wd_system *old) {
    bool goes_on = old && old->def.watch && wd_bytes_equal(old->def.query, watcher->def.query);
    wd_ids members = {0};
    if (goes_on) {
        append_members(old, &members);
    } else {
        wd_view_select(engine, NULL, watcher->selection, 0, SIZE_MAX, &members);
    }
    wd_map_free(&watcher->members);
    for (size_t i = 0; i < members.count; i++) {
        wd_map_insert(&watcher->members, members.items[i]);
    }
    wd_vector_free(&members);
    watcher->cursor = goes_on ? old->cursor : wd_changes_now(engine->world);
}

static void find_candidates(wd_engine *engine, const wd_system *watcher, wd_cursor since,
                            wd_ids *candidates) {
    wd_world *world = engine->world;
    const wd_filter *filter = &watcher->selection->filter;
    const wd_near *near = filter->near;
    const wd_entity *reshaped;
    size_t count;
    bool reaches = wd_changes_reshaped(world, since, &reshaped, &count);
    if (!reaches ||
        (near && (count || wd_changes_touched(world, near->axes.component, since.mark)))) {
        wd_view_select(engine, NULL, watcher->selection, 0, SIZE_MAX, candidates);
        append_members(watcher, candidates);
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

typedef struct sighting {
    wd_entity entity;
    wd_watch_event event;
} sighting;

static bool classify(wd_world *world, wd_system *watcher, wd_entity entity, wd_mark since,
                     wd_watch_event *event) {
    const wd_filter *filter = &watcher->selection->filter;
    if (!wd_filter_matches(world, filter, entity)) {
        *event = WD_WATCH_REMOVED;
        return wd_map_remove(&watcher->members, entity);
    }
    *event = wd_map_find(&watcher->members, entity) ? WD_WATCH_MODIFIED : WD_WATCH_ADDED;
    wd_map_insert(&watcher->members, entity);
    bool happened = *event == WD_WATCH_ADDED;
    for (size_t i = 0; !happened && i < filter->all.count; i++) {
        happened = wd_entity_changed(world, entity, filter->all.ids[i], since);
    }
    return happened;
}

/* An earlier callback of this run may have destroyed it. One that was never announced is forgotten,
 * and the next run tells of any other's removal. */
static bool is_overtaken(wd_world *world, wd_system *watcher, sighting seen) {
    if (seen.event == WD_WATCH_REMOVED ||
        wd_filter_matches(world, &watcher->selection->filter, seen.entity)) {
        return false;
    }
    if (seen.event == WD_WATCH_ADDED) {
        wd_map_remove(&watcher->members, seen.entity);
    }
    return true;
}

void wd_watcher_run(wd_engine *engine, wd_system *watcher) {
    wd_cursor since = watcher->cursor;
    watcher->cursor = wd_changes_now(engine->world);
    wd_ids candidates = {0};
    find_candidates(engine, watcher, since, &candidates);

    /* All are judged before any is told, so that what a callback changes belongs to the next run.
     */
    WD_VECTOR(sighting) sightings = {0};
    for (size_t i = 0; i < candidates.count; i++) {
        wd_watch_event event;
        if (classify(engine->world, watcher, candidates.items[i], since.mark, &event) &&
            (watcher->def.watch_events >> event & 1)) {
            wd_vector_push(&sightings, (sighting){candidates.items[i], event});
        }
    }
    bool is_on = true;
    for (size_t i = 0; is_on && i < sightings.count; i++) {
        if (is_overtaken(engine->world, watcher, sightings.items[i])) {
            continue;
        }
        wd_error error;
        engine->overran = false;
        wd_engine_begin(engine);
        if (wd_engine_end(engine, watcher->def.watch(watcher->def.context, sightings.items[i].event,
                                                     sightings.items[i].entity, &error))) {
            watcher->overruns = 0;
        } else {
            is_on = wd_system_note_failure(engine, watcher, &error);
        }
    }
    wd_vector_free(&sightings);
    wd_vector_free(&candidates);
}
