/* An export or an import in progress. Each works on a world of its own, which never ticks: a copy
 * of the one moment, or what is to take the world's place once all of it has come. */
#ifndef ENGINE_TRANSFER_H
#define ENGINE_TRANSFER_H

#include "requests/call.h"

enum { WD_EXPORT_FORMAT = 2 };

/* In the order of wd_machine_status. */
#define WD_MACHINE_STATUSES "new waiting suspended parked restarting"

typedef struct wd_staged_link {
    wd_entity child, parent;
    wd_blob *name;
    uint64_t order, record;
} wd_staged_link;

typedef struct wd_transfer {
    wd_engine *side;
    bool is_import;
    uint64_t records; /* so far */

    wd_ids entities; /* to export, from `next_entity` on; and so for `entries` */
    wd_entries entries;
    size_t next_entity, next_entry;

    WD_VECTOR(wd_staged_link) links; /* of an import, made at its end */
    wd_entity next_id;
    uint64_t source_uid; /* of the world that was exported, or zero */
    uint64_t source_tick;
    bool has_ended;
} wd_transfer;

/* Never zero, and small enough to pass through any JSON tool unchanged. */
static inline uint64_t wd_transfer_uid(const wd_engine *engine) {
    return engine->mail.mark & ((UINT64_C(1) << 53) - 1);
}

/* The call's own: a new one without the option `after`, else the one that it goes on from. */
wd_transfer *wd_transfer_for(wd_call *call, bool is_import);
void wd_transfer_end(wd_session *session);

#endif
