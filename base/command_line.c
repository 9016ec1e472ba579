#include "base/command_line.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

static void replace_all(char *text, char from, char to) {
    for (; (text = strchr(text, from)); text++) {
        *text = to;
    }
}

wd_spelling wd_flag_spelling(const char *name) {
    wd_spelling spelling;
    (void)snprintf(spelling.text, sizeof spelling.text, "--%s", name);
    replace_all(spelling.text, '_', '-');
    return spelling;
}

static bool is_flag(const char *argument) {
    return strncmp(argument, "--", 2) == 0;
}

/* Returns whether it took `next` as its value. */
static bool add_flag(wd_command_line *line, const char *argument, const char *next,
                     wd_is_switch_fn *is_switch) {
    size_t length = strcspn(argument, "=");
    char *name = wd_arena_copy(&line->arena, argument, length);
    replace_all(name, '-', '_');
    bool takes_next = false;
    wd_flag flag = {name, NULL};
    if (argument[length]) {
        flag.value = argument + length + 1;
    } else if (is_switch(line->verb, name)) {
        flag.value = "true";
    } else if (next && !is_flag(next)) {
        flag.value = next;
        takes_next = true;
    }
    wd_vector_push(&line->flags, flag);
    return takes_next;
}

void wd_line_read(wd_command_line *line, char *const *arguments, wd_is_switch_fn *is_switch) {
    *line = (wd_command_line){0};
    bool flags_ended = false;
    for (size_t i = 0; arguments[i]; i++) {
        const char *argument =
            !flags_ended && !strcmp(arguments[i], "-h") ? "--help" : arguments[i];
        if (!flags_ended && strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(argument)) {
            i += add_flag(line, argument + 2, arguments[i + 1], is_switch);
        } else if (line->verb) {
            wd_vector_push(&line->words, argument);
        } else {
            line->verb = argument;
        }
    }
}

void wd_line_free(wd_command_line *line) {
    wd_vector_free(&line->words);
    wd_vector_free(&line->flags);
    wd_arena_free(&line->arena);
}

const wd_flag *wd_line_find_flag(const wd_command_line *line, const char *name) {
    for (size_t i = 0; i < line->flags.count; i++) {
        if (strcmp(line->flags.items[i].name, name) == 0) {
            return &line->flags.items[i];
        }
    }
    return NULL;
}

const char *wd_line_flag(const wd_command_line *line, const char *name) {
    const wd_flag *flag = wd_line_find_flag(line, name);
    return flag ? flag->value : NULL;
}

bool wd_line_switch(const wd_command_line *line, const char *name) {
    const char *value = wd_line_flag(line, name);
    return value && strcmp(value, "true") == 0;
}

bool wd_line_count(const wd_command_line *line, const char *name, uint64_t *count,
                   wd_error *error) {
    const char *text = wd_line_flag(line, name);
    errno = 0;
    *count = text ? strtoull(text, NULL, 10) : *count;
    return !text || (!text[strspn(text, "0123456789")] && *count > 0 && errno == 0) ||
           wd_fail(error, WD_BAD_REQUEST, "--%s needs a whole number above 0, of 64 bits at most",
                   name);
}

bool wd_line_seconds(const wd_command_line *line, const char *name, double *seconds,
                     wd_error *error) {
    const char *text = wd_line_flag(line, name);
    char *end = NULL;
    *seconds = text ? strtod(text, &end) : *seconds;
    return !text || (!*end && *seconds > 0 && isfinite(*seconds)) ||
           wd_fail(error, WD_BAD_REQUEST, "--%s needs a number of seconds above 0", name);
}
