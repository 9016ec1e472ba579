#include "hosting/backup.h"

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

bool wd_backup_serve(wd_depot *depot, wd_bytes args, wd_buffer *result, wd_error *error) {
    uint64_t ticket;
    wd_buffer page = {0};
    bool served =
        read_ticket(args, &ticket, error) && wd_depot_read_backup(depot, &ticket, &page, error);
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
