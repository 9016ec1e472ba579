/* The changes that a watcher or an `on_parent` has yet to hear of, saved so that it hears of them
 * after a restart too. They are system records, each with a run of changes, grouped by listener. */
#ifndef ENGINE_BACKLOG_H
#define ENGINE_BACKLOG_H

#include "state/state.h"

/* How the listener last knew an entity. The numbers are stored. */
typedef enum wd_news {
    WD_NEWS_ENTERED,  /* it was not a match */
    WD_NEWS_MODIFIED, /* it was a match, and has been written since */
    WD_NEWS_LEFT,     /* it was a match, and has not */
    WD_NEWS_KINDS
} wd_news;

/* What an export calls it. */
static inline const char *wd_news_key(wd_news news) {
    return (const char *const[]){"entered", "modified", "left"}[news];
}

/* A change is one number, so that a list of them sorts by entity. */
static inline uint64_t wd_change_of(wd_entity entity, wd_news news) {
    return entity << 2 | news;
}

static inline wd_entity wd_change_entity(uint64_t change) {
    return change >> 2;
}

static inline wd_news wd_change_news(uint64_t change) {
    return (wd_news)(change & 3);
}

/* A listener is a watcher's name, or "@parent " and a component's. */
void wd_backlog_append(wd_state *state, wd_bytes listener, const wd_ids *changes);

/* Oldest first: a later change of an entity replaces an earlier one. */
void wd_backlog_read(const wd_state *state, wd_bytes listener, wd_ids *changes);
void wd_backlog_clear(wd_state *state, wd_bytes listener);

/* Of one entry. */
wd_bytes wd_backlog_listener_of(const wd_entry *entry);
void wd_backlog_changes_of(const wd_entry *entry, wd_ids *changes);

#endif
