#include "output/report.h"

#include <stdarg.h>

#include "base/error_fields.h"
#include "output/display.h"
#include "output/terminal.h"
#include "persistence/passwords.h"

/* A script's traceback keeps its lines, indented so that none passes for a message. */
static void print_message(wd_colour colour, char *message) {
    wd_hide_passwords(message);
    wd_buffer out = {0};
    wd_buffer_printf(&out, "%sworldctl:%s ", wd_colour_for(stderr, colour),
                     wd_colour_for(stderr, WD_PLAIN));
    for (char *rest = message; rest;) {
        const char *one_line = strsep(&rest, "\n");
        wd_display_text(&out, wd_bytes_of(one_line + strspn(one_line, "\t")));
        wd_buffer_printf(&out, rest ? "\n    " : "\n");
    }
    (void)fflush(stdout);
    (void)fwrite(out.data, 1, out.size, stderr);
    wd_buffer_free(&out);
    free(message);
}

void wd_report(const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    WD_CHECK(vasprintf(&message, format, arguments) >= 0);
    va_end(arguments);
    print_message(WD_FAINT, message);
}

static void report_fault(const char *code, const char *text) {
    char *message;
    WD_CHECK(asprintf(&message, "%s%s%s", code, *code ? ": " : "", text) >= 0);
    print_message(WD_RED, message);
}

int wd_report_usage(const wd_verb *verb, const wd_error *error) {
    report_fault("", error->message);
    if (verb) {
        wd_verb_print_usage(stderr, verb);
        (void)fprintf(stderr, "Run 'worldctl help %s' for more.\n", verb->name);
    } else {
        (void)fputs("Run 'worldctl help' for the verbs and options.\n", stderr);
    }
    return WD_EXIT_USAGE;
}

static const char *advice_for_kind(const wd_error *error) {
    static const char *const advice[][2] = {
        {"certificate",
         "Pass its authority's PEM file as --ca-file, and a --server that it names."},
        {"protocol",
         "Is that worldd's port? Pass --tls or --ca-file if it uses TLS, and only then."},
        {"redirect", "If that node has just gone, try again. If not, check its --advertise."},
        {"address", "Start worldd, or say where it is with --server HOST:PORT."},
        {"world", "'worldctl worlds' lists the worlds, and --world chooses one."},
        {"node", "'worldctl nodes' lists the nodes."},
        {"label", "'worldctl history' lists the kept points."},
        {"point", "'worldctl history' lists the kept points."},
        {"system", "'worldctl systems' lists the systems."},
        {"command", "'worldctl schema' lists the commands."},
        {"type", "'worldctl schema' lists the types."},
    };
    for (size_t i = 0; i < WD_COUNT(advice); i++) {
        if (wd_error_has(error, WD_ERROR_KIND, advice[i][0])) {
            return advice[i][1];
        }
    }
    return NULL;
}

static const char *advice_for(const wd_error *error) {
    switch (error->code) {
    case WD_UNREACHABLE:
    case WD_NOT_FOUND: return advice_for_kind(error);
    case WD_CONNECTION_LOST:
    case WD_STORAGE_ERROR:
        return "See the daemon's log, and check the world before you repeat a write.";
    case WD_UNKNOWN_METHOD:
        return "The daemon is older than this worldctl: use the one built with it.";
    case WD_NO_SUCH_ENTITY: return "'worldctl query' lists the entities.";
    case WD_NO_SUCH_COMPONENT:
    case WD_BAD_VALUE: return "'worldctl schema' lists the components and their types.";
    case WD_UNAUTHENTICATED: return "Pass a valid --token; 'worldctl token' mints one.";
    case WD_FORBIDDEN:
        return "Use a --token, or without auth a --role, that is allowed to do this.";
    case WD_SCRIPT_ERROR: return "'worldctl logs' shows the game's recent errors.";
    case WD_TOO_LARGE: return "Send less at once, or start worldd with a higher --limit.";
    case WD_OVERLOADED: return "Try again later; 'worldctl stats' shows the limits.";
    default: return NULL;
    }
}

/* The other keys only repeat what the message says. */
static void report_details(const wd_data *refusal) {
    for (size_t i = 0; i < wd_data_count(refusal); i++) {
        const char *key = wd_data_text(wd_data_key(refusal, i));
        if (wd_words_have("data index address", key)) {
            char *json = wd_data_json(wd_data_at(refusal, i));
            wd_report("%s: %s", key, json);
            free(json);
        }
    }
}

/* The same map as on the wire, also for a failure that no daemon sent. */
static void report_json(const wd_error *error, const wd_data *refusal) {
    const char *keys[2 + WD_ERROR_FIELD_COUNT] = {"code", "message"};
    wd_error shown = *error;
    wd_hide_passwords(shown.message);
    wd_data *values[WD_COUNT(keys)] = {wd_data_make(NULL, "%s", wd_code_name(error->code)),
                                       wd_data_make(NULL, "%s", shown.message)};
    size_t count = 2;
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        if (!wd_error_has(error, field, "")) {
            keys[count] = wd_error_field_name(field);
            values[count++] = wd_error_field_is_number(field)
                                  ? wd_data_make(NULL, "%" PRIu64, wd_error_number(error, field))
                                  : wd_data_make(NULL, "%s", wd_error_text(error, field));
        }
    }
    wd_data *own = wd_data_map(keys, values, count);
    char *json = wd_data_json(refusal ? refusal : own);
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s\n", json);
    free(json);
    wd_data_free(own);
    while (count) {
        wd_data_free(values[--count]);
    }
}

int wd_report_failure(const wd_command_line *line, const wd_error *error, const wd_data *refusal) {
    /* The daemon's own message may be longer than a wd_error holds. */
    const char *message = refusal ? wd_data_text(wd_data_get(refusal, "message")) : error->message;
    if (error->code == WD_LOCAL) {
        report_fault("", message);
        return WD_EXIT_REFUSED;
    }
    if (wd_line_switch(line, "json")) {
        report_json(error, refusal);
        return WD_EXIT_REFUSED;
    }
    report_fault(wd_code_name(error->code), message);
    report_details(refusal);
    const char *advice = advice_for(error);
    if (advice) {
        (void)fprintf(stderr, "%s\n", advice);
    } else if (error->code == WD_BAD_REQUEST && line->verb) {
        (void)fprintf(stderr, "Run 'worldctl help %s' for what it takes.\n", line->verb);
    }
    return WD_EXIT_REFUSED;
}
