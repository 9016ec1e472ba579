/* A reply to wait for later, with progress showing. */
#ifndef CLI_REPLY_H
#define CLI_REPLY_H

#include "output/progress.h"

/* All zero at first. It must outlive its client, unless it was waited for. */
typedef struct wd_reply {
    bool arrived;
    wd_data *result;
    wd_error error;
} wd_reply;

void wd_reply_note(void *reply, const wd_data *result, const wd_error *error);

/* The rest is a request's format and its arguments. */
#define WD_ASK(client, reply, ...)                                                                 \
    ((reply)->arrived = !wd_client_send(client, wd_reply_note, reply, &(reply)->error, __VA_ARGS__))

/* As wd_client_call. The reply may then be used again. */
wd_data *wd_reply_wait(wd_reply *reply, wd_client *client, wd_progress *progress, wd_error *error);

#endif
