#include "cluster/node_request.h"

#include "base/error_fields.h"
#include "base/reader.h"

enum { REQUEST, REPLY };

/* In place of a method, so that an older node says that it knows none such. */
#define STEP "@step"

static void write_text(wd_buffer *out, const char *text) {
    wd_write_sized(out, wd_bytes_of(text ? text : ""));
}

static char *read_text(wd_reader *in) {
    wd_bytes text = wd_read_sized(in);
    return text.size ? strndup(text.data, text.size) : NULL;
}

void wd_node_request_write(wd_buffer *out, uint64_t number, const wd_host_request *request,
                           const char *game) {
    wd_write_u32(out, REQUEST);
    wd_write_u64(out, number);
    write_text(out, request->kind == WD_HOST_REQUEST_MAIL   ? NULL
                    : request->kind == WD_HOST_REQUEST_STEP ? STEP
                                                            : wd_methods[request->method].name);
    write_text(out, request->world);
    write_text(out, game);
    wd_write_sized(out, request->bytes);
    wd_write_sized(out, request->claims);
    for (size_t i = 0; request->image && i < request->image->part_count; i++) {
        wd_write_sized(out, request->image->parts[i]);
    }
}

wd_host_call *wd_node_request_read(wd_bytes message, wd_completion completion, uint64_t *number) {
    wd_reader in = wd_reader_of(message);
    if (wd_read_u32(&in) != REQUEST) {
        return NULL;
    }
    *number = wd_read_u64(&in);
    wd_bytes method_name = wd_read_sized(&in);
    const wd_method *method = method_name.size ? wd_method_find(method_name, NULL) : NULL;
    bool is_step = wd_bytes_equal(method_name, wd_bytes_of(STEP));
    char *world = read_text(&in), *game = read_text(&in);
    wd_host_request request = {.kind = method    ? WD_HOST_REQUEST_METHOD
                                       : is_step ? WD_HOST_REQUEST_STEP
                                                 : WD_HOST_REQUEST_MAIL,
                               .method = method ? method->id : 0,
                               .world = world,
                               .bytes = wd_read_sized(&in)};
    request.claims = wd_read_sized(&in);
    wd_host_call *call = wd_host_call_create(&request, completion);
    call->is_remote = true;
    call->game = game;
    if (in.left) {
        wd_host_call_set_image(call, wd_read_bytes(&in, in.left));
    }
    if (in.failed || !(method || is_step || (!method_name.size && world))) {
        wd_fail(&call->error, WD_STORAGE_ERROR, "the node that was asked runs an older worldd");
    }
    free(world);
    return call;
}

void wd_node_reply_write(wd_buffer *out, uint64_t number, const wd_host_call *call) {
    wd_write_u32(out, REPLY);
    wd_write_u64(out, number);
    wd_write_u32(out, call->error.code);
    write_text(out, call->error.message);
    wd_write_sized(out, wd_buffer_bytes(&call->result));
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        write_text(out, wd_error_text(&call->error, field));
    }
}

uint64_t wd_node_reply_read(wd_bytes message, wd_error *error, wd_bytes *result) {
    wd_reader in = wd_reader_of(message);
    uint32_t kind = wd_read_u32(&in);
    uint64_t number = wd_read_u64(&in);
    uint32_t code = wd_read_u32(&in);
    wd_bytes text = wd_read_sized(&in);
    wd_fail(error, code <= WD_REDIRECT ? code : WD_STORAGE_ERROR, "%.*s", (int)text.size,
            (const char *)text.data);
    *result = wd_read_sized(&in);
    for (wd_error_field field = 0; in.left && field < (int)WD_ERROR_FIELD_COUNT; field++) {
        wd_error_add_text(error, field, wd_read_sized(&in));
    }
    return kind == REPLY && !in.failed ? number : 0;
}
