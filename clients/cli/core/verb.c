#include "core/verb.h"

#include <ctype.h>

#include "base/text.h"
#include "protocol/object.h"

const wd_parameter *const wd_common_options = WD_PARAMETERS(
    WD_PARAMETER("server", WD_TAKES_TEXT, "HOST:PORT",
                 "The daemon, or A,B,C (WORLDD_SERVER, else 127.0.0.1:7460)"),
    WD_PARAMETER("world", WD_TAKES_TEXT, "NAME", "The world (WORLDD_WORLD, else main)",
                 WD_COMPLETES_WORLDS),
    WD_PARAMETER("token", WD_TAKES_TEXT, "JWT", "For a daemon with auth (WORLDD_TOKEN)"),
    WD_PARAMETER("json", WD_TAKES_NOTHING, "", "Print the result, or the error, as JSON"),
    WD_PARAMETER("tls", WD_TAKES_NOTHING, "", "Use TLS, trusting the system's authorities"),
    WD_PARAMETER("ca_file", WD_TAKES_TEXT, "FILE",
                 "Use TLS, trusting this PEM file (WORLDD_CA_FILE)", WD_COMPLETES_FILES),
    WD_PARAMETER_join_identity, WD_PARAMETER_join_role,
    WD_PARAMETER("timeout", WD_TAKES_NUMBER, "SECONDS", "How long the daemon may stay silent (30)"),
    WD_PARAMETER("help", WD_TAKES_NOTHING, "", "Describe the verb"));

const wd_parameter *const wd_query_options = WD_QUERY_PARAMETERS;

bool wd_words_have(const char *words, const char *name) {
    for (wd_bytes word; wd_next_word(&words, &word);) {
        if (wd_bytes_equal(word, wd_bytes_of(name))) {
            return true;
        }
    }
    return false;
}

const wd_parameter *wd_parameter_find(const wd_parameter *list, const char *name) {
    for (const wd_parameter *it = list; it && it->name; it++) {
        if (strcmp(it->name, name) == 0) {
            return it;
        }
    }
    return NULL;
}

static const wd_parameter *find_query(const wd_parameter *list) {
    for (const wd_parameter *it = list; it && it->name; it++) {
        if (wd_parameter_is_query(it)) {
            return it;
        }
    }
    return NULL;
}

const wd_parameter *wd_verb_query(const wd_verb *verb) {
    const wd_parameter *argument = find_query(verb->args);
    return argument ? argument : find_query(verb->options);
}

const wd_parameter *wd_verb_option(const wd_verb *verb, const char *name) {
    const wd_parameter *found = wd_parameter_find(verb->options, name);
    if (!found && wd_verb_query(verb)) {
        found = wd_parameter_find(wd_query_options, name);
    }
    return found ? found : wd_parameter_find(wd_common_options, name);
}

bool wd_line_has_query(const wd_command_line *line) {
    for (size_t i = 0; i < line->flags.count; i++) {
        if (wd_parameter_find(wd_query_options, line->flags.items[i].name)) {
            return true;
        }
    }
    return false;
}

const wd_parameter *wd_verb_argument(const wd_verb *verb, const wd_command_line *line,
                                     size_t position) {
    for (const wd_parameter *it = verb->args; it && it->name; it++) {
        if (!(wd_parameter_is_query(it) && wd_line_has_query(line)) && position-- == 0) {
            return it;
        }
    }
    return NULL;
}

static void offer_names(wd_hint *hint, const wd_parameter *list) {
    for (const wd_parameter *it = list; it && it->name; it++) {
        wd_hint_offer(hint, it->name);
    }
}

static bool refuse_unknown(const wd_verb *verb, const char *name, wd_error *error) {
    wd_hint hint = {.wrong = wd_bytes_of(name)};
    offer_names(&hint, wd_common_options);
    offer_names(&hint, verb->options);
    offer_names(&hint, wd_verb_query(verb) ? wd_query_options : NULL);
    wd_fail(error, WD_BAD_REQUEST, "unknown option %s", wd_flag_spelling(name).text);
    return hint.nearest.size && wd_fail(error, WD_BAD_REQUEST, "%s; did you mean %s?",
                                        error->message, wd_flag_spelling(hint.nearest.data).text);
}

static const char *fault_of(const wd_command_line *line, const wd_flag *flag,
                            wd_parameter_kind kind) {
    if (!flag->value) {
        return "needs a value";
    }
    if (kind == WD_TAKES_NOTHING && !wd_words_have("true false", flag->value)) {
        return "takes no value, or =true or =false";
    }
    bool repeats = kind == WD_TAKES_LIST || kind == WD_TAKES_CONDITION;
    return repeats || wd_line_find_flag(line, flag->name) == flag ? NULL : "is given twice";
}

bool wd_verb_check(const wd_verb *verb, const wd_command_line *line, wd_error *error) {
    for (size_t i = 0; i < line->flags.count; i++) {
        const wd_flag *flag = &line->flags.items[i];
        const wd_parameter *option = wd_verb_option(verb, flag->name);
        if (!option) {
            return refuse_unknown(verb, flag->name, error);
        }
        const char *fault = fault_of(line, flag, option->kind);
        if (fault) {
            return wd_fail(error, WD_BAD_REQUEST, "%s %s", wd_flag_spelling(flag->name).text,
                           fault);
        }
    }
    for (size_t i = 0; i < line->words.count; i++) {
        if (!wd_verb_argument(verb, line, i)) {
            return wd_fail(error, WD_BAD_REQUEST, "'%s' is one argument too many for %s",
                           line->words.items[i], verb->name);
        }
    }
    const wd_parameter *missing = wd_verb_argument(verb, line, line->words.count);
    return !missing || missing->is_optional ||
           wd_fail(error, WD_BAD_REQUEST, "%s needs its %s", verb->name, missing->name);
}

wd_spelling wd_argument_spelling(const char *name) {
    wd_spelling capitals = {0};
    for (size_t i = 0; name[i] && i < sizeof capitals.text - 1; i++) {
        capitals.text[i] = (char)toupper((unsigned char)name[i]);
    }
    return capitals;
}

void wd_verb_print_synopsis(FILE *out, const wd_verb *verb) {
    (void)fputs(verb->name, out);
    for (const wd_parameter *it = verb->args; it && it->name; it++) {
        (void)fprintf(out, it->is_optional ? " [%s]" : " %s", wd_argument_spelling(it->name).text);
    }
    (void)fputs(verb->options || wd_verb_query(verb) ? " [OPTION...]" : "", out);
}

void wd_verb_print_usage(FILE *out, const wd_verb *verb) {
    (void)fputs("Usage: worldctl ", out);
    wd_verb_print_synopsis(out, verb);
    (void)fputc('\n', out);
}
