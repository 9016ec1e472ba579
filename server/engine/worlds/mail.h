/* Mail between worlds, exactly once and in order.
 *
 * A letter is saved in the sender's outbox with the tick that posts it, and sent until a receipt
 * says that its effects are on disk. The receiver saves, with those effects, the number of the last
 * letter from each sender, and so knows a repeat. A refusal is a letter in the other direction. */
#ifndef ENGINE_MAIL_H
#define ENGINE_MAIL_H

#include "methods/call.h"

struct wd_task;

enum { WD_LONGEST_WORLD_NAME = 64 };

/* The numbers are stored. */
typedef enum wd_letter_kind { WD_LETTER_POST, WD_LETTER_RETURN, WD_LETTER_CREATE } wd_letter_kind;

typedef struct wd_letter {
    wd_letter_kind kind;
    wd_bytes world, command;
    wd_bytes body; /* packed: the args; for a return, what `on_returned` gets */
} wd_letter;

/* outbox.c */
wd_letter wd_letter_read(wd_bytes stored);

/* Sends a letter back to `world`, with why it was refused. */
void wd_mail_return(wd_engine *engine, wd_bytes world, const wd_letter *letter,
                    const wd_error *why);
bool wd_mail_create_world(wd_call *call);

/* Makes errands of what is on disk and not on its way. */
void wd_mail_dispatch(wd_engine *engine);
void wd_mail_finish(wd_engine *engine, const struct wd_task *task, const wd_error *error);

/* inbox.c: at the start of a tick. */
void wd_mail_open(wd_engine *engine);
bool wd_mail_is_waiting(const wd_engine *engine);
void wd_mail_free(wd_engine *engine);

#endif
