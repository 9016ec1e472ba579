#include "shell/complete.h"

#include <glob.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/data_search.h"
#include "remote/daemon.h"
#include "shell/words.h"
#include "verbs/verbs.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@."

typedef struct search {
    wd_suggestions *found;
    wd_command_line line;
    const wd_verb *verb;
    const char *word; /* all that is typed of the value */
} search;

/* A world's text goes onto a command line only if no shell could make anything of it. */
__attribute__((format(printf, 2, 3))) static void offer(search *self, const char *format, ...) {
    char *choice;
    va_list arguments;
    va_start(arguments, format);
    WD_CHECK(vasprintf(&choice, format, arguments) >= 0);
    va_end(arguments);
    wd_suggestions *found = self->found;
    const char *rest = choice + strspn(choice, NAME_LETTERS "-/");
    if (strncmp(choice, found->typed, strlen(found->typed)) == 0 &&
        (!*rest || strcmp(rest, " ") == 0)) {
        wd_vector_push(&found->choices, wd_arena_strdup(&found->arena, choice));
    }
    free(choice);
}

/* In a list, a test or JSON, only the last name is completed. */
static void narrow_to_name(search *self) {
    const char *start = self->word + strlen(self->word);
    while (start > self->word && strchr(NAME_LETTERS, start[-1])) {
        start--;
    }
    self->found->typed = start;
}

/* NULL if the daemon does not answer promptly. It never joins as a player, whom a game would see.
 */
static wd_data *ask(const search *self, const char *world, const char *method) {
    wd_command_line line = {0};
    for (size_t i = 0; i < self->line.flags.count; i++) {
        if (wd_words_have("server world token tls ca_file", self->line.flags.items[i].name)) {
            wd_vector_push(&line.flags, self->line.flags.items[i]);
        }
    }
    wd_client_def def = {.world = world, .no_reconnect = true, .timeout_seconds = 2};
    wd_client *client = wd_daemon_open(&line, def, &(wd_error){0});
    wd_data *result = client ? wd_client_call(client, NULL, "%s()", method) : NULL;
    wd_client_close(client);
    wd_line_free(&line);
    return result;
}

/* The keys of a map, or what each map of a list has under `key`. */
static void offer_parts(search *self, const wd_data *whole, const char *key, const char *before,
                        const char *after) {
    for (size_t i = 0; i < wd_data_count(whole); i++) {
        const char *name =
            wd_data_text(key ? wd_data_get(wd_data_at(whole, i), key) : wd_data_key(whole, i));
        if (*name) {
            offer(self, "%s%s%s", before, name, after);
        }
    }
}

static void offer_asked(search *self, const char *method, const char *path, const char *key,
                        const char *after) {
    wd_data *result = ask(self, NULL, method);
    offer_parts(self, wd_data_get(result, path), key, "", after);
    wd_data_free(result);
}

static const wd_data *fields_of(const wd_data *schema, const wd_data *component) {
    return wd_value_under(wd_data_get(schema, "types"), wd_data_get(component, "type"), 0);
}

static void offer_paths(search *self) {
    narrow_to_name(self);
    wd_data *schema = ask(self, NULL, "schema");
    const wd_data *components = wd_data_get(schema, "components");
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const wd_data *component = wd_data_at(components, i),
                      *fields = fields_of(schema, component);
        const char *name = wd_data_text(wd_data_get(component, "name"));
        size_t count = wd_data_count(fields);
        if (count == 0 && !wd_data_bool(wd_data_get(component, "tag"))) {
            offer(self, "%s", name);
        }
        for (size_t j = 0; j < count; j++) {
            offer(self, "%s.%s", name, wd_data_text(wd_data_key(fields, j)));
        }
    }
    wd_data_free(schema);
}

/* How many braces are open at the end, and the key of the outermost map that was last given. */
static size_t open_braces(const char *json, wd_bytes *key) {
    size_t depth = 0;
    for (const char *at = json; *at; at++) {
        size_t length = strspn(at, NAME_LETTERS);
        if (length) {
            *key = depth == 1 ? (wd_bytes){at, length} : *key;
            at += length - 1;
        }
        depth += *at == '{';
        depth -= depth && *at == '}';
    }
    return depth;
}

static void offer_components(search *self) {
    narrow_to_name(self);
    wd_bytes key = {0};
    size_t depth = open_braces(self->word, &key);
    wd_data *schema = ask(self, NULL, "schema");
    const wd_data *components = wd_data_get(schema, "components");
    if (depth < 2) {
        offer_parts(self, components, "name", "", "");
    } else if (depth == 2) {
        const char *name = wd_arena_copy(&self->found->arena, key.data, key.size);
        offer_parts(self, fields_of(schema, wd_item_named(components, name)), NULL, "", "");
    }
    wd_data_free(schema);
}

static void offer_command_args(search *self) {
    narrow_to_name(self);
    if (strchr(self->word, '{') && self->line.words.count) {
        wd_data *schema = ask(self, NULL, "schema");
        offer_parts(self, wd_data_get(wd_data_get(schema, "commands"), self->line.words.items[0]),
                    NULL, "", "");
        wd_data_free(schema);
    }
}

static void offer_points(search *self) {
    size_t length = strcspn(self->word, "@");
    if (!self->word[length]) {
        offer_asked(self, "worlds", "", "name", "");
    }
    if (self->word[length] || length == 0) {
        const char *world = wd_arena_copy(&self->found->arena, self->word, length);
        wd_data *points = ask(self, length ? world : NULL, "history");
        self->found->typed = self->word + length;
        offer_parts(self, points, "label", "@", " ");
        wd_data_free(points);
    }
}

static void offer_verbs(search *self) {
    for (size_t i = 0; wd_verb_at(i); i++) {
        offer(self, "%s ", wd_verb_at(i)->name);
    }
}

static void offer_files(search *self) {
    wd_buffer pattern = {0};
    glob_t files = {0};
    wd_buffer_printf(&pattern, "%s*", self->word);
    if (glob((const char *)pattern.data, GLOB_MARK, NULL, &files) == 0) {
        for (char **path = files.gl_pathv; *path; path++) {
            offer(self, "%s%s", *path, (*path)[strlen(*path) - 1] == '/' ? "" : " ");
        }
    }
    globfree(&files);
    wd_buffer_free(&pattern);
}

static void offer_flags(search *self, const wd_parameter *options) {
    for (const wd_parameter *it = options; it && it->name; it++) {
        offer(self, "%s ", wd_flag_spelling(it->name).text);
    }
}

static void offer_choices(search *self, const char *placeholder) {
    for (const char *at = strchr(placeholder, '|') ? placeholder : ""; *at; at += *at == '|') {
        offer(self, "%.*s ", (int)strcspn(at, "|"), at);
        at += strcspn(at, "|");
    }
}

/* `parameter` may be NULL. Bash offers files by itself. */
static void offer_values(search *self, const wd_parameter *parameter, bool files) {
    if (!parameter || (parameter->completes == WD_COMPLETES_FILES && !files)) {
        return;
    }
    switch (parameter->completes) {
    case WD_COMPLETES_CHOICES: offer_choices(self, parameter->placeholder); break;
    case WD_COMPLETES_FILES: offer_files(self); break;
    case WD_COMPLETES_VERBS: offer_verbs(self); break;
    case WD_COMPLETES_COMPONENTS: offer_components(self); break;
    case WD_COMPLETES_PATHS: offer_paths(self); break;
    case WD_COMPLETES_COMMAND_ARGS: offer_command_args(self); break;
    case WD_COMPLETES_POINTS: offer_points(self); break;
    case WD_COMPLETES_TYPES: offer_asked(self, "schema", "types", NULL, " "); break;
    case WD_COMPLETES_COMMANDS: offer_asked(self, "schema", "commands", NULL, " "); break;
    case WD_COMPLETES_SYSTEMS: offer_asked(self, "systems", "", "name", " "); break;
    case WD_COMPLETES_LABELS: offer_asked(self, "history", "", "label", " "); break;
    case WD_COMPLETES_WORLDS: offer_asked(self, "worlds", "", "name", " "); break;
    case WD_COMPLETES_NODES: offer_asked(self, "nodes", "", "address", " "); break;
    }
}

static const wd_flag *flag_without_value(const search *self) {
    for (size_t i = 0; i < self->line.flags.count; i++) {
        if (!self->line.flags.items[i].value) {
            return &self->line.flags.items[i];
        }
    }
    return NULL;
}

static void offer_for_place(search *self, bool files) {
    const wd_flag *open = flag_without_value(self);
    if (open) {
        offer_values(self, wd_verb_option(self->verb, open->name), files);
    } else if (self->word[0] == '-') {
        offer_flags(self, self->verb->options);
        offer_flags(self, wd_verb_query(self->verb) ? wd_query_options : NULL);
        offer_flags(self, wd_common_options);
    } else if (self->line.verb) {
        offer_values(self, wd_verb_argument(self->verb, &self->line, self->line.words.count),
                     files);
    } else {
        offer_verbs(self);
    }
}

static int compare_choices(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void wd_complete(wd_suggestions *completion, const char *text, const wd_command_line *settings) {
    *completion = (wd_suggestions){0};
    wd_words words;
    wd_words_split(&words, text);
    size_t before = words.list.count - words.ends_in_word;
    char *last = words.ends_in_word ? words.list.items[before] : (char[]){""};
    char *equals = strncmp(last, "--", 2) == 0 ? strchr(last, '=') : NULL;
    search self = {.found = completion,
                   .word = wd_arena_strdup(&completion->arena, equals ? equals + 1 : last)};
    if (equals) {
        *equals = '\0';
        before++;
    }
    completion->typed = self.word;
    wd_words_read(&words, before, settings, &self.line);
    static const wd_verb no_verb = {0};
    const wd_verb *verb = self.line.verb ? wd_verb_find(self.line.verb, NULL) : NULL;
    self.verb = verb ? verb : &no_verb;
    offer_for_place(&self, settings != NULL);
    wd_sort(completion->choices.items, completion->choices.count, sizeof(char *), compare_choices);
    wd_line_free(&self.line);
    wd_words_free(&words);
}

void wd_completion_free(wd_suggestions *completion) {
    wd_vector_free(&completion->choices);
    wd_arena_free(&completion->arena);
}

void wd_complete_for_bash(const char *text, const char *last_word) {
    wd_suggestions completion;
    wd_complete(&completion, text + strcspn(text, " \t"), NULL);
    for (size_t i = 0; i < completion.choices.count; i++) {
        printf("%s%s\n", last_word, completion.choices.items[i] + strlen(completion.typed));
    }
    wd_completion_free(&completion);
}
