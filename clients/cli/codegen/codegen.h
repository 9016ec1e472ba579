/* Source code from the result of `schema()`. Each generator appends to `out`. */
#ifndef CLI_CODEGEN_H
#define CLI_CODEGEN_H

#include "base/arena.h"
#include "base/string_map.h"
#include "worldd/client.h"

void wd_codegen_c(wd_buffer *out, const wd_data *schema, const char *prefix);
void wd_codegen_ts(wd_buffer *out, const wd_data *schema);

/* A type as the schema spells it, such as "Vec2[4]", taken apart. */
typedef struct wd_spelled_type {
    const char *element; /* NULL unless it is an array or a list */
    size_t length;       /* zero for a list */
} wd_spelled_type;

wd_spelled_type wd_codegen_spelled(wd_arena *arena, const char *type);

/* The identifiers of one scope. All zero has none. */
typedef struct wd_identifiers {
    wd_arena arena;
    wd_string_map taken;
} wd_identifiers;

/* Keeps those words, which are separated by spaces, from being handed out. */
void wd_identifiers_reserve(wd_identifiers *scope, const char *words);

/* The name, less any '@' and with brackets spelled out, and with as many '_' as make it unique. */
const char *wd_identifiers_take(wd_identifiers *scope, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void wd_identifiers_free(wd_identifiers *scope);

#endif
