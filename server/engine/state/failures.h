/* What game code could not handle, kept until an admin retries or drops it.
 *
 * Each failure is a system record, whose order is its id. Mail is never dropped to make
 * room, so only the others stand in the queue from which the limit takes. */
#ifndef ENGINE_FAILURES_H
#define ENGINE_FAILURES_H

#include "state/letter.h"
#include "state/state.h"

/* The numbers are stored. */
typedef enum wd_failure_kind {
    WD_FAILED_MESSAGE,
    WD_FAILED_TIMER,
    WD_FAILED_LEAVE,    /* name: the identity */
    WD_FAILED_WATCH,    /* name: the watcher; payload: "added", "modified" or "removed" */
    WD_FAILED_PARENT,   /* name: the component; entity: the child */
    WD_FAILED_MACHINE,  /* name: the machine, whose state could not be replayed */
    WD_FAILED_MAIL,     /* refused here, and its sender has gone */
    WD_FAILED_RETURNED, /* it came back here, and `on_returned` did not take it */
} wd_failure_kind;

#define WD_FAILURE_KINDS "message timer leave watch parent machine mail returned"

typedef struct wd_failure {
    uint64_t id; /* zero for a new one */
    wd_failure_kind kind;
    wd_bytes name, payload;
    wd_entity entity;
    wd_bytes error;
    uint64_t tick;
    uint64_t payer;   /* of a new one: the player whose request sent its message, or zero */
    wd_bytes handled; /* a byte for each handler, set if it has run and must not run again */
    wd_letter letter; /* of mail, a return: it gives the name and the payload */
} wd_failure;

static inline bool wd_failure_is_mail(const wd_failure *failure) {
    return failure->kind >= WD_FAILED_MAIL;
}

/* The result points into the entry. */
wd_failure wd_failure_of(const wd_entry *entry);

/* Saves it, in place of the one with its id or, for a leave or a change, with its subject. */
void wd_failure_keep(wd_state *state, const wd_failure *failure);

/* The same for one that has just failed. */
void wd_failure_note(wd_state *state, const wd_failure *failure, const wd_error *error);

/* Drops the leave or change that has this subject. Returns whether there was one. */
bool wd_failure_forget(wd_state *state, const wd_failure *subject);

size_t wd_failures_mail_count(const wd_state *state);

/* Packs the keys that `failures` and an export share. */
enum { WD_FAILURE_KEYS = 5 };
void wd_failure_pack_keys(wd_buffer *out, const wd_failure *failure);

#endif
