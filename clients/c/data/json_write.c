#include <float.h>
#include <math.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "base/text.h"
#include "data/json_form.h"

static void write_value(wd_buffer *out, const msgpack_object *value);

static inline void write_text(wd_buffer *out, const char *text) {
    wd_buffer_append(out, text, strlen(text));
}

static void write_base64(wd_buffer *out, const char *bytes, uint32_t size) {
    write_text(out, "\"");
    uint8_t *end = wd_buffer_reserve(out, ((size_t)size + 2) / 3 * 4 + 1);
    out->size += (size_t)EVP_EncodeBlock(end, (const unsigned char *)bytes, (int)size);
    write_text(out, "\"");
}

/* Control characters, and those that break a line or turn its direction. */
static bool steers_terminals(uint32_t point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static void write_valid_utf8(wd_buffer *out, const uint8_t *at, const uint8_t *end) {
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    while (at < end) {
        size_t length = *at < 0x80 ? 1 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
        uint32_t point = length == 1 ? *at : *at & (0x7fU >> length);
        for (size_t i = 1; i < length; i++) {
            point = point << 6 | (at[i] & 0x3fU);
        }
        const char *special = memchr(escaped, *at, sizeof escaped - 1);
        if (special) {
            wd_buffer_printf(out, "\\%c", letters[special - escaped]);
        } else if (steers_terminals(point)) {
            wd_buffer_printf(out, "\\u%04" PRIx32, point);
        } else {
            wd_buffer_append(out, at, length);
        }
        at += length;
    }
}

static void write_string(wd_buffer *out, msgpack_object_str string) {
    const uint8_t *at = (const uint8_t *)string.ptr, *end = at + string.size;
    write_text(out, "\"");
    const uint8_t *start = at;
    while (at < end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\') {
        at++;
    }
    wd_buffer_append(out, start, (size_t)(at - start));
    while (at < end) {
        size_t valid = wd_text_valid_bytes((wd_bytes){at, (size_t)(end - at)});
        write_valid_utf8(out, at, at + valid);
        at += valid;
        if (at < end) {
            write_text(out, "\\ufffd");
            at++;
        }
    }
    write_text(out, "\"");
}

/* The last `places` of its digits follow a point. */
static void write_decimal(wd_buffer *out, uint64_t number, int places) {
    char digits[32], *end = digits + sizeof digits, *start = end;
    for (int written = 0; number || written <= places; number /= 10) {
        *--start = (char)('0' + number % 10);
        if (++written == places) {
            *--start = '.';
        }
    }
    wd_buffer_append(out, start, (size_t)(end - start));
}

/* Most floats are a few decimal places, and printf is slow. The quotient of two exact doubles is
 * rounded as reading those digits would be. */
static bool write_short_float(wd_buffer *out, double number) {
    enum { MOST_PLACES = 6 };
    double size = fabs(number);
    uint64_t scale = 10;
    for (int places = 1; places <= MOST_PLACES && size >= 1e-3 && size < 1e8;
         places++, scale *= 10) {
        uint64_t digits = (uint64_t)llround(size * (double)scale);
        if ((double)digits / (double)scale == size) {
            write_text(out, number < 0 ? "-" : "");
            write_decimal(out, digits, places);
            return true;
        }
    }
    return false;
}

/* A whole float keeps its ".0", so that it reads back as a float. */
static void write_float(wd_buffer *out, double number) {
    if (!isfinite(number)) {
        wd_buffer_printf(out, "{\"$float\":\"%s\"}",
                         isnan(number) ? "nan"
                         : number > 0  ? "inf"
                                       : "-inf");
        return;
    }
    if (write_short_float(out, number)) {
        return;
    }
    char digits[32];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number) {
            break;
        }
    }
    write_text(out, digits);
    write_text(out, strpbrk(digits, ".e") ? "" : ".0");
}

static void write_list(wd_buffer *out, msgpack_object_array items) {
    write_text(out, "[");
    for (size_t i = 0; i < items.size; i++) {
        write_text(out, i ? "," : "");
        write_value(out, &items.ptr[i]);
    }
    write_text(out, "]");
}

static void write_map(wd_buffer *out, const msgpack_object *map) {
    msgpack_object_map pairs = map->via.map;
    bool as_object = !wd_json_is_form(map);
    for (size_t i = 0; i < pairs.size; i++) {
        as_object &= pairs.ptr[i].key.type == MSGPACK_OBJECT_STR;
    }
    write_text(out, as_object ? "{" : "{\"$map\":[");
    for (size_t i = 0; i < pairs.size; i++) {
        write_text(out, i ? "," : "");
        write_text(out, as_object ? "" : "[");
        write_value(out, &pairs.ptr[i].key);
        write_text(out, as_object ? ":" : ",");
        write_value(out, &pairs.ptr[i].val);
        write_text(out, as_object ? "" : "]");
    }
    write_text(out, as_object ? "}" : "]}");
}

static void write_value(wd_buffer *out, const msgpack_object *value) {
    switch (value->type) {
    case MSGPACK_OBJECT_NIL: write_text(out, "null"); break;
    case MSGPACK_OBJECT_BOOLEAN: write_text(out, value->via.boolean ? "true" : "false"); break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER: write_decimal(out, value->via.u64, 0); break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: wd_buffer_printf(out, "%" PRId64, value->via.i64); break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: write_float(out, value->via.f64); break;
    case MSGPACK_OBJECT_STR: write_string(out, value->via.str); break;
    case MSGPACK_OBJECT_ARRAY: write_list(out, value->via.array); break;
    case MSGPACK_OBJECT_MAP: write_map(out, value); break;
    case MSGPACK_OBJECT_BIN:
        write_text(out, "{\"$bytes\":");
        write_base64(out, value->via.bin.ptr, value->via.bin.size);
        write_text(out, "}");
        break;
    case MSGPACK_OBJECT_EXT:
        wd_buffer_printf(out, "{\"$ext\":[%d,", value->via.ext.type);
        write_base64(out, value->via.ext.ptr, value->via.ext.size);
        write_text(out, "]}");
        break;
    }
}

char *wd_data_json(const wd_data *data) {
    wd_buffer out = {0};
    locale_t callers = uselocale(wd_json_locale());
    write_value(&out, wd_data_object(data));
    uselocale(callers);
    wd_buffer_append(&out, "", 1);
    return (char *)out.data;
}
