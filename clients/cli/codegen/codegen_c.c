/* One header, for C and C++. Every type T gets T_read, from data, and T_write, to new data. */
#include "codegen/codegen.h"
#include "core/verb.h"

#define KEYWORDS                                                                                   \
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "         \
    "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "          \
    "consteval constexpr constinit continue decltype default delete do double dynamic_cast else "  \
    "enum errno explicit export extern false float for friend goto if inline int int8_t int16_t "  \
    "int32_t int64_t linux long mutable namespace new noexcept not not_eq nullptr operator or "    \
    "or_eq private protected public register reinterpret_cast requires restrict return short "     \
    "signed size_t sizeof static static_assert static_cast struct switch template this "           \
    "thread_local throw true try typedef typeid typename typeof uint8_t uint16_t uint32_t "        \
    "uint64_t union unix unsigned using virtual void volatile wchar_t wd_data while xor xor_eq "   \
    "NULL _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn"

typedef struct c_type {
    const char *name, *read, *write;
} c_type;

typedef struct generator {
    wd_buffer *out;
    const char *prefix;
    const wd_data *types;
    wd_identifiers scope;
    wd_string_map declared; /* c_type, by the schema's spelling */
} generator;

typedef struct scalar {
    const char *type, *c_name, *reader, *conversion, *cast;
} scalar;

static const scalar scalars[] = {
    {"bool", "bool", "bool", "bool(%d)", "int"},
    {"i8", "int8_t", "int", "%lld", "long long"},
    {"i16", "int16_t", "int", "%lld", "long long"},
    {"i32", "int32_t", "int", "%lld", "long long"},
    {"i64", "int64_t", "int", "%lld", "long long"},
    {"u8", "uint8_t", "uint", "%llu", "unsigned long long"},
    {"u16", "uint16_t", "uint", "%llu", "unsigned long long"},
    {"u32", "uint32_t", "uint", "%llu", "unsigned long long"},
    {"u64", "uint64_t", "uint", "%llu", "unsigned long long"},
    {"entity", "uint64_t", "uint", "%llu", "unsigned long long"},
    {"f32", "float", "float", "%f", "double"},
    {"f64", "double", "float", "%f", "double"},
};

#define EMIT(...) wd_buffer_printf(self->out, __VA_ARGS__)

static const c_type *declare(generator *self, const char *type);

/* `c_name` is NULL for a type that the header defines. */
static c_type *name_type(generator *self, const char *type, const char *suffix,
                         const char *c_name) {
    c_type *made = WD_ARENA_NEW(&self->scope.arena, c_type, 1);
    const char *stem = wd_identifiers_take(&self->scope, "%s_%s%s", self->prefix, type, suffix);
    made->name = c_name ? c_name : stem;
    made->read = wd_identifiers_take(&self->scope, "%s_read", stem);
    made->write = wd_identifiers_take(&self->scope, "%s_write", stem);
    return made;
}

static void begin_reader(generator *self, const c_type *type) {
    EMIT("\nstatic inline void %s(const wd_data *data, %s *out) {\n", type->read, type->name);
}

static void begin_writer(generator *self, const c_type *type) {
    EMIT("}\n\nstatic inline wd_data *%s(const %s *in) {\n", type->write, type->name);
}

static void end_writer_of_parts(generator *self, size_t count) {
    EMIT("    for (size_t i = 0; i < %zu; i++) {\n        wd_data_free(parts[i]);\n    }\n"
         "    return data;\n}\n",
         count);
}

static c_type *declare_scalar(generator *self, const scalar *kind) {
    c_type *type = name_type(self, kind->type, "", kind->c_name);
    begin_reader(self, type);
    EMIT("    *out = (%s)wd_data_%s(data);\n", type->name, kind->reader);
    begin_writer(self, type);
    EMIT("    return wd_data_make(NULL, \"%s\", (%s)*in);\n}\n", kind->conversion, kind->cast);
    return type;
}

static c_type *declare_text(generator *self, const char *name) {
    bool is_string = strcmp(name, "string") == 0;
    c_type *type = name_type(self, name, "", NULL);
    EMIT("\ntypedef struct %s {\n    const char *data; /* once read, a zero byte follows it */\n"
         "    size_t size_bytes;%s\n} %s;\n",
         type->name, is_string ? " /* to write a C string, leave it zero */" : "", type->name);
    begin_reader(self, type);
    EMIT("    out->data = wd_data_text(data);\n    out->size_bytes = wd_data_size_bytes(data);\n");
    begin_writer(self, type);
    if (is_string) {
        EMIT("    if (in->data && in->size_bytes == 0) {\n"
             "        return wd_data_make(NULL, \"%%s\", in->data);\n    }\n");
    }
    EMIT("    return wd_data_make(NULL, \"%s\", (int)in->size_bytes, in->data);\n}\n",
         is_string ? "%.*s" : "bytes(%.*s)");
    return type;
}

static c_type *declare_any(generator *self) {
    c_type *type = name_type(self, "any", "", NULL);
    EMIT("\ntypedef const wd_data *%s;\n", type->name);
    begin_reader(self, type);
    EMIT("    *out = data;\n");
    begin_writer(self, type);
    EMIT("    return wd_data_copy(*in);\n}\n");
    return type;
}

static c_type *declare_tag(generator *self, const char *name) {
    c_type *type = name_type(self, name, "", "bool");
    begin_reader(self, type);
    EMIT("    *out = data != NULL;\n");
    begin_writer(self, type);
    EMIT("    (void)in;\n    return wd_data_make(NULL, \"true\");\n}\n");
    return type;
}

static c_type *declare_array(generator *self, const char *name, const c_type *element,
                             size_t length) {
    c_type *type = name_type(self, name, "", NULL);
    EMIT("\ntypedef %s %s[%zu];\n", element->name, type->name, length);
    begin_reader(self, type);
    EMIT("    for (size_t i = 0; i < %zu; i++) {\n        %s(wd_data_at(data, i), &(*out)[i]);\n"
         "    }\n",
         length, element->read);
    begin_writer(self, type);
    EMIT("    wd_data *parts[%zu];\n    for (size_t i = 0; i < %zu; i++) {\n"
         "        parts[i] = %s(&(*in)[i]);\n    }\n"
         "    wd_data *data = wd_data_list(parts, %zu);\n",
         length, length, element->write, length);
    end_writer_of_parts(self, length);
    return type;
}

static c_type *declare_list(generator *self, const char *name, const c_type *element) {
    c_type *type = name_type(self, name, "", NULL);
    EMIT("\ntypedef struct %s {\n    const wd_data *items; /* to write one, set only this */\n"
         "    size_t count;\n} %s;\n",
         type->name, type->name);
    EMIT("\nstatic inline void %s(%s list, size_t position, %s *out) {\n"
         "    %s(wd_data_at(list.items, position), out);\n}\n",
         wd_identifiers_take(&self->scope, "%s_at", type->name), type->name, element->name,
         element->read);
    begin_reader(self, type);
    EMIT("    out->items = data;\n    out->count = wd_data_count(data);\n");
    begin_writer(self, type);
    EMIT("    return in->items ? wd_data_copy(in->items) : wd_data_list(NULL, 0);\n}\n");
    return type;
}

typedef struct member {
    const char *key, *name;
    const c_type *type;
} member;

static void emit_struct(generator *self, const c_type *type, const member *members, size_t count) {
    EMIT("\ntypedef struct %s {\n", type->name);
    for (size_t i = 0; i < count; i++) {
        EMIT("    %s %s;\n", members[i].type->name, members[i].name);
    }
    EMIT("} %s;\n", type->name);
    begin_reader(self, type);
    for (size_t i = 0; i < count; i++) {
        EMIT("    %s(wd_data_get(data, \"%s\"), &out->%s);\n", members[i].type->read,
             members[i].key, members[i].name);
    }
    begin_writer(self, type);
    EMIT("    static const char *const keys[] = {");
    for (size_t i = 0; i < count; i++) {
        EMIT("%s\"%s\"", i ? ", " : "", members[i].key);
    }
    EMIT("};\n    wd_data *parts[] = {\n");
    for (size_t i = 0; i < count; i++) {
        EMIT("        %s(&in->%s),\n", members[i].type->write, members[i].name);
    }
    EMIT("    };\n    wd_data *data = wd_data_map(keys, parts, %zu);\n", count);
    end_writer_of_parts(self, count);
}

static int compare_members(const void *a, const void *b) {
    return strcmp(((const member *)a)->key, ((const member *)b)->key);
}

/* Members go by name, so that the header does not change with the daemon's layout. */
static void declare_struct(generator *self, const c_type *type, const wd_data *fields) {
    size_t count = wd_data_count(fields);
    member *members = WD_ARENA_NEW(&self->scope.arena, member, count);
    wd_identifiers names = {0};
    wd_identifiers_reserve(&names, KEYWORDS);
    for (size_t i = 0; i < count; i++) {
        members[i].key = wd_data_text(wd_data_key(fields, i));
        members[i].name = wd_identifiers_take(&names, "%s", members[i].key);
        members[i].type = declare(self, wd_data_text(wd_data_at(fields, i)));
    }
    wd_sort(members, count, sizeof *members, compare_members);
    emit_struct(self, type, members, count);
    wd_identifiers_free(&names);
}

static c_type *declare_unstructured(generator *self, const char *name) {
    wd_spelled_type spelled = wd_codegen_spelled(&self->scope.arena, name);
    if (spelled.element) {
        const c_type *element = declare(self, spelled.element);
        return spelled.length ? declare_array(self, name, element, spelled.length)
                              : declare_list(self, name, element);
    }
    for (size_t i = 0; i < WD_COUNT(scalars); i++) {
        if (strcmp(name, scalars[i].type) == 0) {
            return declare_scalar(self, &scalars[i]);
        }
    }
    if (wd_data_get(self->types, name)) {
        return declare_tag(self, name);
    }
    return wd_words_have("string bytes", name) ? declare_text(self, name) : declare_any(self);
}

/* Writes out the type, after all that it uses, unless that is done already. */
static const c_type *declare(generator *self, const char *type) {
    c_type *known = wd_string_map_find(&self->declared, wd_bytes_of(type));
    if (known) {
        return known;
    }
    const wd_data *fields = wd_data_get(self->types, type);
    bool is_struct = wd_data_count(fields) > 0;
    known = is_struct ? name_type(self, type, "", NULL) : declare_unstructured(self, type);
    wd_string_map_put(&self->declared, wd_bytes_of(type), known);
    if (is_struct) {
        declare_struct(self, known, fields);
    }
    return known;
}

static void emit_component(generator *self, const wd_data *component) {
    const char *name = wd_data_text(wd_data_get(component, "name"));
    if (wd_data_bool(wd_data_get(component, "tag"))) {
        EMIT("\nstatic inline bool %s(const wd_data *values) {\n"
             "    return wd_data_get(values, \"%s\") != NULL;\n}\n",
             wd_identifiers_take(&self->scope, "%s_has_%s", self->prefix, name), name);
        return;
    }
    const c_type *type = declare(self, wd_data_text(wd_data_get(component, "type")));
    EMIT("\nstatic inline bool %s(const wd_data *values, %s *out) {\n"
         "    const wd_data *data = wd_data_get(values, \"%s\");\n"
         "    %s(data, out);\n    return data != NULL;\n}\n",
         wd_identifiers_take(&self->scope, "%s_get_%s", self->prefix, name), type->name, name,
         type->read);
}

static void emit_command(generator *self, const char *name, const wd_data *fields) {
    const c_type *args = wd_data_count(fields) ? name_type(self, name, "_args", NULL) : NULL;
    if (args) {
        declare_struct(self, args, fields);
    }
    EMIT("\nstatic inline bool %s(wd_client *client, ",
         wd_identifiers_take(&self->scope, "%s_call_%s", self->prefix, name));
    if (args) {
        EMIT("const %s *args, ", args->name);
    }
    EMIT("const wd_data *options,\n        wd_reply_fn *on_reply, void *user, wd_error *error) {\n"
         "    wd_data *data = %s(%s);\n"
         "    bool sent = wd_client_send(client, on_reply, user, error, \"call('%s', %%p, %%p)\",\n"
         "        (const void *)data, (const void *)options);\n"
         "    wd_data_free(data);\n    return sent;\n}\n",
         args ? args->write : "wd_data_copy", args ? "args" : "NULL", name);
}

/* The game's own come first, so that a built-in one never takes a name from them. */
static void emit_components(generator *self, const wd_data *components, bool builtin) {
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const wd_data *component = wd_data_at(components, i);
        if ((*wd_data_text(wd_data_get(component, "name")) == '@') == builtin) {
            emit_component(self, component);
        }
    }
}

void wd_codegen_c(wd_buffer *out, const wd_data *schema, const char *prefix) {
    generator *self =
        &(generator){.out = out, .prefix = prefix, .types = wd_data_get(schema, "types")};
    const char *guard = wd_identifiers_take(&self->scope, "%s_GENERATED_H", prefix);
    EMIT("/* Written by `worldctl codegen --lang c`. Run that again, rather than editing this.\n"
         " *\n * Strings, bytes, lists and `any` values point into the data that they were read "
         "from. */\n#ifndef %s\n#define %s\n\n#include <worldd/client.h>\n",
         guard, guard);
    for (size_t i = 0; i < wd_data_count(self->types); i++) {
        const char *type = wd_data_text(wd_data_key(self->types, i));
        if (*type != '@' && wd_data_count(wd_data_at(self->types, i))) {
            declare(self, type);
        }
    }
    emit_components(self, wd_data_get(schema, "components"), false);
    emit_components(self, wd_data_get(schema, "components"), true);
    const wd_data *commands = wd_data_get(schema, "commands");
    for (size_t i = 0; i < wd_data_count(commands); i++) {
        emit_command(self, wd_data_text(wd_data_key(commands, i)), wd_data_at(commands, i));
    }
    EMIT("\n#endif\n");
    wd_string_map_free(&self->declared);
    wd_identifiers_free(&self->scope);
}
