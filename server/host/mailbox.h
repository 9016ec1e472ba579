/* How one thread has another's loop do something. Calls from one thread run in the order posted. */
#ifndef HOST_MAILBOX_H
#define HOST_MAILBOX_H

#include <uv.h>

#include "base/buffer.h"

typedef struct wd_posted_call {
    void (*function)(void *context);
    void *context;
} wd_posted_call;

typedef WD_VECTOR(wd_posted_call) wd_posted_calls;

typedef struct wd_mailbox {
    uv_async_t bell;
    uv_mutex_t mutex;
    wd_posted_calls calls;
} wd_mailbox;

void wd_mailbox_open(wd_mailbox *mailbox, uv_loop_t *loop);

/* Makes the calls that wait, as the loop does by itself while it runs. */
void wd_mailbox_empty(wd_mailbox *mailbox);

/* Once no thread will use it again. Its memory must last until the loop's next turn. */
void wd_mailbox_close(wd_mailbox *mailbox);

/* From any thread. The call is never made before this returns on the loop's own. */
void wd_mailbox_post(wd_mailbox *mailbox, void (*function)(void *context), void *context);

/* From any thread: wakes the loop. */
void wd_mailbox_ring(wd_mailbox *mailbox);

#endif
