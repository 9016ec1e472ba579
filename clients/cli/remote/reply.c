#include "remote/reply.h"

enum { REDRAW_MS = 100 };

void wd_reply_note(void *reply, const wd_data *result, const wd_error *error) {
    *(wd_reply *)reply = error ? (wd_reply){.arrived = true, .error = *error}
                               : (wd_reply){.arrived = true, .result = wd_data_copy(result)};
}

wd_data *wd_reply_wait(wd_reply *reply, wd_client *client, wd_progress *progress, wd_error *error) {
    while (!reply->arrived) {
        wd_client_poll(client, REDRAW_MS);
        wd_progress_draw(progress);
    }
    wd_data *result = reply->result;
    if (!result && error) {
        *error = reply->error;
    }
    *reply = (wd_reply){0};
    return result;
}
