#include "mailbox.h"

void wd_mailbox_empty(wd_mailbox *mailbox) {
    uv_mutex_lock(&mailbox->mutex);
    wd_posted_calls calls = mailbox->calls;
    mailbox->calls = (wd_posted_calls){0};
    uv_mutex_unlock(&mailbox->mutex);
    for (size_t i = 0; i < calls.count; i++) {
        calls.items[i].function(calls.items[i].context);
    }
    wd_vector_free(&calls);
}

static void on_bell(uv_async_t *bell) {
    wd_mailbox_empty(bell->data);
}

void wd_mailbox_open(wd_mailbox *mailbox, uv_loop_t *loop) {
    *mailbox = (wd_mailbox){0};
    WD_CHECK(uv_mutex_init(&mailbox->mutex) == 0 &&
             uv_async_init(loop, &mailbox->bell, on_bell) == 0);
    mailbox->bell.data = mailbox;
}

void wd_mailbox_close(wd_mailbox *mailbox) {
    WD_CHECK(mailbox->calls.count == 0);
    uv_mutex_destroy(&mailbox->mutex);
    uv_close((uv_handle_t *)&mailbox->bell, NULL);
}

void wd_mailbox_post(wd_mailbox *mailbox, void (*function)(void *context), void *context) {
    uv_mutex_lock(&mailbox->mutex);
    wd_vector_push(&mailbox->calls, (wd_posted_call){function, context});
    uv_mutex_unlock(&mailbox->mutex);
    wd_mailbox_ring(mailbox);
}

void wd_mailbox_ring(wd_mailbox *mailbox) {
    WD_CHECK(uv_async_send(&mailbox->bell) == 0);
}
