#include "data/format.h"

#include "client/json.h"
#include "data/json_form.h"
#include "data/lexer.h"
#include "protocol/frame.h"

/* A map that is written as {"$map": [[...]]} takes three levels of JSON. */
enum { DEEPEST = 3 * WD_DEEPEST_MESSAGE + 2 };

typedef struct parser {
    wd_lexer in;
    va_list *arguments; /* NULL for JSON */
    size_t depth;
    WD_VECTOR(msgpack_object) open; /* the parts so far of every list and map not yet closed */
} parser;

static bool read_value(parser *self, msgpack_object *value);

static msgpack_object take_sized_text(parser *self) {
    int size = va_arg(*self->arguments, int);
    const char *text = va_arg(*self->arguments, const char *);
    return wd_object_of_text(text && size > 0 ? (wd_bytes){text, (size_t)size} : wd_bytes_of(""));
}

static bool read_number_conversion(parser *self, msgpack_object *value) {
    wd_lexer *in = &self->in;
    /* NOLINTBEGIN(bugprone-branch-clone): it cannot tell one va_arg's type from another's */
    if (wd_lex_take(in, "%d") || wd_lex_take(in, "%i")) {
        *value = wd_object_of_int(va_arg(*self->arguments, int));
    } else if (wd_lex_take(in, "%ld") || wd_lex_take(in, "%li")) {
        *value = wd_object_of_int(va_arg(*self->arguments, long));
    } else if (wd_lex_take(in, "%lld") || wd_lex_take(in, "%lli")) {
        *value = wd_object_of_int(va_arg(*self->arguments, long long));
    } else if (wd_lex_take(in, "%u")) {
        *value = wd_object_of_uint(va_arg(*self->arguments, unsigned));
    } else if (wd_lex_take(in, "%lu")) {
        *value = wd_object_of_uint(va_arg(*self->arguments, unsigned long));
    } else if (wd_lex_take(in, "%llu")) {
        *value = wd_object_of_uint(va_arg(*self->arguments, unsigned long long));
    } else if (wd_lex_take(in, "%zu")) {
        *value = wd_object_of_uint(va_arg(*self->arguments, size_t));
    } else if (wd_lex_take(in, "%f") || wd_lex_take(in, "%g") || wd_lex_take(in, "%lf")) {
        *value = wd_object_of_double(va_arg(*self->arguments, double));
    } else {
        return false;
    }
    /* NOLINTEND(bugprone-branch-clone) */
    return true;
}

/* False, with no error, if none comes next. */
static bool read_conversion(parser *self, msgpack_object *value) {
    wd_lexer *in = &self->in;
    if (!self->arguments) {
        return false;
    }
    if (wd_lex_take(in, "%s")) {
        const char *text = va_arg(*self->arguments, const char *);
        *value = text ? wd_object_of_text(wd_bytes_of(text)) : *wd_data_object(NULL);
    } else if (wd_lex_take(in, "%.*s")) {
        *value = take_sized_text(self);
    } else if (wd_lex_take(in, "bytes(%.*s)")) {
        *value = take_sized_text(self);
        value->type = MSGPACK_OBJECT_BIN;
    } else if (wd_lex_take(in, "bool(%d)")) {
        *value = wd_object_of_bool(va_arg(*self->arguments, int) != 0);
    } else if (wd_lex_take(in, "%p")) {
        *value = *wd_data_object(va_arg(*self->arguments, const wd_data *));
    } else {
        return read_number_conversion(self, value);
    }
    return true;
}

static bool push_value(parser *self) {
    msgpack_object value;
    if (!read_value(self, &value)) {
        return false;
    }
    wd_vector_push(&self->open, value);
    return true;
}

static bool push_item(parser *self) {
    if (!self->arguments || !wd_lex_take(&self->in, "...%p")) {
        return push_value(self);
    }
    const msgpack_object *list = wd_data_object(va_arg(*self->arguments, const wd_data *));
    if (!wd_object_is_nil(list) && list->type != MSGPACK_OBJECT_ARRAY) {
        return wd_fail(self->in.error, WD_BAD_REQUEST, "...%%p needs a list, not %s",
                       wd_object_kind(list));
    }
    msgpack_object_array items = wd_object_items(list);
    for (size_t i = 0; i < items.size; i++) {
        wd_vector_push(&self->open, items.ptr[i]);
    }
    return true;
}

static bool push_pair(parser *self) {
    wd_bytes name = wd_lex_name(&self->in);
    char next = *self->in.at;
    if (name.size) {
        wd_vector_push(&self->open, wd_object_of_text(name));
    } else if (next != '"' && next != '\'' && next != '%') {
        return wd_lex_expected(&self->in, "a key");
    } else if (!push_value(self)) {
        return false;
    }
    return wd_lex_take(&self->in, ":") ? push_value(self) : wd_lex_expected(&self->in, "':'");
}

/* Reads up to and over `closer`, where "" is the end of the text, and gives the parts as a list. */
static bool read_parts(parser *self, bool (*push)(parser *), const char *closer,
                       const char *after_part, msgpack_object *list) {
    wd_lexer *in = &self->in;
    size_t first = self->open.count;
    if (++self->depth > DEEPEST) {
        return wd_lex_expected(in, "less nesting");
    }
    while (!wd_lex_take(in, closer)) {
        if (!push(self)) {
            return false;
        }
        if (wd_lex_peek(in) != *closer && !wd_lex_take(in, ",")) {
            return wd_lex_expected(in, after_part);
        }
    }
    self->depth--;
    size_t count = self->open.count - first;
    *list = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {(uint32_t)count, NULL}};
    if (count) {
        list->via.array.ptr =
            wd_arena_copy(in->arena, self->open.items + first, count * sizeof *self->open.items);
    }
    self->open.count = first;
    return true;
}

static int compare_keys(const void *a, const void *b) {
    wd_bytes x = {0}, y = {0};
    wd_object_text(&((const msgpack_object_kv *)a)->key, &x);
    wd_object_text(&((const msgpack_object_kv *)b)->key, &y);
    return wd_bytes_compare(x, y);
}

/* Sorts a copy, so that a large map costs no more than its sorting. */
static bool check_keys_differ(parser *self, msgpack_object_map pairs) {
    if (pairs.size < 2) {
        return true;
    }
    wd_arena_mark mark = wd_arena_now(self->in.arena);
    msgpack_object_kv *sorted =
        wd_arena_copy(self->in.arena, pairs.ptr, pairs.size * sizeof *sorted);
    wd_sort(sorted, pairs.size, sizeof *sorted, compare_keys);
    for (size_t i = 1; i < pairs.size; i++) {
        wd_bytes key;
        if (wd_object_text(&sorted[i].key, &key) &&
            wd_object_equal(&sorted[i].key, &sorted[i - 1].key)) {
            return wd_fail(self->in.error, WD_BAD_REQUEST, "the key '%.*s' is given twice",
                           WD_SHOW(key));
        }
    }
    wd_arena_rewind(self->in.arena, mark);
    return true;
}

static bool read_map(parser *self, msgpack_object *map) {
    _Static_assert(sizeof(msgpack_object_kv) == 2 * sizeof(msgpack_object), "a pair is two parts");
    const char *start = self->in.at - 1;
    msgpack_object parts = {0};
    if (!read_parts(self, push_pair, "}", "',' or '}'", &parts)) {
        return false;
    }
    *map = (msgpack_object){MSGPACK_OBJECT_MAP,
                            .via.map = {parts.via.array.size / 2, (void *)parts.via.array.ptr}};
    if (!check_keys_differ(self, map->via.map)) {
        return false;
    }
    /* In a format the key may be a player's text, which must not choose a form. */
    const char *wanted = self->arguments ? NULL : wd_json_read_form(map, self->in.arena);
    if (wanted) {
        self->in.at = start;
        return wd_lex_expected(&self->in, wanted);
    }
    return true;
}

static bool read_word(parser *self, msgpack_object *value) {
    wd_bytes word = wd_lex_name(&self->in);
    bool truth = wd_bytes_equal(word, wd_bytes_of("true"));
    if (truth || wd_bytes_equal(word, wd_bytes_of("false"))) {
        *value = wd_object_of_bool(truth);
    } else if (wd_bytes_equal(word, wd_bytes_of("null"))) {
        *value = *wd_data_object(NULL);
    } else {
        self->in.at = word.data;
        return wd_lex_expected(&self->in,
                               word.size ? "a value (a string needs quotes)" : "a value");
    }
    return true;
}

static bool read_value(parser *self, msgpack_object *value) {
    wd_lexer *in = &self->in;
    char first = wd_lex_peek(in);
    if (first == '"' || first == '\'') {
        return wd_lex_string(in, value);
    }
    if (first == '-' || (first >= '0' && first <= '9')) {
        return wd_lex_number(in, value);
    }
    if (wd_lex_take(in, "[")) {
        return read_parts(self, push_item, "]", "',' or ']'", value);
    }
    if (wd_lex_take(in, "{")) {
        return read_map(self, value);
    }
    return read_conversion(self, value) || read_word(self, value);
}

static parser begin(wd_arena *arena, wd_bytes text, va_list *arguments, wd_error *error) {
    const char *start = text.data;
    return (parser){.in = {.start = start, start, start + text.size, arena, error},
                    .arguments = arguments};
}

static bool finish(parser *self, bool read) {
    wd_vector_free(&self->open);
    wd_lex_peek(&self->in);
    return read && (self->in.at == self->in.end || wd_lex_expected(&self->in, "nothing more"));
}

bool wd_format_request(wd_arena *arena, const char *format, va_list *arguments, const char **method,
                       msgpack_object *args, wd_error *error) {
    parser self = begin(arena, wd_bytes_of(format), arguments, error);
    wd_bytes name = wd_lex_name(&self.in);
    msgpack_object given;
    if (name.size == 0 && read_conversion(&self, &given)) {
        wd_object_text(&given, &name);
    }
    if (name.size == 0 || !wd_lex_take(&self.in, "(")) {
        return wd_lex_expected(&self.in, "a request such as ping()");
    }
    *method = wd_arena_copy(arena, name.data, name.size);
    return finish(&self, read_parts(&self, push_item, ")", "',' or ')'", args));
}

bool wd_format_args(wd_arena *arena, const char *format, va_list *arguments, msgpack_object *args,
                    wd_error *error) {
    parser self = begin(arena, wd_bytes_of(format), arguments, error);
    return finish(&self, read_parts(&self, push_item, "", "','", args));
}

/* Frees the parser's arena. */
static wd_data *read_whole(parser self) {
    msgpack_object value;
    wd_data *data = finish(&self, read_value(&self, &value)) ? wd_data_from_object(&value) : NULL;
    wd_arena_free(self.in.arena);
    return data;
}

wd_data *wd_data_make(wd_error *error, const char *format, ...) {
    wd_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    wd_data *data = read_whole(begin(&arena, wd_bytes_of(format), &arguments, error));
    va_end(arguments);
    return data;
}

wd_data *wd_json_parse_part(wd_bytes json, uint64_t line, uint64_t column, wd_error *error) {
    if (json.size > INT32_MAX) {
        wd_fail(error, WD_TOO_LARGE, "the JSON is longer than 2 GiB");
        return NULL;
    }
    wd_arena arena = {0};
    wd_bytes text = {wd_arena_copy(&arena, json.data, json.size), json.size};
    parser self = begin(&arena, text, NULL, error);
    self.in.first_line = line;
    self.in.first_column = column;
    wd_lex_take(&self.in, "\xef\xbb\xbf"); /* a byte order mark */
    return read_whole(self);
}

wd_data *wd_data_parse(const char *json, size_t size_bytes, wd_error *error) {
    return wd_json_parse_part((wd_bytes){json, size_bytes}, 0, 0, error);
}
