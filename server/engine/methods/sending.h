/* The methods that send something: a message, an event or a letter. */
#ifndef ENGINE_SENDING_H
#define ENGINE_SENDING_H

#include "methods/call.h"

/* Reads the arguments of `send`. The payload is appended to `payload`, which the caller frees. */
bool wd_sending_read(wd_call *call, wd_sending *sending, wd_buffer *payload);

/* `create_world` as a game calls it. */
bool wd_method_create_world_by_mail(wd_call *call);

#endif
