#include "persistence/passwords.h"

#include <ctype.h>

#include "base/buffer.h"

static const char DOTS[] = "...";

/* What follows a scheme such as "postgres://" or "postgresql+psycopg://", or NULL. */
static char *after_scheme(char *text) {
    for (char *at = text; (at = strcasestr(at, "postgres"));) {
        while (isalnum((unsigned char)*at) || *at == '+') {
            at++;
        }
        char *rest = strncmp(at, ":/", 2) == 0 ? at + strspn(at, ":/") : NULL;
        if (rest && *rest != ' ') {
            return rest;
        }
    }
    return NULL;
}

/* What follows "password=", or NULL. */
static char *after_keyword(char *text) {
    for (char *at = text; (at = strcasestr(at, "password"));) {
        at += strlen("password");
        at += strspn(at, " ");
        if (*at == '=') {
            return at + 1;
        }
    }
    return NULL;
}

/* A password may hold anything, even a quote or a space, so all goes that is in doubt. */
static const char *end_of_secret(const char *text, const char *from, bool is_url) {
    const char *end = from + strlen(from), *last_mark = from;
    for (const char *mark = from; (mark = strpbrk(mark, "@=")); mark++) {
        last_mark = mark;
    }
    bool was_cut_short = end - from >= 3 && strcmp(end - 3, DOTS) == 0;
    bool is_quoted = memchr(text, '\'', (size_t)(from - text)) && strchr(last_mark, '\'');
    if (was_cut_short) {
        return end;
    }
    if (is_quoted) {
        return strrchr(last_mark, '\'');
    }
    return is_url && !strchr(from, '=') && *last_mark == '@' ? last_mark + strcspn(last_mark, " ")
                                                             : end;
}

void wd_hide_passwords(char *text) {
    char *url = after_scheme(text), *value = after_keyword(text);
    char *from = url && (!value || url < value) ? url : value;
    if (from) {
        const char *rest = end_of_secret(text, from, from == url);
        size_t dots = WD_MIN((size_t)(rest - from), strlen(DOTS));
        memset(from, '.', dots);
        memmove(from + dots, rest, strlen(rest) + 1);
    }
}
