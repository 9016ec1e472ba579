/* A client's live copies, and the subscription that feeds each on the present connection. */
#ifndef CLIENT_SUBSCRIPTIONS_H
#define CLIENT_SUBSCRIPTIONS_H

#include "state.h"

/* False if the delta is malformed. */
bool wd_subscriptions_on_plain(wd_client *client, const msgpack_object *delta);
bool wd_subscriptions_on_packed(wd_client *client, const msgpack_object *delta);

/* The copies keep their rows, but are no longer complete. */
void wd_subscriptions_cut_off(wd_client *client);
void wd_subscriptions_resume(wd_client *client);

/* For a new epoch: every entity leaves. */
void wd_subscriptions_drop_copies(wd_client *client);

/* Frees the copies that were closed. Never from a callback. */
void wd_subscriptions_sweep(wd_client *client);

/* No more of their callbacks run. */
void wd_subscriptions_silence(wd_client *client);
void wd_copies_free(wd_client *client);

#endif
