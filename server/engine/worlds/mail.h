/* Mail between worlds, exactly once and in order.
 *
 * A letter is saved in the sender's outbox with the tick that posts it, and sent until a receipt
 * says that its effects are on disk. The receiver saves, with those effects, the number of the last
 * letter from each sender, and so knows a repeat. A refusal is a letter in the other direction,
 * and one that cannot be delivered or handled is kept as a failure. */
#ifndef ENGINE_MAIL_H
#define ENGINE_MAIL_H

#include "requests/call.h"
#include "state/failures.h"
#include "state/letter.h"

struct wd_task;

enum { WD_LONGEST_WORLD_NAME = 64 };

/* Sends a letter back to `world`, with why it was refused. */
void wd_mail_return(wd_engine *engine, wd_bytes world, const wd_letter *letter,
                    const wd_error *why);

/* Keeps a return whose sender, its `world`, has gone. */
void wd_mail_keep_refused(wd_engine *engine, const wd_letter *letter);

/* Makes errands of what is on disk and not on its way. */
void wd_mail_dispatch(wd_engine *engine);
void wd_mail_finish(wd_engine *engine, const struct wd_task *task, const wd_error *error);

/* inbox.c: at the start of a tick. */
void wd_mail_open(wd_engine *engine);

/* Opens a letter that was kept, and notes it as a failure again unless that succeeds. */
bool wd_mail_retry(wd_engine *engine, const wd_failure *failure);
bool wd_mail_is_waiting(const wd_engine *engine);
void wd_mail_free(wd_engine *engine);

#endif
