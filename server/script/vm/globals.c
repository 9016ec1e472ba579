/* This follows blocks and brackets, and parses no expression. Where that leaves a doubt, a name is
 * taken for a local: in `local utf8 = utf8`, both are. */
#include "vm/globals.h"

#include "base/memory.h"
#include "vm/lexer.h"

#define OPERATORS "+ - * / % ^ # .. < > <= >= == ~="
#define KEYWORDS                                                                                   \
    "and break do else elseif end false for function goto if in local nil not or repeat return "   \
    "then true until while"

/* An open block or bracket. */
typedef struct level {
    size_t outer_locals;
    bool is_table;
    bool is_bracket;
    bool awaits_do;    /* a `for`, whose `do` opens no further block */
    bool in_condition; /* of an `if` or a `while`, or in parentheses within one */
} level;

typedef struct walker {
    wd_lua_lexer lexer;
    wd_bytes before[2]; /* the tokens before this one, nearest first */
    WD_VECTOR(level) levels;
    WD_VECTOR(wd_bytes) locals;
    wd_buffer *out, *notes;
    const char *copied;  /* how far the source is in `out` */
    const char *counted; /* how far `line` has been counted */
    int line;
} walker;

static level *innermost(walker *self) {
    return &self->levels.items[self->levels.count - 1];
}

static void open_level(walker *self, level opened) {
    opened.outer_locals = self->locals.count;
    wd_vector_push(&self->levels, opened);
}

static void close_level(walker *self, bool keeps_locals) {
    if (self->levels.count > 1) {
        self->locals.count = keeps_locals ? self->locals.count : innermost(self)->outer_locals;
        self->levels.count--;
    }
}

static void note(walker *self, const char *kind, wd_bytes name) {
    self->line += wd_count_lines(self->counted, name.data);
    self->counted = name.data;
    wd_buffer_printf(self->notes, "%s %.*s %d\n", kind, (int)name.size, (const char *)name.data,
                     self->line);
}

static void declare(walker *self, wd_bytes name) {
    wd_vector_push(&self->locals, name);
    note(self, "local", name);
}

static bool is_local(const walker *self, wd_bytes name) {
    for (size_t i = self->locals.count; i-- > 0;) {
        if (wd_bytes_equal(self->locals.items[i], name)) {
            return true;
        }
    }
    return false;
}

static bool is_name(wd_bytes token) {
    return wd_token_is_word(token) && !wd_token_is(token, KEYWORDS);
}

static bool skip(wd_lua_lexer *lexer, const char *signs) {
    return wd_token_is(wd_lexer_peek(*lexer), signs) && wd_lexer_next(lexer).size;
}

/* `a, b, c`. */
static void declare_list(walker *self) {
    do {
        if (wd_token_is_word(wd_lexer_peek(self->lexer))) {
            declare(self, wd_lexer_next(&self->lexer));
        }
    } while (skip(&self->lexer, ","));
}

/* From after the word `function` to the end of its parameters. */
static void open_function(walker *self) {
    bool is_method = false;
    wd_bytes first = wd_lexer_next(&self->lexer), token = first;
    size_t parts = 0;
    for (; token.size && !wd_token_is(token, "("); token = wd_lexer_next(&self->lexer), parts++) {
        is_method |= wd_token_is(token, ":");
    }
    if (wd_token_is(self->before[0], "local")) {
        declare(self, first);
    } else if (parts && !is_local(self, first)) {
        note(self, parts == 1 ? "assigned" : "used", first);
    }
    open_level(self, (level){0});
    if (is_method) {
        wd_vector_push(&self->locals, wd_bytes_of("self"));
    }
    declare_list(self);
    skip(&self->lexer, "...");
    skip(&self->lexer, ")");
}

/* After a name outside any bracket: whether it is one of the targets in `a, b.c, d[1] = ...`. */
static bool is_assigned(wd_lua_lexer ahead) {
    wd_bytes token = wd_lexer_next(&ahead), previous = {0};
    if (!wd_token_is(token, ", =")) {
        return false;
    }
    for (size_t depth = 0; token.size; previous = token, token = wd_lexer_next(&ahead)) {
        if (wd_token_is(token, "( [ {")) {
            depth++;
        } else if (depth) {
            depth -= wd_token_is(token, ") ] }");
        } else if (wd_token_is_word(token)
                       ? !wd_token_is(previous, ", . :") || wd_token_is(token, "function")
                       : !wd_token_is(token, ", . :") && !wd_token_is_string(token)) {
            return wd_token_is(token, "=");
        }
    }
    return false;
}

static bool is_tested(walker *self) {
    wd_lua_lexer ahead = self->lexer;
    wd_bytes next = wd_lexer_next(&ahead), previous = self->before[0];
    const char *constants = "nil true false";
    if (wd_token_is(previous, "== ~=")) {
        return wd_token_is(self->before[1], constants);
    }
    if (wd_token_is(previous, OPERATORS)) {
        return false;
    }
    if (wd_token_is(next, OPERATORS)) {
        return wd_token_is(next, "== ~=") && wd_token_is(wd_lexer_peek(ahead), constants);
    }
    /* In `fast and SPEED or 1`, the value is what is wanted. */
    return innermost(self)->in_condition || wd_token_is(previous, "not until") ||
           wd_token_is(next, "and") || (wd_token_is(next, "or") && !wd_token_is(previous, "and")) ||
           (wd_token_is(previous, "(") && wd_token_is(self->before[1], "type"));
}

static void guard(walker *self, wd_bytes name) {
    const char *text = name.data;
    int size = (int)name.size;
    wd_buffer_append(self->out, self->copied, (size_t)(text - self->copied));
    wd_buffer_printf(self->out, "(%.*s or __wd.unset(\"%.*s\",%.*s))", size, text, size, text, size,
                     text);
    self->copied = text + size;
}

/* As opposed to called or indexed. */
static bool is_used_whole(wd_bytes next) {
    return !wd_token_is(next, "( { [ . :") && !wd_token_is_string(next);
}

static void take_name(walker *self, wd_bytes name) {
    wd_bytes previous = self->before[0], next = wd_lexer_peek(self->lexer);
    const level *in = innermost(self);
    if (wd_token_is(previous, ".") && wd_token_is(self->before[1], "_G") &&
        wd_token_is(next, "=")) {
        note(self, "assigned", name);
    }
    if (wd_token_is(previous, ". : :: goto") || (in->is_table && wd_token_is(next, "=")) ||
        is_local(self, name)) {
        return;
    }
    bool is_in_expression =
        in->is_bracket || wd_token_is(previous, OPERATORS " = , and or not return in if elseif "
                                                          "while until");
    if (!is_used_whole(next)) {
        note(self, "used", name);
    } else if (!in->is_bracket && (!is_in_expression || is_assigned(self->lexer))) {
        note(self, "assigned", name);
    } else if (is_tested(self)) {
        note(self, "tested", name);
    } else {
        note(self, "used", name);
        guard(self, name);
    }
}

static void take_keyword(walker *self, wd_bytes word) {
    level *in = innermost(self);
    if (wd_token_is(word, "function")) {
        open_function(self);
    } else if (wd_token_is(word, "local") && !wd_token_is(wd_lexer_peek(self->lexer), "function")) {
        declare_list(self);
    } else if (wd_token_is(word, "for")) {
        open_level(self, (level){.awaits_do = true});
        declare_list(self);
    } else if (wd_token_is(word, "do") && in->awaits_do) {
        in->awaits_do = false;
    } else if (wd_token_is(word, "do then repeat")) {
        in->in_condition = false;
        open_level(self, (level){0});
    } else if (wd_token_is(word, "else")) {
        self->locals.count = in->outer_locals;
    } else if (wd_token_is(word, "end elseif until")) {
        close_level(self, wd_token_is(word, "until"));
    }
    if (wd_token_is(word, "if elseif while")) {
        innermost(self)->in_condition = true;
    }
}

void wd_globals_guard(wd_bytes source, wd_buffer *out, wd_buffer *notes) {
    walker self = {.lexer = wd_lexer_of(source),
                   .out = out,
                   .notes = notes,
                   .copied = source.data,
                   .counted = source.data,
                   .line = 1};
    open_level(&self, (level){0});
    for (wd_bytes token; (token = wd_lexer_next(&self.lexer)).size;) {
        if (is_name(token)) {
            take_name(&self, token);
        } else if (wd_token_is_word(token)) {
            take_keyword(&self, token);
        } else if (wd_token_is(token, "( [ {")) {
            bool groups = wd_token_is(token, "(") &&
                          wd_token_is(self.before[0], "if elseif while and or not (");
            open_level(&self, (level){.is_bracket = true,
                                      .is_table = wd_token_is(token, "{"),
                                      .in_condition = groups && innermost(&self)->in_condition});
        } else if (wd_token_is(token, ") ] }")) {
            close_level(&self, false);
        }
        self.before[1] = self.before[0];
        self.before[0] = token;
    }
    wd_buffer_append(out, self.copied, (size_t)(self.lexer.end - self.copied));
    wd_vector_free(&self.levels);
    wd_vector_free(&self.locals);
}
