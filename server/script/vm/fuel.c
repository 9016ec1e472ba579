#include "vm/fuel.h"

#include "engine/runtime.h"
#include "vm/lexer.h"

static const char opening[] = "local __wd_flags,__wd=... local __wd_fuel=100 return function(...) ";
static const char closing[] = "\nend";
static const char burn[] =
    " __wd_fuel=__wd_fuel-1 if not __wd_flags[__wd_fuel] then __wd_fuel=__wd.refuel() end ";

/* After a label. Nothing jumps back to one that ends its block, and a statement after such a one
 * would keep a goto from passing over a `local` to reach it. */
static bool may_be_jumped_back_to(wd_lua_lexer ahead) {
    wd_bytes next = wd_lexer_next(&ahead);
    while (wd_token_is(next, ";")) {
        next = wd_lexer_next(&ahead);
    }
    return next.size && !wd_token_is(next, "end else elseif until ::");
}

static bool is_world_method(wd_bytes name) {
    const wd_method *method;
    for (size_t i = 0; (method = wd_runtime_script_method(i)); i++) {
        if (wd_token_is(name, method->name)) {
            return true;
        }
    }
    return wd_token_is(name, "ref each entities nearest only owned service wait");
}

/* A tail call leaves no frame, and so no line for an error to name. True if what follows a `return`
 * begins with one of the calls that games most often fail in. */
static bool begins_fallible_call(wd_lua_lexer ahead) {
    wd_bytes first = wd_lexer_next(&ahead);
    wd_bytes next = wd_lexer_next(&ahead);
    if (wd_token_is(next, ":")) {
        if (!is_world_method(wd_lexer_next(&ahead))) {
            return false;
        }
        next = wd_lexer_next(&ahead);
    } else if (wd_token_is(first, "wd")) {
        while (wd_token_is(next, ".")) {
            wd_lexer_next(&ahead);
            next = wd_lexer_next(&ahead);
        }
    } else if (!wd_token_is(first, "error assert")) {
        return false;
    }
    return wd_token_is(next, "( {");
}

/* Whether the function body ahead only does arithmetic on fields: no call, no new table or text. */
static bool is_arithmetic(wd_lua_lexer ahead) {
    wd_bytes previous = wd_bytes_of(";");
    for (size_t blocks = 1; blocks;) {
        wd_bytes token = wd_lexer_next(&ahead);
        bool is_word = wd_token_is_word(token) || wd_token_is_number(token);
        if (is_word
                ? wd_token_is(token, "function")
                : !wd_token_is(token, ". , ; = + - * / % ^ < > == ~= <= >= [ ] ( )") ||
                      (wd_token_is(token, "(") &&
                       !wd_token_is(previous, ", = + - * / % ^ < > == ~= <= >= [ ( if and or"))) {
            return false;
        }
        blocks += wd_token_is(token, "if do repeat");
        blocks -= wd_token_is(token, "end until");
        previous = token;
    }
    return true;
}

/* After the word `each`. */
static bool begins_each_function(wd_lua_lexer ahead) {
    wd_bytes sign = wd_lexer_next(&ahead);
    return wd_token_is(sign, "=") && wd_token_is(wd_lexer_next(&ahead), "function");
}

int wd_fuel_find_short_function(wd_bytes source) {
    wd_lua_lexer scan = wd_lexer_of(source);
    for (wd_bytes token; (token = wd_lexer_next(&scan)).size;) {
        if (wd_token_is(token, "->")) {
            return 1 + wd_count_lines(source.data, scan.at);
        }
    }
    return 0;
}

typedef struct injector {
    wd_buffer *out;
    const char *copied; /* how far the source is in `out` */
    size_t depth;       /* of brackets */
    bool in_parameters, of_each;
    WD_VECTOR(size_t) passes; /* the depth of each call to `pass` that is still open */
} injector;

static void insert(injector *inject, const char *at, const char *text) {
    wd_buffer_append(inject->out, inject->copied, (size_t)(at - inject->copied));
    wd_buffer_append(inject->out, text, strlen(text));
    inject->copied = at;
}

/* Counting would be a third of a system that only does arithmetic, and its loop asks after each
 * batch in any case. */
static void close_bracket(injector *inject, wd_lua_lexer ahead) {
    const char *after = ahead.at;
    inject->depth--;
    if (inject->in_parameters) {
        insert(inject, after, inject->of_each && is_arithmetic(ahead) ? "" : burn);
        inject->in_parameters = inject->of_each = false;
    } else if (inject->passes.count &&
               inject->passes.items[inject->passes.count - 1] == inject->depth) {
        inject->passes.count--;
        insert(inject, after, ")");
    }
}

void wd_fuel_inject(wd_bytes source, wd_buffer *out) {
    wd_lua_lexer scan = wd_lexer_of(source);
    injector inject = {.out = out, .copied = scan.at};
    insert(&inject, scan.at, opening);
    bool in_label = false;
    for (wd_bytes token; (token = wd_lexer_next(&scan)).size;) {
        if (wd_token_is(token, "do") || wd_token_is(token, "repeat")) {
            insert(&inject, scan.at, burn);
        } else if (wd_token_is(token, "::")) {
            insert(&inject, scan.at, in_label && may_be_jumped_back_to(scan) ? burn : "");
            in_label = !in_label;
        } else if (wd_token_is(token, "each")) {
            inject.of_each |= begins_each_function(scan);
        } else if (wd_token_is(token, "function")) {
            inject.in_parameters = true;
        } else if (wd_token_is(token, "return") && begins_fallible_call(scan)) {
            insert(&inject, scan.at, " __wd.pass(");
            wd_vector_push(&inject.passes, inject.depth);
        } else if (wd_token_is(token, "(") || wd_token_is(token, "{")) {
            inject.depth++;
        } else if (wd_token_is(token, ")") || wd_token_is(token, "}")) {
            close_bracket(&inject, scan);
        }
    }
    insert(&inject, scan.end, closing);
    wd_vector_free(&inject.passes);
}
