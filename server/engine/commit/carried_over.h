/* The carried-over state: what does not go back when a `restore` or an `import` replaces a world.
 *
 * The old engine writes it, with the terms of the replacement. The new one reads it after the point
 * or the export, and refuses to start if the two do not fit. */
#ifndef ENGINE_COMMIT_CARRIED_OVER_H
#define ENGINE_COMMIT_CARRIED_OVER_H

#include "engine/restore.h"
#include "state/state.h"

#define WD_CARRIED_NAMESPACES                                                                      \
    (1U << WD_NAMESPACE_RETRY_KEYS | 1U << WD_NAMESPACE_LABELS | 1U << WD_NAMESPACE_OUTBOX |       \
     1U << WD_NAMESPACE_INBOX | 1U << WD_NAMESPACE_CONTACTS | 1U << WD_NAMESPACE_NOTES)

/* The keys of WD_NAMESPACE_NOTES. The first holds a u64 id, a sized label with its zero, and a
 * carried-over state. */
#define WD_NOTE_PENDING_RESTORE wd_bytes_of("pending restore")
#define WD_NOTE_REUSED_IDS wd_bytes_of("reused ids")

/* The numbers are stored. */
typedef enum wd_pausing { WD_RUNS, WD_IS_PAUSED, WD_AS_ITS_HOST_SAYS } wd_pausing;

typedef struct wd_carried_terms {
    wd_pausing pause;
    bool force;
    const wd_group_restore *group; /* or NULL */
} wd_carried_terms;

/* What the new engine has learnt by reading it. */
typedef struct wd_carried_over {
    uint64_t point_order; /* of the point's last system record */
    bool is_of_format_1;  /* the point, which then has no contacts */
    bool must_fit;        /* it was read, and is not forced */
    wd_buffer rewound;    /* the sized names of the contacts that go back with it */
} wd_carried_over;

/* The terms end its first record. Reading them empties the namespaces that its other records fill.
 */
void wd_carried_write_terms(wd_buffer *out, const wd_state *state, const wd_carried_terms *terms);
void wd_carried_read_terms(wd_carried_over *carried, wd_state *state, wd_reader *in);

/* At every start. For WD_REPLACES, it fails if mail would be lost or doubled, or ids reused. */
bool wd_carried_open(const wd_carried_over *carried, wd_state *state, wd_origin origin,
                     wd_error *error);

/* The tick of the last import that gave this world's ids to other entities, or zero. */
uint64_t wd_carried_reused_ids_at(const wd_state *state);

#endif
