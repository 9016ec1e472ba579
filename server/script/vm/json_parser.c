#include "vm/json_parser.h"

#include <ctype.h>
#include <errno.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct parser {
    const char *start, *at, *end;
    wd_arena *arena;
    wd_error *error;
    wd_buffer text;                  /* the string or number that is being read */
    WD_VECTOR(msgpack_object) items; /* of every array and object that is open */
} parser;

static bool refuse(const parser *self, const char *why) {
    size_t line = 1, column = 1;
    for (const char *at = self->start; at < self->at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    return wd_fail(self->error, WD_BAD_VALUE, "at line %zu, column %zu: %s%s", line, column, why,
                   self->at == self->end ? ", but the text ends" : "");
}

static bool take(parser *self, const char *word) {
    size_t size = strlen(word);
    bool is_there = (size_t)(self->end - self->at) >= size && memcmp(self->at, word, size) == 0;
    self->at += is_there ? size : 0;
    return is_there;
}

static bool take_any(parser *self, const char *bytes) {
    bool is_there = self->at < self->end && *self->at && strchr(bytes, *self->at);
    self->at += is_there;
    return is_there;
}

static bool take_run(parser *self, const char *bytes) {
    const char *start = self->at;
    while (take_any(self, bytes)) {
    }
    return self->at > start;
}

static void skip_blanks(parser *self) {
    take_run(self, " \t\r\n");
}

static bool read_number(parser *self, msgpack_object *value) {
    static const char digits[] = "0123456789";
    const char *start = self->at;
    bool is_negative = take(self, "-");
    if (!take(self, "0") && !take_run(self, digits)) {
        return refuse(self, "expected a value");
    }
    const char *integer_end = self->at;
    if (take(self, ".") && !take_run(self, digits)) {
        return refuse(self, "expected a digit");
    }
    if (take_any(self, "eE")) {
        take_any(self, "+-");
        if (!take_run(self, digits)) {
            return refuse(self, "expected a digit");
        }
    }
    self->text.size = 0;
    wd_buffer_append(&self->text, start, (size_t)(self->at - start));
    wd_buffer_append(&self->text, "", 1);
    const char *text = (const char *)self->text.data;
    errno = 0;
    value->via.u64 = is_negative ? (uint64_t)strtoll(text, NULL, 10) : strtoull(text, NULL, 10);
    value->type = is_negative && value->via.u64 ? MSGPACK_OBJECT_NEGATIVE_INTEGER
                                                : MSGPACK_OBJECT_POSITIVE_INTEGER;
    if (errno || self->at > integer_end) {
        *value = (msgpack_object){.type = MSGPACK_OBJECT_FLOAT64, .via.f64 = strtod(text, NULL)};
    }
    return true;
}

/* After `\u`. */
static bool read_unit(parser *self, uint32_t *unit) {
    char hex[5] = {0};
    for (size_t i = 0; i < 4; i++) {
        if (self->at == self->end || !isxdigit((unsigned char)*self->at)) {
            return refuse(self, "expected four hex digits");
        }
        hex[i] = *self->at++;
    }
    *unit = (uint32_t)strtoul(hex, NULL, 16);
    return true;
}

static void append_utf8(wd_buffer *out, uint32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    wd_buffer_append(out, &(uint8_t){(uint8_t)(leads[more] | point >> 6 * more)}, 1);
    while (more--) {
        wd_buffer_append(out, &(uint8_t){0x80 | (point >> 6 * more & 0x3f)}, 1);
    }
}

/* After the backslash. */
static bool read_escape(parser *self) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (take_any(self, letters)) {
        wd_buffer_append(&self->text, &meanings[strchr(letters, self->at[-1]) - letters], 1);
        return true;
    }
    uint32_t point = 0, low = 0;
    if (!take(self, "u")) {
        return refuse(self, "expected an escape such as \\n or \\u00e9");
    }
    if (!read_unit(self, &point)) {
        return false;
    }
    const char *after = self->at;
    if (point >> 10 == 0xd800 >> 10 && take(self, "\\u") && read_unit(self, &low) &&
        low >> 10 == 0xdc00 >> 10) {
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
    } else {
        self->at = after;
        point = point >> 11 == 0xd800 >> 11 ? 0xfffd : point;
    }
    append_utf8(&self->text, point);
    return true;
}

/* After the opening quote. */
static bool read_string(parser *self, msgpack_object *value) {
    const char *start = self->at;
    self->text.size = 0;
    while (!take(self, "\"")) {
        if (self->at == self->end || (unsigned char)*self->at < ' ') {
            return refuse(self, "expected a closing quote");
        }
        if (!take(self, "\\")) {
            wd_buffer_append(&self->text, self->at++, 1);
        } else if (!read_escape(self)) {
            return false;
        }
    }
    wd_bytes text = wd_arena_copy_bytes(self->arena, wd_buffer_bytes(&self->text));
    if (!wd_text_is_utf8(text)) {
        self->at = start;
        return refuse(self, "this string is not UTF-8");
    }
    *value =
        (msgpack_object){.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)text.size, text.data}};
    return true;
}

static bool read_value(parser *self, size_t depth, msgpack_object *value);

static bool read_item(parser *self, size_t depth, bool has_key) {
    msgpack_object item;
    if (has_key) {
        if (!take(self, "\"")) {
            return refuse(self, "expected a key in quotes");
        }
        if (!read_string(self, &item)) {
            return false;
        }
        wd_vector_push(&self->items, item);
        skip_blanks(self);
        if (!take(self, ":")) {
            return refuse(self, "expected a colon");
        }
    }
    if (!read_value(self, depth, &item)) {
        return false;
    }
    wd_vector_push(&self->items, item);
    return true;
}

/* After the opening bracket. A map's pairs are laid out like a list of keys and values. */
static bool read_items(parser *self, size_t depth, bool is_map, msgpack_object *value) {
    if (depth > WD_JSON_DEPTH) {
        return refuse(self, "it is nested over 1000 deep");
    }
    size_t first = self->items.count;
    for (skip_blanks(self); !take(self, is_map ? "}" : "]");) {
        if (self->items.count > first && !take(self, ",")) {
            return refuse(self, is_map ? "expected a comma or }" : "expected a comma or ]");
        }
        skip_blanks(self);
        if (!read_item(self, depth, is_map)) {
            return false;
        }
    }
    uint32_t count = (uint32_t)(self->items.count - first);
    void *items =
        count ? wd_arena_copy(self->arena, self->items.items + first, count * sizeof *value) : NULL;
    self->items.count = first;
    *value = is_map ? (msgpack_object){.type = MSGPACK_OBJECT_MAP, .via.map = {count / 2, items}}
                    : (msgpack_object){.type = MSGPACK_OBJECT_ARRAY, .via.array = {count, items}};
    return true;
}

/* With the blanks round it. */
static bool read_value(parser *self, size_t depth, msgpack_object *value) {
    bool ok = true;
    skip_blanks(self);
    if (take_any(self, "[{")) {
        ok = read_items(self, depth + 1, self->at[-1] == '{', value);
    } else if (take(self, "\"")) {
        ok = read_string(self, value);
    } else if (take(self, "true")) {
        *value = (msgpack_object){.type = MSGPACK_OBJECT_BOOLEAN, .via.boolean = true};
    } else if (take(self, "false")) {
        *value = (msgpack_object){.type = MSGPACK_OBJECT_BOOLEAN};
    } else if (take(self, "null")) {
        *value = (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    } else {
        ok = read_number(self, value);
    }
    skip_blanks(self);
    return ok;
}

bool wd_json_parse(wd_bytes text, wd_arena *arena, msgpack_object *value, wd_error *error) {
    parser self = {.at = text.data,
                   .end = (const char *)text.data + text.size,
                   .arena = arena,
                   .error = error};
    take(&self, "\xef\xbb\xbf");
    self.start = self.at;
    bool ok = read_value(&self, 0, value) &&
              (self.at == self.end || refuse(&self, "expected the end of the text"));
    wd_buffer_free(&self.text);
    wd_vector_free(&self.items);
    return ok;
}
