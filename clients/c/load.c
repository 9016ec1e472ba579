#include "connection.h"
#include "delta.h"
#include "inbox.h"

wd_client *wd_client_open_beside(const wd_client *first, wd_client_def def, const wd_tap *tap) {
    def.server = first->address.text;
    def.tls = false;
    def.ca_file = NULL;
    wd_client *client = wd_client_open(&def, NULL);
    WD_CHECK(client && (!first->tls || SSL_CTX_up_ref(first->tls)));
    client->tls = first->tls;
    client->tap = *tap;
    return client;
}

bool wd_tap_delta(const wd_tap *tap, const msgpack_object *delta) {
    wd_copy_status status = {0};
    wd_bytes packed;
    if (!wd_object_text(delta, &packed)) {
        const msgpack_object *complete = wd_object_get(delta, "complete");
        status.complete = wd_object_is(complete, MSGPACK_OBJECT_BOOLEAN) && complete->via.boolean;
        wd_object_uint(wd_object_get(delta, "seq"), &status.seq);
    } else if (!wd_packed_status(packed, &status)) {
        return false;
    }
    tap->on_delta(tap->user, status.complete, status.seq);
    return true;
}
