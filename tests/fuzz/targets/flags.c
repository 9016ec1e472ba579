/* A command line, with a space between arguments. Written out plainly, it reads the same again. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/command_line.h"
#include "fuzz.h"

typedef WD_VECTOR(char *) argument_list;

static bool is_switch(const char *verb, const char *name) {
    (void)verb;
    return strcmp(name, "help") == 0 || strcmp(name, "dry_run") == 0;
}

static char *copy(wd_arena *arena, const char *text) {
    return wd_arena_copy(arena, text, strlen(text));
}

/* Each flag that has a value as --name=value, and the words after "--". */
static argument_list write_out(wd_command_line *line) {
    argument_list plain = {0};
    for (size_t i = 0; i < line->flags.count; i++) {
        const wd_flag *flag = &line->flags.items[i];
        char text[2 * FUZZ_LARGEST_INPUT_BYTES];
        if (flag->value) {
            (void)snprintf(text, sizeof text, "--%s=%s", flag->name, flag->value);
            wd_vector_push(&plain, copy(&line->arena, text));
        }
    }
    wd_vector_push(&plain, copy(&line->arena, "--"));
    if (line->verb) {
        wd_vector_push(&plain, copy(&line->arena, line->verb));
    }
    for (size_t i = 0; i < line->words.count; i++) {
        wd_vector_push(&plain, copy(&line->arena, line->words.items[i]));
    }
    wd_vector_push(&plain, NULL);
    return plain;
}

static void check_same(const wd_command_line *line, const wd_command_line *again) {
    WD_CHECK(line->verb ? again->verb && strcmp(line->verb, again->verb) == 0 : !again->verb);
    WD_CHECK(line->words.count == again->words.count);
    for (size_t i = 0; i < line->words.count; i++) {
        WD_CHECK(strcmp(line->words.items[i], again->words.items[i]) == 0);
    }
    size_t next = 0;
    for (size_t i = 0; i < line->flags.count; i++) {
        const wd_flag *flag = &line->flags.items[i];
        if (flag->value) {
            WD_CHECK(next < again->flags.count);
            const wd_flag *twin = &again->flags.items[next++];
            WD_CHECK(strcmp(flag->name, twin->name) == 0 && strcmp(flag->value, twin->value) == 0);
        }
    }
    WD_CHECK(next == again->flags.count);
}

static void check_numbers(const wd_command_line *line) {
    const char *typed = wd_line_flag(line, "limit");
    wd_error error;
    uint64_t count = 1;
    if (typed && wd_line_count(line, "limit", &count, &error)) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%" PRIu64, count);
        WD_CHECK(strcmp(digits, typed + strspn(typed, "0")) == 0);
    }
    double seconds = 1;
    WD_CHECK(!wd_line_seconds(line, "timeout", &seconds, &error) ||
             (seconds > 0 && isfinite(seconds)));
}

static void run(wd_bytes input) {
    wd_arena arena = {0};
    argument_list typed = {0};
    for (char *rest = wd_arena_copy(&arena, input.data, input.size); rest;) {
        wd_vector_push(&typed, strsep(&rest, " "));
    }
    wd_vector_push(&typed, NULL);

    wd_command_line line, again;
    wd_line_read(&line, typed.items, is_switch);
    argument_list plain = write_out(&line);
    wd_line_read(&again, plain.items, is_switch);
    check_same(&line, &again);
    check_numbers(&line);

    wd_line_free(&again);
    wd_line_free(&line);
    wd_vector_free(&plain);
    wd_vector_free(&typed);
    wd_arena_free(&arena);
}

static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_text_seeds(seeds, "flags");
}

const fuzz_target fuzz_flags = {"flags", run, make_seeds, 50000};
