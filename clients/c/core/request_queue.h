/* The requests that are unanswered. When a connection is lost, those that are safe to repeat stay
 * in the queue: reads, and writes with a key. */
#ifndef CLIENT_REQUEST_QUEUE_H
#define CLIENT_REQUEST_QUEUE_H

#include <stdarg.h>

#include "core/transport.h"
#include "protocol/message.h"

/* No request has this id but the `join`. */
enum { WD_JOIN_ID = 0 };

typedef struct wd_request_queue wd_request_queue;

/* A request waits at most `timeout_seconds` for a connection. Destroy it only when it is empty. */
wd_request_queue *wd_request_queue_create(wd_transport *transport, double timeout_seconds);
void wd_request_queue_destroy(wd_request_queue *queue);

bool wd_request_queue_send(wd_request_queue *queue, wd_reply_fn *on_reply, void *user,
                           const char *format, va_list *arguments, wd_error *error);

/* These two need a connection. The library's own request is forgotten when that is lost. */
bool wd_request_queue_notify(wd_request_queue *queue, const char *format, va_list *arguments,
                             wd_error *error);
void wd_request_queue_send_own(wd_request_queue *queue, wd_reply_fn *on_reply, void *user,
                               const char *format, ...) WD_FORMAT(4);

void wd_request_queue_on_reply(wd_request_queue *queue, const wd_message *reply);

/* Writes the queue to a connection that has just joined. */
void wd_request_queue_resume(wd_request_queue *queue);

/* These fail some requests, with `cause`: those that may not be sent again or, `for_good`, all; and
 * those that have waited too long. A retry key is no use to a new identity. */
void wd_request_queue_cut_off(wd_request_queue *queue, const wd_error *cause, bool for_good);
void wd_request_queue_expire(wd_request_queue *queue, const wd_error *cause, bool new_identity);

/* When the oldest will have waited too long for a connection. */
double wd_request_queue_deadline(const wd_request_queue *queue);

bool wd_request_queue_is_empty(const wd_request_queue *queue);

/* When it was last given a request while connected and empty. */
double wd_request_queue_busy_since(const wd_request_queue *queue);

/* Whether the daemon is at work on one that has no time limit, such as `step`. */
bool wd_request_queue_may_take_long(const wd_request_queue *queue);

/* See wd_client_refusal. */
const wd_data *wd_request_queue_refusal(const wd_request_queue *queue);

#endif
