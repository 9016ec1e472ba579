#include "codegen/codegen.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "output/report.h"
#include "protocol/object.h"
#include "remote/daemon.h"

wd_spelled_type wd_codegen_spelled(wd_arena *arena, const char *type) {
    const char *bracket = strrchr(type, '[');
    return bracket ? (wd_spelled_type){wd_arena_copy(arena, type, (size_t)(bracket - type)),
                                       strtoull(bracket + 1, NULL, 10)}
                   : (wd_spelled_type){0};
}

void wd_identifiers_reserve(wd_identifiers *scope, const char *words) {
    wd_bytes word;
    while (wd_next_word(&words, &word)) {
        wd_string_map_put(&scope->taken, word, scope);
    }
}

const char *wd_identifiers_take(wd_identifiers *scope, const char *format, ...) {
    char *wanted;
    va_list arguments;
    va_start(arguments, format);
    WD_CHECK(vasprintf(&wanted, format, arguments) >= 0);
    va_end(arguments);
    wd_buffer name = {0};
    for (const char *at = wanted; *at; at++) {
        if (*at == '[') {
            wd_buffer_printf(&name, "%s", at[1] == ']' ? "_list" : "_");
        } else if (*at != ']' && *at != '@') {
            wd_buffer_append(&name, at, 1);
        }
    }
    while (wd_string_map_find(&scope->taken, wd_buffer_bytes(&name))) {
        wd_buffer_printf(&name, "_");
    }
    const char *taken = wd_arena_copy(&scope->arena, name.data, name.size);
    wd_string_map_put(&scope->taken, wd_bytes_of(taken), scope);
    wd_buffer_free(&name);
    free(wanted);
    return taken;
}

void wd_identifiers_free(wd_identifiers *scope) {
    wd_string_map_free(&scope->taken);
    wd_arena_free(&scope->arena);
}

static bool is_schema_name(wd_bytes name) {
    bool builtin = name.size && *(const char *)name.data == '@';
    return wd_text_is_name((wd_bytes){(const char *)name.data + builtin, name.size - builtin});
}

static bool is_plain_name(const wd_data *name) {
    return is_schema_name((wd_bytes){wd_data_text(name), wd_data_size_bytes(name)});
}

static bool is_plain_type(const wd_data *type) {
    const char *text = wd_data_text(type);
    size_t length = strcspn(text, "[");
    return is_schema_name((wd_bytes){text, length}) &&
           length + strspn(text + length, "[]0123456789") == wd_data_size_bytes(type);
}

static bool layouts_are_plain(const wd_data *layouts) {
    bool plain = true;
    for (size_t i = 0; i < wd_data_count(layouts); i++) {
        const wd_data *fields = wd_data_at(layouts, i);
        plain &= is_plain_name(wd_data_key(layouts, i));
        for (size_t j = 0; j < wd_data_count(fields); j++) {
            plain &= is_plain_name(wd_data_key(fields, j)) && is_plain_type(wd_data_at(fields, j));
        }
    }
    return plain;
}

/* Names go into source code as they are, so none may be anything but a name. */
static bool check_names(const wd_data *schema, wd_error *error) {
    const wd_data *components = wd_data_get(schema, "components");
    bool plain = layouts_are_plain(wd_data_get(schema, "types")) &&
                 layouts_are_plain(wd_data_get(schema, "commands"));
    for (size_t i = 0; i < wd_data_count(components); i++) {
        plain &= is_plain_name(wd_data_get(wd_data_at(components, i), "name")) &&
                 is_plain_type(wd_data_get(wd_data_at(components, i), "type"));
    }
    return plain || wd_fail(error, WD_BAD_VALUE, "the schema has a name that is no identifier");
}

static int generate(const wd_command_line *line, wd_client *client, const char *c_prefix) {
    wd_error error;
    wd_data *schema = wd_client_call(client, &error, "schema()");
    if (!schema || !check_names(schema, &error)) {
        wd_data_free(schema);
        return wd_report_failure(line, &error, NULL);
    }
    wd_buffer out = {0};
    if (c_prefix) {
        wd_codegen_c(&out, schema, c_prefix);
    } else {
        wd_codegen_ts(&out, schema);
    }
    (void)fwrite(out.data, 1, out.size, stdout);
    wd_buffer_free(&out);
    wd_data_free(schema);
    return WD_EXIT_OK;
}

static int run_codegen(const wd_verb *verb, const wd_command_line *line) {
    const char *language = wd_line_flag(line, "lang"), *prefix = wd_line_flag(line, "prefix");
    wd_error error;
    if (!language || !wd_words_have("c ts", language)) {
        wd_fail(&error, WD_BAD_REQUEST, "codegen needs --lang c or --lang ts");
        return wd_report_usage(verb, &error);
    }
    bool in_c = strcmp(language, "c") == 0;
    if (prefix && !(in_c && wd_text_is_name(wd_bytes_of(prefix)))) {
        wd_fail(&error, WD_BAD_REQUEST, "--prefix needs --lang c, and a C identifier");
        return wd_report_usage(verb, &error);
    }
    int status;
    wd_client *client =
        wd_daemon_connect(verb, line, (wd_client_def){.no_reconnect = true}, &status);
    if (client) {
        status = generate(line, client, !in_c ? NULL : prefix ? prefix : "game");
    }
    wd_client_close(client);
    return status;
}

const wd_verb wd_verb_codegen = {
    .name = "codegen",
    .summary = "Write the game's types for C or TypeScript",
    .options = WD_PARAMETERS(
        WD_PARAMETER("lang", WD_TAKES_TEXT, "c|ts", "The language to write"),
        WD_PARAMETER("prefix", WD_TAKES_TEXT, "NAME", "What every name in C begins with (game)")),
    .examples = WD_EXAMPLES("--lang ts > game.d.ts"),
    .run = run_codegen,
};
