/* What one subscription's client has to be told. Choosing it is apart from encoding it. */
#ifndef ENGINE_DELTA_H
#define ENGINE_DELTA_H

#include "methods/rows.h"
#include "replication/changes.h"
#include "replication/subscription.h"

typedef enum wd_edit_kind { WD_CHANGED, WD_GAINED, WD_LOST } wd_edit_kind;

typedef struct wd_delta_edit {
    uint32_t member;
    uint16_t shown;
    uint16_t kind;
    const void *value; /* unless it is lost */
} wd_delta_edit;

/* One is used for every subscription in turn, so its lists keep their memory. */
typedef struct wd_delta {
    wd_state *state;
    wd_subscription *subscription;
    wd_viewer *viewer;
    wd_change_cache changes;
    wd_cursor since;           /* it tells of the changes after this */
    bool sees_anew;            /* and what the viewer may see has changed too */
    uint64_t previous_version; /* the one published before this; an older copy has missed it */

    wd_ids gone, left, entered;     /* by id */
    WD_VECTOR(wd_delta_edit) edits; /* by shown component, and then by member */
    wd_ids reshaped;                /* the members that gained or lost one */

    wd_ids candidates, departures, earlier_masks, indexes; /* scratch */
    WD_VECTOR(const void *) values;
    wd_component_list held;
    wd_buffer body, whole_rows, moved_rows;
} wd_delta;

/* membership.c: sets `since` and `sees_anew`, updates who the members are, and lists `gone`, `left`
 * and `entered`. */
void wd_delta_find_members(wd_delta *delta, wd_cursor now);

/* Where the entity is among the members, or would be. */
size_t wd_member_search(const wd_subscription *subscription, wd_entity entity);

/* NULL if it is not one. */
static inline uint64_t *wd_member_find(const wd_subscription *subscription, wd_entity entity) {
    size_t at = wd_member_search(subscription, entity);
    return at < wd_member_count(subscription) && *wd_member_at(subscription, at) == entity
               ? wd_member_at(subscription, at)
               : NULL;
}

/* edits.c: updates which components each member has, and lists `edits`. */
void wd_delta_find_edits(wd_delta *delta);

/* The part of a delta that is the same for whoever has the same copy. No bytes mean no change. */
typedef struct wd_delta_body {
    wd_bytes bytes;
    size_t list_count; /* in the plain format */
    bool is_shared;    /* it lies among a wd_sharing's bodies */
} wd_delta_body;

/* A body lasts until the next is written. `pack_head` appends what makes it a notification
 * when it follows. */
typedef struct wd_delta_format {
    wd_delta_body (*write_body)(wd_delta *delta);
    void (*pack_head)(wd_delta *delta, wd_delta_body body, wd_buffer *out);
} wd_delta_format;

/* plain.c and packed.c */
extern const wd_delta_format wd_plain_format, wd_packed_format;

enum { WD_MOST_MOVED_FLOATS = 16 };

/* Above WD_MOST_MOVED_FLOATS for a type that holds a list. */
size_t wd_packed_count_floats(const wd_type *type, bool *is_all_floats);

#endif
