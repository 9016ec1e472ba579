#include "shell/words.h"

#include "verbs/verbs.h"

#define BLANKS " \t\r\n"

/* Returns where the text goes on after the closing quote. */
static const char *take_quoted(wd_words *words, wd_buffer *word, const char *at, bool verbatim) {
    char quote = *at++;
    wd_buffer_append(word, &quote, verbatim);
    for (; *at && *at != quote; at++) {
        if (*at == '\\' && at[1] && (verbatim || (quote == '"' && strchr("\"\\", at[1])))) {
            wd_buffer_append(word, at++, verbatim);
        }
        wd_buffer_append(word, at, 1);
    }
    wd_buffer_append(word, at, verbatim && *at);
    words->unclosed = *at ? 0 : quote;
    return at + (*at != 0);
}

static bool awaits_flag_value(const wd_buffer *word) {
    return word->size > 2 && memcmp(word->data, "--", 2) == 0 &&
           memchr(word->data, '=', word->size) == word->data + word->size - 1;
}

static const char *take_word(wd_words *words, const char *at) {
    wd_buffer word = {0};
    const char *start = at, *opener = NULL;
    size_t depth = 0;
    while (*at && (depth || !strchr(BLANKS, *at))) {
        /* The apostrophe of O'Neil opens nothing. */
        if (strchr("\"'", *at) && (depth || at == start || at[-1] == '=')) {
            at = take_quoted(words, &word, at, depth || (at != start && !awaits_flag_value(&word)));
            continue;
        }
        if (strchr("{[", *at) && depth++ == 0) {
            opener = at;
        }
        depth -= depth && strchr("}]", *at);
        wd_buffer_append(&word, at++, 1);
    }
    if (depth && !words->unclosed) {
        words->unclosed = *opener;
    }
    wd_vector_push(&words->list, wd_arena_copy(&words->arena, word.data, word.size));
    wd_buffer_free(&word);
    return at;
}

void wd_words_split(wd_words *words, const char *text) {
    *words = (wd_words){0};
    for (const char *at = text; *(at += strspn(at, BLANKS));) {
        if (*at == '#') {
            at += strcspn(at, "\n");
            continue;
        }
        at = take_word(words, at);
        words->ends_in_word = !*at;
        if (*at && words->list.count == 1 && strcmp(words->list.items[0], "worldctl") == 0) {
            words->list.count = 0;
        }
    }
}

void wd_words_free(wd_words *words) {
    wd_vector_free(&words->list);
    wd_arena_free(&words->arena);
}

void wd_words_read(wd_words *words, size_t count, const wd_command_line *settings,
                   wd_command_line *line) {
    char **arguments = WD_ARENA_NEW(&words->arena, char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = words->list.items[i];
    }
    wd_line_read(line, arguments, wd_verbs_is_switch);
    for (size_t i = 0; settings && i < settings->flags.count; i++) {
        if (!wd_line_find_flag(line, settings->flags.items[i].name)) {
            wd_vector_push(&line->flags, settings->flags.items[i]);
        }
    }
}
