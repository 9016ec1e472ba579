#include "host_call.h"

#include "base/reader.h"

typedef struct owned_call {
    wd_host_call call; /* first, so that a call can be cast to this */
    wd_buffer bytes, claims;
    char *world;
    wd_commit image;
    wd_buffer image_bytes;
    WD_VECTOR(wd_bytes) image_parts;

    /* Where it goes next. */
    wd_host_call_handler *blocking, *handler;
    void *context;
    uv_work_t work;
} owned_call;

wd_host_call *wd_host_call_create(const wd_host_request *request, wd_completion completion) {
    owned_call *self = WD_NEW(owned_call);
    wd_buffer_append(&self->bytes, request->bytes.data, request->bytes.size);
    wd_buffer_append(&self->claims, request->claims.data, request->claims.size);
    self->world = request->world ? wd_strdup(request->world) : NULL;
    self->call.request = *request;
    self->call.request.bytes = wd_buffer_bytes(&self->bytes);
    self->call.request.claims = wd_buffer_bytes(&self->claims);
    self->call.request.world = self->world;
    self->call.completion = completion;
    return &self->call;
}

void wd_host_call_set_image(wd_host_call *call, wd_bytes parts) {
    owned_call *self = (owned_call *)call;
    wd_buffer_append(&self->image_bytes, parts.data, parts.size);
    for (wd_reader in = wd_reader_of(wd_buffer_bytes(&self->image_bytes)); in.left && !in.failed;) {
        wd_vector_push(&self->image_parts, wd_read_sized(&in));
    }
    self->image = (wd_commit){
        .snapshot = true, .parts = self->image_parts.items, .part_count = self->image_parts.count};
    call->request.image = &self->image;
}

static void run_handler(void *call) {
    owned_call *self = call;
    self->handler(self->context, &self->call);
}

void wd_host_call_post(wd_host_call *call, wd_mailbox *mailbox, wd_host_call_handler *handler,
                       void *context) {
    owned_call *self = (owned_call *)call;
    self->handler = handler;
    self->context = context;
    wd_mailbox_post(mailbox, run_handler, self);
}

static void run_blocking(uv_work_t *work) {
    owned_call *self = work->data;
    self->blocking(self->context, &self->call);
}

static void after_blocking(uv_work_t *work, int status) {
    (void)status;
    run_handler(work->data);
}

void wd_host_call_run_blocking(wd_host_call *call, uv_loop_t *loop, wd_host_call_handler *work,
                               wd_host_call_handler *then, void *context) {
    owned_call *self = (owned_call *)call;
    self->blocking = work;
    self->handler = then;
    self->context = context;
    self->work.data = self;
    WD_CHECK(uv_queue_work(loop, &self->work, run_blocking, after_blocking) == 0);
}

static void run_completion(void *call) {
    owned_call *self = call;
    self->call.completion.handler(self->call.completion.context, &self->call);
    wd_buffer_free(&self->call.result);
    wd_buffer_free(&self->bytes);
    wd_buffer_free(&self->claims);
    wd_buffer_free(&self->image_bytes);
    wd_vector_free(&self->image_parts);
    free(self->call.game);
    free(self->world);
    free(self);
}

void wd_host_call_complete(wd_host_call *call) {
    wd_mailbox_post(call->completion.mailbox, run_completion, call);
}
