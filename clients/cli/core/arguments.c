#include "core/arguments.h"

#include "base/text_file.h"
#include "protocol/limits.h"

#define BLANKS " \t\r\n"

enum { LONGEST_INTEGER = 20 };

static const size_t MOST_INPUT_BYTES = 256 * WD_MIB;

static wd_bytes trimmed(const char *start, size_t size) {
    while (size && strchr(BLANKS, start[size - 1])) {
        size--;
    }
    size_t blanks = WD_MIN(strspn(start, BLANKS), size);
    return (wd_bytes){start + blanks, size - blanks};
}

static wd_data *string_of(wd_bytes text) {
    return wd_data_make(NULL, "%.*s", (int)text.size, (const char *)text.data);
}

static bool begins_with(wd_bytes text, const char *one_of) {
    return text.size && strchr(one_of, *(const char *)text.data);
}

/* What was surely meant as JSON fails as JSON, rather than passing for a string. */
static wd_data *json_or_word(wd_bytes text, wd_error *error) {
    wd_data *data = wd_data_parse(text.data, text.size, error);
    bool huge = text.size >= LONGEST_INTEGER && strspn(text.data, "-0123456789") >= text.size;
    return data || huge || begins_with(text, "{[\"'") ? data : string_of(text);
}

static wd_data *read_number(wd_bytes text, wd_error *error) {
    wd_data *data = wd_data_parse(text.data, text.size, NULL);
    if (wd_data_kind_of(data) == WD_DATA_INTEGER || wd_data_kind_of(data) == WD_DATA_FLOAT) {
        return data;
    }
    wd_data_free(data);
    wd_fail(error, WD_BAD_REQUEST, "'%.*s' is not a number", WD_SHOW(text));
    return NULL;
}

static wd_data *read_standard_input(wd_error *error) {
    wd_buffer input = {0};
    wd_data *data = wd_text_file_read_from(stdin, "standard input", MOST_INPUT_BYTES, &input, error)
                        ? wd_data_parse((const char *)input.data, input.size, error)
                        : NULL;
    wd_buffer_free(&input);
    return data;
}

/* An empty item is refused: `destroy --all "$UNSET"` must not come to mean everything. */
static wd_data *split(const char *text, const char *separators, bool skip_empty, wd_error *error) {
    WD_VECTOR(wd_data *) items = {0};
    bool read = true;
    for (const char *at = text; read; at++) {
        size_t length = strcspn(at, separators);
        wd_bytes word = trimmed(at, length);
        if (word.size) {
            wd_vector_push(&items, json_or_word(word, error));
            read = items.items[items.count - 1] != NULL;
        } else if (!skip_empty) {
            read = wd_fail(error, WD_BAD_REQUEST, "a name is missing in '%s'", text);
        }
        at += length;
        if (!*at) {
            break;
        }
    }
    wd_data *list = read ? wd_data_list(items.items, items.count) : NULL;
    for (size_t i = 0; i < items.count; i++) {
        wd_data_free(items.items[i]);
    }
    wd_vector_free(&items);
    return list;
}

/* A list of one, so that several join up. */
static wd_data *read_condition(const char *text, wd_error *error) {
    static const char *const operators[] = {"<=", ">=", "!=", "==", "<", ">", "="};
    size_t path_bytes = strcspn(text, "<>=!");
    wd_bytes path = trimmed(text, path_bytes);
    for (size_t i = 0; path.size && i < WD_COUNT(operators); i++) {
        size_t length = strlen(operators[i]);
        if (strncmp(text + path_bytes, operators[i], length) != 0) {
            continue;
        }
        const char *rest = text + path_bytes + length;
        wd_bytes operand = trimmed(rest, strlen(rest));
        if (operand.size == 0 || begins_with(operand, "<>=")) {
            break;
        }
        wd_data *value = json_or_word(operand, error);
        wd_data *conditions =
            value ? wd_data_make(error, "[[%.*s, %s, %p]]", (int)path.size, (const char *)path.data,
                                 *operators[i] == '=' ? "=" : operators[i], (void *)value)
                  : NULL;
        wd_data_free(value);
        return conditions;
    }
    wd_fail(error, WD_BAD_REQUEST,
            "'%s' is no test: write one such as 'Health.value<50', quoted for the shell", text);
    return NULL;
}

static wd_data *read_place(const char *text, wd_error *error) {
    wd_data *words = split(text, ", ", true, NULL), *place = NULL;
    const char *how = wd_data_text(wd_data_at(words, 2));
    size_t count = wd_data_count(words);
    bool around_entity = strcmp(how, "of") == 0 && count == 4;
    if (around_entity || (strcmp(how, "at") == 0 && (count == 5 || count == 6))) {
        const void *x = wd_data_at(words, 3), *y = wd_data_at(words, 4), *z = wd_data_at(words, 5);
        wd_data *point =
            z ? wd_data_make(NULL, "[%p, %p, %p]", x, y, z) : wd_data_make(NULL, "[%p, %p]", x, y);
        place = wd_data_make(error, "{component: %p, radius: %p, %s: %p}",
                             (const void *)wd_data_at(words, 0), (const void *)wd_data_at(words, 1),
                             how, around_entity ? x : point);
        wd_data_free(point);
    } else {
        wd_fail(error, WD_BAD_REQUEST,
                "'%s' is no place: write 'COMPONENT RADIUS at X,Y' or 'COMPONENT RADIUS of ENTITY'",
                text);
    }
    wd_data_free(words);
    return place;
}

static wd_data *read_value(wd_parameter_kind kind, const char *text, wd_error *error) {
    wd_bytes bare = trimmed(text, strlen(text));
    if (kind == WD_TAKES_TEXT) {
        return string_of(wd_bytes_of(text));
    }
    if (kind == WD_TAKES_NUMBER) {
        return read_number(bare, error);
    }
    if (strcmp(text, "-") == 0) {
        return read_standard_input(error);
    }
    switch (begins_with(bare, "{[") ? WD_TAKES_JSON : kind) {
    case WD_TAKES_LIST: return split(text, ",", false, error);
    case WD_TAKES_TARGET:
        return strchr(text, ',') ? split(text, ",", false, error) : read_number(bare, error);
    case WD_TAKES_IDS:
        return strchr(text, ',') ? split(text, ",", false, error) : json_or_word(bare, error);
    case WD_TAKES_CONDITION: return read_condition(text, error);
    case WD_TAKES_PLACE: return read_place(text, error);
    default: return json_or_word(bare, error);
    }
}

/* `*value` stays NULL if the line does not have it. */
static bool read_flag(const wd_command_line *line, const wd_parameter *option, wd_data **value,
                      wd_error *error) {
    for (size_t i = 0; i < line->flags.count; i++) {
        if (strcmp(option->name, line->flags.items[i].name) != 0) {
            continue;
        }
        wd_data *earlier = *value,
                *next = read_value(option->kind, line->flags.items[i].value, error);
        *value = next;
        if (earlier && next) {
            *value = wd_data_make(error, "[...%p, ...%p]", (void *)earlier, (void *)next);
            wd_data_free(next);
        }
        wd_data_free(earlier);
        if (!*value) {
            return wd_fail(error, error->code, "%s: %s", wd_flag_spelling(option->name).text,
                           error->message);
        }
    }
    return true;
}

static wd_data *read_flags(const wd_command_line *line, const wd_parameter *options,
                           const char *names, wd_error *error) {
    wd_arena arena = {0};
    const char **keys = WD_ARENA_NEW(&arena, const char *, line->flags.count + 1);
    wd_data **values = WD_ARENA_NEW(&arena, wd_data *, line->flags.count + 1);
    size_t count = 0;
    bool read = true;
    for (const wd_parameter *it = options; read && it && it->name; it++) {
        if (names && !wd_words_have(names, it->name)) {
            continue;
        }
        if (!wd_parameter_is_query(it) || !wd_line_has_query(line)) {
            read = read_flag(line, it, &values[count], error);
        } else if (wd_line_flag(line, it->name)) {
            read =
                wd_fail(error, WD_BAD_REQUEST, "give either --%s or a query, not both", it->name);
        } else {
            values[count] = read_flags(line, wd_query_options, NULL, error);
            read = values[count] != NULL;
        }
        keys[count] = it->name;
        count += values[count] != NULL;
    }
    wd_data *map = read ? wd_data_map(keys, values, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        wd_data_free(values[i]);
    }
    wd_arena_free(&arena);
    return map;
}

wd_data *wd_read_options(const wd_verb *verb, const wd_command_line *line, const char *names,
                         wd_error *error) {
    return read_flags(line, verb->options, names, error);
}

static wd_data *read_argument(const wd_command_line *line, const wd_parameter *argument,
                              size_t *words_used, wd_error *error) {
    if (wd_parameter_is_query(argument) && wd_line_has_query(line)) {
        return read_flags(line, wd_query_options, NULL, error);
    }
    if (*words_used == line->words.count) {
        return read_value(WD_TAKES_JSON, argument->if_absent ? argument->if_absent : "null", error);
    }
    wd_data *value = read_value(argument->kind, line->words.items[(*words_used)++], error);
    if (!value) {
        wd_fail(error, error->code, "%s: %s", argument->name, error->message);
    }
    return value;
}

/* Frees both, and gives NULL if `item` is. */
static wd_data *with_item(wd_data *list, wd_data *item) {
    wd_data *longer = item ? wd_data_make(NULL, "[...%p, %p]", (void *)list, (void *)item) : NULL;
    wd_data_free(list);
    wd_data_free(item);
    return longer;
}

wd_data *wd_read_arguments(const wd_verb *verb, const wd_command_line *line, const char *names,
                           wd_error *error) {
    wd_data *args = wd_data_list(NULL, 0);
    size_t words_used = 0;
    for (const wd_parameter *it = verb->args; args && it && it->name; it++) {
        args = with_item(args, read_argument(line, it, &words_used, error));
    }
    return args && verb->options ? with_item(args, wd_read_options(verb, line, names, error))
                                 : args;
}
