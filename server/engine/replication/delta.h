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
} wd_delta_edit;

/* One is used for every subscription in turn, so its lists keep their memory. */
typedef struct wd_delta {
    wd_engine *engine;
    wd_subscription *subscription;
    wd_player *viewer;
    wd_change_cache changes;
    uint64_t previous_version; /* the one published before this; an older copy has missed it */

    wd_ids gone, left, entered;     /* by id */
    WD_VECTOR(wd_delta_edit) edits; /* by shown component, and then by member */

    wd_ids candidates, departures, reshaped, earlier_masks, indexes; /* scratch */
    wd_component_list held;
    wd_buffer body, whole_rows, moved_rows;
} wd_delta;

/* membership.c: updates who the members are, and lists `gone`, `left` and `entered`. With
 * `sees_anew`, what the viewer may see has changed. */
void wd_delta_find_members(wd_delta *delta, bool sees_anew);

/* Where the entity is among the members, or would be. */
size_t wd_member_search(const wd_subscription *subscription, wd_entity entity);

/* edits.c: updates which components each member has, and lists `edits`. */
void wd_delta_find_edits(wd_delta *delta, bool sees_anew);

/* plain.c and packed.c. Each appends a whole notification, and returns whether it holds a change.
 */
bool wd_delta_pack_plain(wd_delta *delta, wd_buffer *out);
bool wd_delta_pack_packed(wd_delta *delta, wd_buffer *out);

enum { WD_MOST_MOVED_FLOATS = 16 };

/* Above WD_MOST_MOVED_FLOATS for a type that holds a list. */
size_t wd_packed_count_floats(const wd_type *type, bool *is_all_floats);

static inline const void *wd_delta_value(const wd_delta *delta, wd_delta_edit edit) {
    const wd_subscription *subscription = delta->subscription;
    return wd_entity_get(delta->engine->world, *wd_member_at(subscription, edit.member),
                         subscription->shown.items[edit.shown].component->id);
}

#endif
