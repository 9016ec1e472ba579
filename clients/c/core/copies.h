/* A client's live copies, and the subscription that feeds each on the present connection. */
#ifndef CLIENT_COPIES_H
#define CLIENT_COPIES_H

#include "core/request_queue.h"

typedef struct wd_copies wd_copies;

wd_copies *wd_copies_create(wd_request_queue *requests);
void wd_copies_destroy(wd_copies *copies);

/* As wd_client_subscribe. */
wd_copy *wd_copies_add(wd_copies *copies, const wd_copy_def *def, const char *format,
                       va_list *arguments, wd_error *error);

/* False if the delta is malformed. `scratch` is the caller's to clear. */
bool wd_copies_on_plain(wd_copies *copies, const msgpack_object *delta);
bool wd_copies_on_packed(wd_copies *copies, const msgpack_object *delta, msgpack_zone *scratch);

/* The copies keep their rows, but are no longer complete. */
void wd_copies_cut_off(wd_copies *copies);
void wd_copies_resume(wd_copies *copies);

/* For a new epoch: every entity leaves. */
void wd_copies_empty(wd_copies *copies);

/* Frees the copies that were closed. Never from a callback. */
void wd_copies_sweep(wd_copies *copies);

/* No more of their callbacks run. */
void wd_copies_silence(wd_copies *copies);

#endif
