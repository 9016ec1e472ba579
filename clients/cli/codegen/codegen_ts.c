#include <ctype.h>

#include "codegen/codegen.h"
#include "core/verb.h"

/* A longer fixed array is written as T[], since a tuple spells out every element. */
enum { LONGEST_TUPLE = 16 };

#define RESERVED                                                                                   \
    "Components Commands Game Record Uint8Array Array any as await bigint boolean break case "     \
    "catch class const continue debugger default delete do else enum export extends false "        \
    "finally for function if implements import in infer instanceof interface keyof let never new " \
    "null number object package private protected public readonly return static string super "     \
    "switch symbol this throw true try typeof undefined unique unknown var void while with yield"

typedef struct generator {
    wd_buffer *out;
    const wd_data *types;
    wd_identifiers scope;
    wd_string_map interfaces; /* by type name */
} generator;

static const char *const builtins[][2] = {
    {"bool", "boolean"},
    {"i8 i16 i32 u8 u16 u32 f32 f64", "number"},
    {"i64 u64", "number | bigint"},
    {"entity", "number | null"},
    {"string", "string"},
    {"bytes", "Uint8Array"},
};

static const char *plain_type(const generator *self, const char *type) {
    if (wd_data_get(self->types, type)) {
        const char *interface = wd_string_map_find(&self->interfaces, wd_bytes_of(type));
        return interface ? interface : "true";
    }
    for (size_t i = 0; i < WD_COUNT(builtins); i++) {
        if (wd_words_have(builtins[i][0], type)) {
            return builtins[i][1];
        }
    }
    return "unknown";
}

static void write_type(generator *self, const char *type, bool before_brackets) {
    wd_spelled_type spelled = wd_codegen_spelled(&self->scope.arena, type);
    if (!spelled.element) {
        const char *name = plain_type(self, type);
        wd_buffer_printf(self->out, before_brackets && strchr(name, '|') ? "(%s)" : "%s", name);
    } else if (spelled.length == 0 || spelled.length > LONGEST_TUPLE) {
        write_type(self, spelled.element, true);
        wd_buffer_printf(self->out, "[]");
    } else {
        for (size_t i = 0; i < spelled.length; i++) {
            wd_buffer_printf(self->out, "%s", i ? ", " : "[");
            write_type(self, spelled.element, false);
        }
        wd_buffer_printf(self->out, "]");
    }
}

static void write_key(generator *self, const wd_data *key, bool is_optional) {
    const char *name = wd_data_text(key);
    wd_buffer_printf(self->out, *name == '@' ? "  \"%s\"%s: " : "  %s%s: ", name,
                     is_optional ? "?" : "");
}

static void write_member(generator *self, const wd_data *key, const wd_data *type,
                         bool is_optional) {
    write_key(self, key, is_optional);
    write_type(self, wd_data_text(type), false);
    wd_buffer_printf(self->out, ";\n");
}

static void write_interface(generator *self, const char *name, const wd_data *fields) {
    wd_buffer_printf(self->out, "\nexport interface %s {\n", name);
    for (size_t i = 0; i < wd_data_count(fields); i++) {
        write_member(self, wd_data_key(fields, i), wd_data_at(fields, i), false);
    }
    wd_buffer_printf(self->out, "}\n");
}

/* buy_item gives BuyItem. */
static const char *capitalised(generator *self, const char *name) {
    char *joined = wd_arena_strdup(&self->scope.arena, name), *end = joined;
    bool starts_word = true;
    for (const char *at = name; *at; at++) {
        bool skipped = *at == '@' || (*at == '_' && isalpha((unsigned char)at[1]));
        if (!skipped) {
            *end++ = starts_word ? (char)toupper((unsigned char)*at) : *at;
        }
        starts_word = skipped;
    }
    *end = '\0';
    return joined;
}

/* The game's own types choose first, so that a built-in one never takes a name from them. */
static void name_types(generator *self, bool builtin) {
    for (size_t i = 0; i < wd_data_count(self->types); i++) {
        const char *type = wd_data_text(wd_data_key(self->types, i));
        if ((*type == '@') == builtin && wd_data_count(wd_data_at(self->types, i))) {
            const char *name =
                wd_identifiers_take(&self->scope, "%s", builtin ? capitalised(self, type) : type);
            wd_string_map_put(&self->interfaces, wd_bytes_of(type), (void *)name);
        }
    }
}

/* An argument may be left out if it has a default, or may be nil. */
static void write_args(generator *self, const char *name, const wd_data *fields,
                       const wd_data *defaults) {
    wd_buffer_printf(self->out, "\nexport interface %s {\n", name);
    for (size_t i = 0; i < wd_data_count(fields); i++) {
        const wd_data *key = wd_data_key(fields, i), *type = wd_data_at(fields, i);
        write_member(self, key, type,
                     wd_data_get(defaults, wd_data_text(key)) ||
                         wd_words_have("entity any", wd_data_text(type)));
    }
    wd_buffer_printf(self->out, "}\n");
}

static void write_commands(generator *self, const wd_data *commands, const wd_data *options) {
    const char **names = WD_ARENA_NEW(&self->scope.arena, const char *, wd_data_count(commands));
    for (size_t i = 0; i < wd_data_count(commands); i++) {
        names[i] = "Record<string, never>";
        if (wd_data_count(wd_data_at(commands, i))) {
            names[i] = wd_identifiers_take(
                &self->scope, "%sArgs", capitalised(self, wd_data_text(wd_data_key(commands, i))));
            const wd_data *own = wd_data_get(options, wd_data_text(wd_data_key(commands, i)));
            write_args(self, names[i], wd_data_at(commands, i), wd_data_get(own, "defaults"));
        }
    }
    wd_buffer_printf(self->out, "\nexport interface Commands {\n");
    for (size_t i = 0; i < wd_data_count(commands); i++) {
        write_key(self, wd_data_key(commands, i), false);
        wd_buffer_printf(self->out, "%s;\n", names[i]);
    }
    wd_buffer_printf(self->out, "}\n");
}

void wd_codegen_ts(wd_buffer *out, const wd_data *schema) {
    generator self = {.out = out, .types = wd_data_get(schema, "types")};
    wd_identifiers_reserve(&self.scope, RESERVED);
    name_types(&self, false);
    name_types(&self, true);
    wd_buffer_printf(out, "// Written by `worldctl codegen --lang ts`. Run that again, rather than "
                          "editing this.\n");
    for (size_t i = 0; i < wd_data_count(self.types); i++) {
        if (wd_data_count(wd_data_at(self.types, i))) {
            write_interface(&self, plain_type(&self, wd_data_text(wd_data_key(self.types, i))),
                            wd_data_at(self.types, i));
        }
    }
    const wd_data *components = wd_data_get(schema, "components");
    wd_buffer_printf(out, "\nexport interface Components {\n");
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const wd_data *component = wd_data_at(components, i);
        write_member(&self, wd_data_get(component, "name"), wd_data_get(component, "type"), false);
    }
    wd_buffer_printf(out, "}\n");
    write_commands(&self, wd_data_get(schema, "commands"), wd_data_get(schema, "command_options"));
    wd_buffer_printf(out, "\nexport interface Game {\n  components: Components;\n"
                          "  commands: Commands;\n}\n");
    wd_string_map_free(&self.interfaces);
    wd_identifiers_free(&self.scope);
}
