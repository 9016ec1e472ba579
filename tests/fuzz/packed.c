#include "packed.h"

#include "data/data.h"
#include "fuzz.h"

bool packed_take(wd_bytes *run, wd_bytes *value) {
    static const wd_frame_limits any = {UINT32_MAX, WD_DEEPEST_MESSAGE, UINT32_MAX};
    size_t size_bytes;
    if (!run->size ||
        wd_frame_scan(&(wd_scanner){0}, *run, &any, &size_bytes, NULL) != WD_SCAN_WHOLE) {
        return false;
    }
    *value = (wd_bytes){run->data, size_bytes};
    *run = (wd_bytes){(const char *)run->data + size_bytes, run->size - size_bytes};
    return true;
}

const msgpack_object *packed_read(wd_bytes value, msgpack_zone *zone) {
    msgpack_object *object = msgpack_zone_malloc(zone, sizeof *object);
    WD_CHECK(object && wd_object_unpack(value, zone, object));
    return object;
}

void packed_from_json(wd_buffer *out, const char *json) {
    wd_error error;
    wd_data *data = wd_data_parse(json, strlen(json), &error);
    fuzz_require(data, &error);
    wd_pack_object(out, wd_data_object(data));
    wd_data_free(data);
}

bool packed_alike(const msgpack_object *a, const msgpack_object *b) {
    wd_buffer first = {0}, second = {0};
    wd_pack_object(&first, a);
    wd_pack_object(&second, b);
    bool alike = wd_bytes_equal(wd_buffer_bytes(&first), wd_buffer_bytes(&second));
    wd_buffer_free(&first);
    wd_buffer_free(&second);
    return alike;
}

void packed_check_json(const msgpack_object *value) {
    wd_error error;
    wd_data *data = wd_data_from_object(value);
    char *json = wd_data_json(data);
    wd_data *back = wd_data_parse(json, strlen(json), &error);
    fuzz_require(back, &error);
    char *again = wd_data_json(back);
    WD_CHECK(strcmp(json, again) == 0);
    free(again);
    free(json);
    wd_data_free(back);
    wd_data_free(data);
}
