#include "vm/fuel.h"

#include "engine/runtime.h"

static const char opening[] =
    "local __wd_tank,__wd_refuel,__wd_pass=... local __wd_fuel=100 return function(...) ";
static const char closing[] = "\nend";
static const char burn[] =
    " __wd_fuel=__wd_fuel-1 if not __wd_tank[__wd_fuel] then __wd_fuel=__wd_refuel() end ";

typedef struct scanner {
    const char *at, *end;
} scanner;

static bool is_word_byte(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           (c & 0x80);
}

static bool looks_at(const scanner *scan, const char *text) {
    return (size_t)(scan->end - scan->at) >= strlen(text) &&
           memcmp(scan->at, text, strlen(text)) == 0;
}

/* The number of '=' in the bracket at `at`, such as 2 for "[==["; -1 if it is no long bracket. */
static ptrdiff_t bracket_level(const char *at, const char *end, char bracket) {
    if (at == end || *at != bracket) {
        return -1;
    }
    const char *after = at + 1;
    while (after < end && *after == '=') {
        after++;
    }
    return after < end && *after == bracket ? after - at - 1 : -1;
}

static bool skip_long_bracket(scanner *scan) {
    ptrdiff_t level = bracket_level(scan->at, scan->end, '[');
    if (level < 0) {
        return false;
    }
    while (scan->at < scan->end && bracket_level(scan->at, scan->end, ']') != level) {
        scan->at++;
    }
    scan->at += WD_MIN(level + 2, scan->end - scan->at);
    return true;
}

static void skip_blanks(scanner *scan) {
    while (scan->at < scan->end) {
        if (*scan->at == ' ' || (*scan->at >= '\t' && *scan->at <= '\r')) {
            scan->at++;
        } else if (looks_at(scan, "--")) {
            scan->at += 2;
            if (!skip_long_bracket(scan)) {
                while (scan->at < scan->end && *scan->at != '\n' && *scan->at != '\r') {
                    scan->at++;
                }
            }
        } else {
            return;
        }
    }
}

static void skip_quoted(scanner *scan) {
    char quote = *scan->at++;
    while (scan->at < scan->end && *scan->at != quote) {
        scan->at += *scan->at == '\\' && scan->at + 1 < scan->end ? 2 : 1;
    }
    scan->at += scan->at < scan->end;
}

/* A word, a string or one other byte; empty at the end. */
static wd_bytes next_token(scanner *scan) {
    skip_blanks(scan);
    const char *start = scan->at;
    if (start == scan->end) {
        return (wd_bytes){start, 0};
    }
    if (is_word_byte(*start)) {
        while (scan->at < scan->end && is_word_byte(*scan->at)) {
            scan->at++;
        }
    } else if (*start == '"' || *start == '\'') {
        skip_quoted(scan);
    } else if (!skip_long_bracket(scan)) {
        scan->at++;
    }
    return (wd_bytes){start, (size_t)(scan->at - start)};
}

static bool is(wd_bytes token, const char *text) {
    return wd_bytes_equal(token, wd_bytes_of(text));
}

static bool is_one_of(wd_bytes token, const char *words) {
    for (wd_bytes word; wd_next_word(&words, &word);) {
        if (wd_bytes_equal(token, word)) {
            return true;
        }
    }
    return false;
}

/* After a label. Nothing jumps back to one that ends its block, and a statement after such a one
 * would keep a goto from passing over a `local` to reach it. */
static bool may_be_jumped_back_to(scanner ahead) {
    wd_bytes next = next_token(&ahead);
    while (is(next, ";")) {
        next = next_token(&ahead);
    }
    return next.size && !is_one_of(next, "end else elseif until :");
}

static bool is_world_method(wd_bytes name) {
    const wd_method *method;
    for (size_t i = 0; (method = wd_engine_script_method(i)); i++) {
        if (is(name, method->name)) {
            return true;
        }
    }
    return is_one_of(name, "ref each service wait");
}

/* A tail call leaves no frame, and so no line for an error to name. True if what follows a `return`
 * begins with one of the calls that games most often fail in. */
static bool begins_fallible_call(scanner ahead) {
    wd_bytes first = next_token(&ahead);
    wd_bytes next = next_token(&ahead);
    if (is(next, ":")) {
        if (!is_world_method(next_token(&ahead))) {
            return false;
        }
        next = next_token(&ahead);
    } else if (is(first, "wd")) {
        while (is(next, ".")) {
            next_token(&ahead);
            next = next_token(&ahead);
        }
    } else if (!is_one_of(first, "error assert")) {
        return false;
    }
    return is_one_of(next, "( {");
}

/* Whether the function body ahead only does arithmetic on fields: no call, no new table or text. */
static bool is_arithmetic(scanner ahead) {
    wd_bytes previous = wd_bytes_of(";");
    for (size_t blocks = 1; blocks;) {
        wd_bytes token = next_token(&ahead);
        bool is_word = token.size && is_word_byte(*(const char *)token.data);
        if (is_word ? is(token, "function")
                    : !is_one_of(token, ". , ; = + - * / % ^ < > ~ [ ] ( )") ||
                          (is(token, ".") && is(previous, ".")) ||
                          (is(token, "(") &&
                           !is_one_of(previous, ", = + - * / % ^ < > [ ( if and or"))) {
            return false;
        }
        blocks += is_one_of(token, "if do repeat");
        blocks -= is_one_of(token, "end until");
        previous = token;
    }
    return true;
}

/* After the word `each`. */
static bool begins_each_function(scanner ahead) {
    wd_bytes sign = next_token(&ahead);
    return is(sign, "=") && is(next_token(&ahead), "function");
}

int wd_fuel_find_short_function(wd_bytes source) {
    const char *start = source.data;
    scanner scan = {start, start + source.size};
    for (wd_bytes token; (token = next_token(&scan)).size;) {
        if (is(token, "-") && looks_at(&scan, ">")) {
            int line = 1;
            for (const char *at = start; at < scan.at; at++) {
                line += *at == '\n' || (*at == '\r' && at[1] != '\n');
            }
            return line;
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
static void close_bracket(injector *inject, scanner ahead) {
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
    scanner scan = {source.data, (const char *)source.data + source.size};
    injector inject = {.out = out, .copied = scan.at};
    insert(&inject, scan.at, opening);
    bool in_label = false;
    for (wd_bytes token; (token = next_token(&scan)).size;) {
        if (is(token, "do") || is(token, "repeat")) {
            insert(&inject, scan.at, burn);
        } else if (is(token, ":") && looks_at(&scan, ":")) {
            scan.at++;
            insert(&inject, scan.at, in_label && may_be_jumped_back_to(scan) ? burn : "");
            in_label = !in_label;
        } else if (is(token, "each")) {
            inject.of_each |= begins_each_function(scan);
        } else if (is(token, "function")) {
            inject.in_parameters = true;
        } else if (is(token, "return") && begins_fallible_call(scan)) {
            insert(&inject, scan.at, " __wd_pass(");
            wd_vector_push(&inject.passes, inject.depth);
        } else if (is(token, "(") || is(token, "{")) {
            inject.depth++;
        } else if (is(token, ")") || is(token, "}")) {
            close_bracket(&inject, scan);
        }
    }
    insert(&inject, scan.end, closing);
    wd_vector_free(&inject.passes);
}
