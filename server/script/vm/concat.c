/* An operand of `..` is a run of values, suffixes and arithmetic. Any other token ends it. */
#include "vm/concat.h"

#include <ctype.h>

#include "base/memory.h"
#include "vm/lexer.h"

#define ENDING_KEYWORDS "and break else elseif for in local or return then while"

/* The one being read in an open block or bracket. */
typedef struct operand {
    const char *start, *end; /* NULL before its first token */
    size_t tokens;
    bool is_joined;   /* it follows a `..` */
    bool is_complete; /* its last token ends a value */
    bool is_callable; /* and a `(` would call that value */
    bool is_literal;  /* its first token is a string or a number */
    bool is_unknown;  /* it is near a `?` of the newest LuaJIT, whose operands are not followed */
} operand;

typedef struct edit {
    const char *at;
    const char *text;
    wd_bytes repeated; /* if there is any, this follows the text, and then a `)` */
} edit;

typedef struct walker {
    WD_VECTOR(operand) levels;
    WD_VECTOR(edit) edits;
} walker;

static operand *current(walker *self) {
    return &self->levels.items[self->levels.count - 1];
}

/* A variable or a field of one, such as `a.b.c`. */
static bool is_path(wd_bytes text) {
    const unsigned char *bytes = text.data;
    for (size_t i = 0; i < text.size; i++) {
        if (!isalpha(bytes[i]) && bytes[i] != '_' &&
            !(i && (isdigit(bytes[i]) || bytes[i] == '.'))) {
            return false;
        }
    }
    return true;
}

/* A path that is nil is read again, so that LuaJIT's error names it. */
static void wrap(walker *self, const operand *found, bool ends_statement) {
    wd_bytes text = {found->start, (size_t)(found->end - found->start)};
    bool repeats = is_path(text) && !ends_statement;
    const char *closing = ends_statement ? ");" : ")";
    edit before = {.at = found->start, .text = repeats ? " (__wd.digits(" : " __wd.digits("};
    edit after = {.at = found->end, .text = repeats ? ") or " : closing};
    after.repeated = repeats ? text : (wd_bytes){0};
    wd_vector_push(&self->edits, before);
    wd_vector_push(&self->edits, after);
}

static void end_operand(walker *self, wd_bytes next) {
    operand *found = current(self);
    bool joins = wd_token_is(next, "..");
    if ((joins || found->is_joined) && found->is_complete && !found->is_unknown &&
        !(found->is_literal && found->tokens == 1)) {
        wrap(self, found, wd_token_is(next, "("));
    }
    bool is_unknown = wd_token_is(next, "?") || (found->is_unknown && !wd_token_is(next, "="));
    *found = (operand){.is_joined = joins, .is_unknown = is_unknown};
}

static void extend(walker *self, wd_bytes token, bool is_complete, bool is_callable) {
    operand *found = current(self);
    if (found->tokens++ == 0) {
        found->start = token.data;
        found->is_literal = wd_token_is_string(token) || wd_token_is_number(token);
    }
    found->end = (const char *)token.data + token.size;
    found->is_complete = is_complete;
    found->is_callable = is_callable;
}

/* A value straight after another begins a new statement, unless it is a call's arguments. */
static void begin_value(walker *self, wd_bytes token) {
    bool may_be_arguments = wd_token_is(token, "( {") || wd_token_is_string(token);
    bool is_call = may_be_arguments && current(self)->is_callable;
    if (current(self)->is_complete && !is_call && !wd_token_is(token, "[")) {
        end_operand(self, token);
    }
    bool is_name = wd_token_is_word(token) && !wd_token_is(token, "nil true false function");
    extend(self, token, true, is_call || is_name || wd_token_is(token, "( ["));
}

/* The value that the bracket or function belongs to reaches to its closing token. */
static void close_level(walker *self, wd_bytes token) {
    end_operand(self, token);
    self->levels.count -= self->levels.count > 1;
    if (current(self)->tokens) {
        extend(self, token, true, current(self)->is_callable);
    }
}

static void take(walker *self, wd_bytes token) {
    if (wd_token_is(token, ") } ] end until")) {
        close_level(self, token);
    } else if (wd_token_is(token, "do if repeat")) {
        end_operand(self, token);
        wd_vector_push(&self->levels, (operand){0});
    } else if (wd_token_is(token, "( { [ function")) {
        begin_value(self, token);
        wd_vector_push(&self->levels, (operand){0});
    } else if (wd_token_is(token, "+ - * / % ^ # not . :")) {
        extend(self, token, false, false);
    } else if (wd_token_is_string(token) || wd_token_is_number(token) ||
               wd_token_is(token, "...") ||
               (wd_token_is_word(token) && !wd_token_is(token, ENDING_KEYWORDS))) {
        begin_value(self, token);
    } else {
        end_operand(self, token);
    }
}

static int compare_edits(const void *a, const void *b) {
    const char *left = ((const edit *)a)->at, *right = ((const edit *)b)->at;
    return (left > right) - (left < right);
}

void wd_concat_rewrite(wd_bytes source, wd_buffer *out) {
    walker self = {0};
    wd_vector_push(&self.levels, (operand){0});
    wd_lua_lexer lexer = wd_lexer_of(source);
    for (wd_bytes token; (token = wd_lexer_next(&lexer)).size;) {
        if (wd_token_is(token, "..") && wd_token_is(wd_lexer_peek(lexer), "=")) {
            token = wd_lexer_next(&lexer); /* the newest LuaJIT's `..=` */
        }
        take(&self, token);
    }
    end_operand(&self, (wd_bytes){0});

    wd_sort(self.edits.items, self.edits.count, sizeof(edit), compare_edits);
    const char *copied = source.data;
    for (size_t i = 0; i < self.edits.count; i++) {
        const edit *next = &self.edits.items[i];
        wd_buffer_append(out, copied, (size_t)(next->at - copied));
        wd_buffer_append(out, next->text, strlen(next->text));
        if (next->repeated.size) {
            wd_buffer_append(out, next->repeated.data, next->repeated.size);
            wd_buffer_append(out, ")", 1);
        }
        copied = next->at;
    }
    wd_buffer_append(out, copied, (size_t)(lexer.end - copied));
    wd_vector_free(&self.levels);
    wd_vector_free(&self.edits);
}
