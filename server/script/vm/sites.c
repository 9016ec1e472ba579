#include "vm/sites.h"

#include "base/memory.h"
#include "vm/lexer.h"

/* Those that lua/plans.lua can prepare. */
#define METHODS "add count create destroy each entities get has nearest query remove send set"

enum { MOST_EXPRESSIONS = 32 };

typedef struct rewriter {
    wd_buffer *out, *shapes;
    size_t site_count;
} rewriter;

/* What has been read of one call. */
typedef struct site {
    wd_bytes name, method; /* the first is the last name of the receiver */
    wd_buffer shape;
    WD_VECTOR(wd_lua_lexer) expressions;
    bool has_literal;
} site;

typedef enum expression_kind {
    CONSTANT,
    TABLE,
    SINGLE,  /* any other that has one value */
    MULTIPLE /* a call or `...`, which at the end of a list has any number */
} expression_kind;

static bool skip(wd_lua_lexer *lexer, const char *signs) {
    return wd_token_is(wd_lexer_peek(*lexer), signs) && wd_lexer_next(lexer).size;
}

/* A shape is one line. */
static bool is_constant(wd_bytes token) {
    const char *text = token.data;
    return wd_token_is_string(token)
               ? !wd_count_lines(text, text + token.size)
               : wd_token_is_number(token) || wd_token_is(token, "true false");
}

/* Moves up to the sign that ends it. */
static expression_kind skip_expression(wd_lua_lexer *lexer) {
    wd_bytes first = wd_lexer_peek(*lexer), last = first;
    size_t depth = 0, pieces = 0;
    bool has_operator = false;
    while (depth || !wd_token_is(wd_lexer_peek(*lexer), ", ; ) }")) {
        last = wd_lexer_next(lexer);
        WD_CHECK(last.size);
        pieces += depth == 0;
        has_operator |=
            depth == 0 && wd_token_is(last, "+ - * / % ^ # .. < > <= >= == ~= and or not");
        depth += wd_token_is(last, "( [ { function do if repeat");
        depth -= wd_token_is(last, ") ] } end until");
    }
    if (pieces == 1 && !wd_token_is(first, "...")) {
        return is_constant(first) ? CONSTANT : wd_token_is(first, "{") ? TABLE : SINGLE;
    }
    return !has_operator && (wd_token_is(last, ") } ...") || wd_token_is_string(last)) ? MULTIPLE
                                                                                       : SINGLE;
}

static void append_token(site *call, wd_bytes token) {
    wd_buffer_append(&call->shape, token.data, token.size);
}

static bool read_list(site *call, wd_lua_lexer *lexer, const char *closer);

/* A table whose keys or length the source does not tell is passed whole, like any expression. */
static expression_kind read_value(site *call, wd_lua_lexer *lexer) {
    wd_lua_lexer inside = *lexer;
    expression_kind kind = skip_expression(lexer);
    wd_bytes first = wd_lexer_next(&inside);
    if (kind == CONSTANT) {
        append_token(call, first);
        return kind;
    }
    size_t shape_bytes = call->shape.size, expression_count = call->expressions.count;
    append_token(call, wd_bytes_of("{"));
    if (kind == TABLE && read_list(call, &inside, "}")) {
        append_token(call, wd_bytes_of("}"));
        call->has_literal = true;
        return kind;
    }
    call->shape.size = shape_bytes;
    call->expressions.count = expression_count;
    wd_vector_push(&call->expressions, (wd_lua_lexer){first.data, lexer->at});
    wd_buffer_printf(&call->shape, "p%zu", call->expressions.count);
    return kind;
}

/* Passes `name =` or `[constant] =`, if the field has a key of that kind. */
static bool read_key(site *call, wd_lua_lexer *lexer) {
    wd_lua_lexer ahead = *lexer;
    bool is_bracketed = skip(&ahead, "[");
    wd_bytes key = wd_lexer_next(&ahead);
    if (!(is_bracketed ? is_constant(key) && skip(&ahead, "]") : wd_token_is_word(key)) ||
        !skip(&ahead, "=")) {
        return false;
    }
    append_token(call, wd_bytes_of(is_bracketed ? "[ " : ""));
    append_token(call, key);
    append_token(call, wd_bytes_of(is_bracketed ? " ]=" : "="));
    *lexer = ahead;
    return true;
}

/* The fields of a table or the arguments of a call, up to and with `closer`. */
static bool read_list(site *call, wd_lua_lexer *lexer, const char *closer) {
    bool ends_open = false;
    for (bool is_first = true; !skip(lexer, closer); is_first = false) {
        append_token(call, wd_bytes_of(is_first ? "" : ","));
        bool has_key = read_key(call, lexer);
        if (wd_token_is(wd_lexer_peek(*lexer), "[")) {
            return false;
        }
        ends_open = read_value(call, lexer) == MULTIPLE && !has_key;
        skip(lexer, ", ;");
    }
    return !ends_open;
}

static bool read_arguments(site *call, wd_lua_lexer *lexer) {
    if (skip(lexer, "(")) {
        return read_list(call, lexer, ")");
    }
    append_token(call, wd_bytes_of("{"));
    call->has_literal = skip(lexer, "{") && read_list(call, lexer, "}");
    append_token(call, wd_bytes_of("}"));
    return call->has_literal;
}

static void rewrite(rewriter *self, wd_lua_lexer lexer);

static void keep_lines(rewriter *self, const char *from, const char *to) {
    for (int lines = wd_count_lines(from, to); lines > 0; lines--) {
        wd_buffer_append(self->out, " \n", 2);
    }
}

/* `end` is that of the call. */
static void write_site(rewriter *self, const site *call, wd_lua_lexer receiver, const char *end) {
    wd_buffer_printf(self->shapes, "%.*s %.*s %zu ", (int)call->name.size,
                     (const char *)call->name.data, (int)call->method.size,
                     (const char *)call->method.data, call->expressions.count);
    wd_buffer_append(self->shapes, call->shape.data, call->shape.size);
    wd_buffer_append(self->shapes, "\n", 1);

    wd_buffer_printf(self->out, "__wd[%zu](", ++self->site_count);
    wd_buffer_append(self->out, receiver.at, (size_t)(receiver.end - receiver.at));
    const char *written = receiver.end;
    for (size_t i = 0; i < call->expressions.count; i++) {
        wd_lua_lexer expression = call->expressions.items[i];
        wd_buffer_append(self->out, ",", 1);
        keep_lines(self, written, expression.at);
        rewrite(self, expression);
        written = expression.end;
    }
    keep_lines(self, written, end);
    wd_buffer_append(self->out, ")", 1);
}

/* After the first name of `a.b:method(...)`. It is taken for a call to the world if the receiver is
 * named so, or if it has a literal to save. Gives its end, or NULL. */
static const char *try_site(rewriter *self, wd_bytes name, wd_lua_lexer ahead, const char *copied) {
    wd_lua_lexer receiver = {name.data, ahead.at};
    while (skip(&ahead, ".")) {
        name = wd_lexer_next(&ahead);
        receiver.end = ahead.at;
    }
    wd_bytes method = skip(&ahead, ":") ? wd_lexer_next(&ahead) : (wd_bytes){0};
    if (!wd_token_is(method, METHODS)) {
        return NULL;
    }
    site call = {.name = name, .method = method};
    bool ok = read_arguments(&call, &ahead) && call.expressions.count <= MOST_EXPRESSIONS &&
              (call.has_literal || wd_token_is(name, "world"));
    if (ok) {
        wd_buffer_append(self->out, copied, (size_t)(receiver.at - copied));
        write_site(self, &call, receiver, ahead.at);
    }
    wd_buffer_free(&call.shape);
    wd_vector_free(&call.expressions);
    return ok ? ahead.at : NULL;
}

static void rewrite(rewriter *self, wd_lua_lexer lexer) {
    const char *copied = lexer.at;
    for (wd_bytes token, previous = {0}; (token = wd_lexer_next(&lexer)).size; previous = token) {
        const char *end = wd_token_is_word(token) && !wd_token_is(previous, ". : function")
                              ? try_site(self, token, lexer, copied)
                              : NULL;
        if (end) {
            copied = lexer.at = end;
        }
    }
    wd_buffer_append(self->out, copied, (size_t)(lexer.end - copied));
}

void wd_sites_rewrite(wd_bytes source, wd_buffer *out, wd_buffer *shapes) {
    rewrite(&(rewriter){out, shapes, 0}, wd_lexer_of(source));
}
