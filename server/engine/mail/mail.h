/* Mail between worlds, exactly once and in order.
 *
 * A letter is saved in the sender's outbox with the tick that posts it, and sent until a receipt
 * says that its effects are on disk. The receiver saves, with those effects, the number of the last
 * letter from each sender, and so knows a repeat. A refusal is a letter in the other direction,
 * and one that cannot be delivered or handled is kept as a failure. */
#ifndef ENGINE_MAIL_H
#define ENGINE_MAIL_H

#include "engine/host_request.h"
#include "game/runtime.h"
#include "state/failures.h"

/* Letters that have come from one other world. */
typedef struct wd_mail_batch {
    wd_buffer letters;
    void *ticket;
    uint64_t version; /* that has their effects; zero until they are opened */
    bool is_too_new;  /* some wait for this world's upgrade, so the sender must try again */
} wd_mail_batch;

typedef struct wd_mail {
    wd_state *state;
    wd_runtime *runtime;

    WD_VECTOR(wd_mail_batch) batches;
    bool has_told_of_too_new;

    WD_VECTOR(struct wd_shipment *) shipments; /* for the host, which may have taken them */
    uint64_t due_ns;                           /* when to look for letters to send */
    wd_map busy_until_ns;                      /* by receiver */
    bool has_asked_to_close;
} wd_mail;

void wd_mail_init(wd_mail *mail, wd_runtime *runtime);
void wd_mail_free(wd_mail *mail);

/* inbox.c. engine/engine.h describes accepting mail and taking receipts. */
void wd_mail_accept(wd_mail *mail, wd_bytes letters, void *ticket);
void *wd_mail_take_receipt(wd_mail *mail, bool *delivered);
bool wd_mail_is_waiting(const wd_mail *mail);

/* Runs the letters that are waiting, at the start of a tick. */
void wd_mail_open(wd_mail *mail);
bool wd_mail_has_opened_after(const wd_mail *mail, const char *sender, uint64_t number);

/* Opens a letter that was kept, and notes it as a failure again unless that succeeds. */
bool wd_mail_retry(wd_mail *mail, const wd_failure *failure);

/* outbox.c. Makes host requests of the letters that are on disk and not on their way. */
void wd_mail_dispatch(wd_mail *mail);
const wd_host_request *wd_mail_take_request(wd_mail *mail);
void wd_mail_finish_request(wd_mail *mail, const wd_host_request *request, const wd_error *error);

/* Sends a letter back to `world`, with why it was refused. */
void wd_mail_return(wd_mail *mail, wd_bytes world, const wd_letter *letter, const wd_error *why);

/* Keeps a return whose sender, its `world`, has gone. */
void wd_mail_keep_refused(wd_mail *mail, const wd_letter *letter);

#endif
