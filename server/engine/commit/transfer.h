/* An export or an import in progress. Each works on a world of its own, which never ticks: a copy
 * of the one moment, or what is to take the world's place once all of it has come. */
#ifndef ENGINE_TRANSFER_H
#define ENGINE_TRANSFER_H

#include "methods/call.h"

enum { WD_EXPORT_FORMAT = 2 };

/* In the order of wd_machine_status. */
#define WD_MACHINE_STATUSES "new waiting suspended parked restarting"

typedef struct wd_staged_link {
    wd_entity child, parent;
    wd_blob *name;
    uint64_t order, record;
} wd_staged_link;

typedef struct wd_transfer {
    wd_state side;
    wd_ops ops; /* on the side world */
    wd_catalog no_game;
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
static inline uint64_t wd_transfer_uid(const wd_state *state) {
    return state->uid & ((UINT64_C(1) << 53) - 1);
}

wd_transfer *wd_transfer_create(const wd_state *original, bool is_import);
void wd_transfer_free(wd_transfer *transfer);

/* export.c. Packs the next page of the call's world, and returns whether that was the last. */
bool wd_export_page(wd_transfer *transfer, wd_call *call);

/* import.c. Adds records to the side world. If one fails, the call's `failed_op` says which. */
bool wd_import_records(wd_transfer *transfer, wd_call *call, msgpack_object_array records);

/* import_checks.c. Fails with WD_CONFLICT if replacing the call's world would lose or double mail,
 * or give another entity an id that a client may know. `ids_are_unseen`: no client can know any.
 * `reuses_ids` gets whether it gives any to other entities. */
bool wd_import_check(wd_transfer *transfer, wd_call *call, bool ids_are_unseen, bool *reuses_ids);

#endif
