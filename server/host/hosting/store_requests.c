#include "hosting/store_requests.h"

#include "protocol/object.h"
#include "protocol/pack.h"

static bool read_ticket(wd_bytes args, uint64_t *ticket, wd_error *error) {
    msgpack_zone zone;
    msgpack_object list;
    WD_CHECK(msgpack_zone_init(&zone, 256));
    bool has_options = wd_object_unpack(args, &zone, &list) &&
                       wd_object_is(&list, MSGPACK_OBJECT_ARRAY) && list.via.array.size;
    const msgpack_object *after = has_options ? wd_object_get(list.via.array.ptr, "after") : NULL;
    *ticket = 0;
    bool read = !after || (wd_object_uint(after, ticket) && *ticket) ||
                wd_fail(error, WD_BAD_REQUEST, "after must be the last page's next");
    msgpack_zone_destroy(&zone);
    return read;
}

bool wd_backup_serve(wd_backend *backend, wd_bytes args, wd_buffer *result, wd_error *error) {
    uint64_t ticket;
    wd_buffer page = {0};
    bool served =
        read_ticket(args, &ticket, error) && wd_backend_read_backup(backend, &ticket, &page, error);
    if (served) {
        wd_pack_map(result, 2);
        wd_pack_text(result, "data");
        wd_pack_bin(result, wd_buffer_bytes(&page));
        wd_pack_text(result, "next");
        if (ticket) {
            wd_pack_uint(result, ticket);
        } else {
            wd_pack_nil(result);
        }
    }
    wd_buffer_free(&page);
    return served;
}

static void list_history(const wd_store_job *job, wd_buffer *out, wd_error *error) {
    wd_points points = {0};
    if (job->is_temporary || wd_backend_points(job->backend, job->name, &points, error)) {
        wd_pack_array(out, points.count);
        for (size_t i = 0; i < points.count; i++) {
            wd_pack_map(out, 4);
            wd_pack_text(out, "tick");
            wd_pack_uint(out, points.items[i].tick);
            wd_pack_text(out, "label");
            wd_pack_text(out, points.items[i].label);
            wd_pack_text(out, "unix_seconds");
            wd_pack_uint(out, points.items[i].unix_seconds);
            wd_pack_text(out, "bytes");
            wd_pack_uint(out, points.items[i].bytes);
        }
    }
    wd_points_free(&points);
}

void wd_points_serve(const wd_store_job *job, const wd_host_request *request, wd_buffer *result,
                     wd_error *error) {
    if (request->method == WD_METHOD_history) {
        list_history(job, result, error);
    } else {
        wd_backend_delete_point(job->backend, job->name, job->lease, request->label, error);
    }
}
