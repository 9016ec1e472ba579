/* The queue of unanswered requests. When a connection is lost, those that are safe to repeat stay
 * in it: reads, and writes with a key. */
#ifndef CLIENT_REQUESTS_H
#define CLIENT_REQUESTS_H

#include <stdarg.h>

#include "protocol/message.h"
#include "state.h"

bool wd_requests_send(wd_client *client, wd_reply_fn *on_reply, void *user, const char *format,
                      va_list *arguments, wd_error *error);

/* One of the library's own, on a ready connection. It is forgotten, unanswered, with that. */
void wd_requests_send_own(wd_client *client, wd_reply_fn *on_reply, void *user, const char *format,
                          ...) WD_FORMAT(4);

void wd_requests_on_reply(wd_client *client, const wd_message *reply);

/* After `state` and `failure` are set. */
void wd_requests_cut_off(wd_client *client, bool was_ready);

/* Fails those that have waited too long for a connection. A key is no use to a new identity. */
void wd_requests_expire(wd_client *client, bool new_identity);
double wd_requests_deadline(const wd_client *client);

/* Writes the queue to a connection that has just become ready. */
void wd_requests_resume(wd_client *client);

/* Whether the daemon is at work on one that has no time limit, such as `step`. */
bool wd_requests_may_take_long(const wd_client *client);

#endif
