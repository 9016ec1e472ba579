#include "method_args.h"

#include "parameters.h"
#include "typed.h"

/* The query flags stand for the option `target` too. */
static wd_data *read_options(const wd_command_line *line, const char *names, wd_error *error) {
    wd_data *given = wd_typed_flags(line, names, error);
    if (!given || !wd_words_have(names, "target") || !wd_line_has_query(line)) {
        return given;
    }
    size_t count = wd_data_count(given);
    const char **keys = wd_alloc_zeroed(count + 1, sizeof *keys);
    wd_data **values = wd_alloc_zeroed(count + 1, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        keys[i] = wd_data_text(wd_data_key(given, i));
        values[i] = (wd_data *)wd_data_at(given, i);
    }
    keys[count] = "target";
    if (wd_line_flag(line, "target")) {
        wd_fail(error, WD_BAD_REQUEST, "give either --target or a query, not both");
    } else {
        values[count] = wd_typed_flags(line, WD_QUERY_FLAGS, error);
    }
    wd_data *options = values[count] ? wd_data_map(keys, values, count + 1) : NULL;
    wd_data_free(values[count]);
    wd_data_free(given);
    free(keys);
    free(values);
    return options;
}

static wd_data *read_arg(const wd_command_line *line, wd_verb_arg arg, size_t *words_used,
                         wd_error *error) {
    if (arg.is_query && wd_line_has_query(line)) {
        return wd_typed_flags(line, WD_QUERY_FLAGS, error);
    }
    if (*words_used == line->words.count) {
        bool needed = arg.is_query || wd_bytes_equal(arg.name, wd_bytes_of("values"));
        return needed ? wd_data_map(NULL, NULL, 0) : wd_data_copy(NULL);
    }
    wd_data *value = wd_typed_value(arg.name, line->words.items[(*words_used)++], error);
    if (!value) {
        wd_fail(error, error->code, "%.*s: %s", WD_SHOW(arg.name), error->message);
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

wd_data *wd_method_args(const wd_verb *verb, const wd_command_line *line, const char *options,
                        wd_error *error) {
    wd_data *args = wd_data_list(NULL, 0);
    size_t words_used = 0;
    wd_verb_arg arg;
    for (const char *rest = verb->args; args && wd_verb_next_arg(verb, &rest, &arg);) {
        args = with_item(args, read_arg(line, arg, &words_used, error));
    }
    return args && *options ? with_item(args, read_options(line, options, error)) : args;
}
