#include "verbs.h"

#include "base/text.h"
#include "parameters.h"
#include "protocol/methods.h"

/* worldctl's own verbs. One with a method's name stands in that method's place. */
static const wd_verb own_verbs[] = {
    {"logs", "", "limit after follow", "Show the world's recent log lines", wd_run_logs},
    {"export", "file?", "format select label tick force",
     "Write the whole world as JSON Lines, SQLite or CSV", wd_run_export},
    {"import", "file", "game force", "Replace a world with an export, or create one from it",
     wd_run_import},
    {"diff", "from to?", "only select", "Compare two worlds or kept points", wd_run_diff},
    {"upload", "dir", "store", "Copy a data folder that is not in use into a cluster's database",
     wd_run_upload},
    {"backup", "dir", "store", "Copy every stored world into a new data folder", wd_run_backup},
    {"verify", "dir", "", "Look for damage in a data folder that is not in use", wd_run_verify},
    {"salvage", "dir new_dir", "", "Copy what is sound in a damaged data folder into a new one",
     wd_run_salvage},
    {"shell", "", "", "Type verbs, with history and completion", wd_run_shell},
    {"top", "", "interval limit", "Show live figures of ticks, systems, clients and commits",
     wd_run_top},
    {"graph", "", "format", "Show the systems by cut, and what each runs after", wd_run_graph},
    {"tree", "entity?", "select depth limit", "Show an entity's descendants, or every family",
     wd_run_tree},
    {"watch", "query", "select rate margin format limit",
     "Print what matches, and then each change and event", wd_run_watch},
    {"bench", "command? args? query",
     "players ramp duration call_rate avatar select rate margin format no_subscription secret_file "
     "audience guests join_args ack seed",
     "Load the world with simulated players, and time its answers", wd_run_bench},
    {"token", "", "secret_file sub role worlds audience expires_in", "Mint a token", wd_run_token},
    {"codegen", "", "lang prefix", "Write the game's types for C or TypeScript", wd_run_codegen},
    {"new", "dir", "", "Write a small game to start from", wd_run_new},
    {"help", "verb?", "", "Describe a verb", wd_run_help},
};

static bool replaces_method(const wd_verb *verb) {
    return wd_method_find(wd_bytes_of(verb->name), NULL) != NULL;
}

size_t wd_verb_count(void) {
    size_t count = WD_METHOD_COUNT;
    for (size_t i = 0; i < WD_COUNT(own_verbs); i++) {
        count += !replaces_method(&own_verbs[i]);
    }
    return count;
}

wd_verb wd_verb_at(size_t position) {
    size_t next = WD_METHOD_COUNT;
    for (const wd_verb *own = own_verbs; own < own_verbs + WD_COUNT(own_verbs); own++) {
        if (position < WD_METHOD_COUNT ? strcmp(own->name, wd_methods[position].name) == 0
                                       : !replaces_method(own) && next++ == position) {
            return *own;
        }
    }
    WD_CHECK(position < WD_METHOD_COUNT);
    const wd_method *method = &wd_methods[position];
    return (wd_verb){method->name, method->args, method->options ? method->options : "",
                     method->summary, wd_run_method};
}

bool wd_verb_find(const char *name, wd_verb *verb, wd_error *error) {
    wd_hint hint = {.wrong = wd_bytes_of(name)};
    wd_spelling wanted = wd_flag_spelling(hint.wrong);
    for (size_t i = 0; i < wd_verb_count(); i++) {
        *verb = wd_verb_at(i);
        if (strcmp(wd_flag_spelling(wd_bytes_of(verb->name)).text, wanted.text) == 0) {
            return true;
        }
        wd_hint_offer(&hint, verb->name);
    }
    return wd_fail(error, WD_UNKNOWN_METHOD, "unknown verb '%s'%s", name, wd_hint_words(&hint));
}

static bool is_named(wd_bytes name, const char *text) {
    return wd_bytes_equal(name, wd_bytes_of(text));
}

bool wd_verb_next_arg(const wd_verb *verb, const char **rest, wd_verb_arg *arg) {
    if (!wd_next_word(rest, &arg->name) || is_named(arg->name, "opts?") ||
        is_named(arg->name, "opts")) {
        return false;
    }
    bool marked = (*rest)[-1] == '?';
    arg->name.size -= marked;
    arg->is_query = is_named(arg->name, "query") || is_named(arg->name, "target");
    /* Nothing is a fair query and a fair new entity, but never a target. */
    arg->optional = marked || is_named(arg->name, "query") || strcmp(verb->name, "create") == 0;
    return true;
}

bool wd_verb_takes_query(const wd_verb *verb) {
    return wd_words_have(verb->args, "query") || wd_words_have(verb->args, "target") ||
           wd_words_have(verb->options, "target");
}

bool wd_line_has_query(const wd_command_line *line) {
    for (size_t i = 0; i < line->flags.count; i++) {
        if (wd_words_have(WD_QUERY_FLAGS, line->flags.items[i].name)) {
            return true;
        }
    }
    return false;
}

static bool check_words(const wd_verb *verb, const wd_command_line *line, wd_error *error) {
    size_t used = 0;
    wd_verb_arg arg;
    for (const char *rest = verb->args; wd_verb_next_arg(verb, &rest, &arg);) {
        if (arg.is_query && wd_line_has_query(line)) {
            continue;
        }
        if (used++ >= line->words.count && !arg.optional) {
            return wd_fail(error, WD_BAD_REQUEST, "%s needs its %.*s", verb->name,
                           WD_SHOW(arg.name));
        }
    }
    return used >= line->words.count ||
           wd_fail(error, WD_BAD_REQUEST, "'%s' is one argument too many for %s",
                   line->words.items[used], verb->name);
}

bool wd_verb_check(const wd_verb *verb, const wd_command_line *line, wd_error *error) {
    wd_buffer known = {0};
    wd_buffer_printf(&known, "%s %s %s", WD_COMMON_FLAGS, verb->options,
                     wd_verb_takes_query(verb) ? WD_QUERY_FLAGS : "");
    bool checked = wd_line_check_flags(line, (const char *)known.data, error);
    wd_buffer_free(&known);
    return checked && check_words(verb, line, error);
}
