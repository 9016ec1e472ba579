#include "url.h"

#include <ctype.h>

static const char *setting(const PQconninfoOption *settings, const char *keyword) {
    while (settings->keyword && strcmp(settings->keyword, keyword) != 0) {
        settings++;
    }
    return settings->keyword && settings->val && settings->val[0] ? settings->val : NULL;
}

/* libpq would take part of a password with a bare @, / or ? for a host, a port or a name, which it
 * repeats in its messages. */
static bool has_stray_at_sign(const char *text) {
    const char *rest = strstr(text, "://") + strlen("://");
    const char *last = strrchr(rest, '@');
    return last && last != rest + strcspn(rest, "@/?");
}

/* As in "/game&password=…", which libpq would take for a name, and repeat. */
static bool holds_a_setting(const char *name) {
    return name && strchr(name, '=');
}

static bool take_settings(wd_url *url, const PQconninfoOption *settings) {
    const char *host = setting(settings, "host"), *port = setting(settings, "port");
    const char *name = setting(settings, "dbname");
    const char *user = setting(settings, "user");
    if ((port && port[strspn(port, "0123456789,")]) || holds_a_setting(host) ||
        holds_a_setting(name) || holds_a_setting(user)) {
        return false;
    }
    wd_buffer text = {0};
    wd_buffer_printf(&text, "the database%s%s", name ? " " : "", name ? name : "");
    if (host) {
        bool has_port = port && !strchr(port, ',');
        wd_buffer_printf(&text, " at %s%s%s", host, has_port ? ":" : "", has_port ? port : "");
    }
    url->name = (char *)text.data;
    const char *after_user = user ? strchr(user, ':') : NULL; /* a colon that was encoded too */
    const char *passwords[] = {setting(settings, "password"), setting(settings, "sslpassword"),
                               after_user};
    for (size_t i = 0; i < WD_COUNT(passwords); i++) {
        if (passwords[i]) {
            wd_vector_push(&url->passwords, wd_strdup(passwords[i]));
        }
    }
    return true;
}

bool wd_url_read(wd_url *url, const wd_libpq *pq, const char *text, wd_error *error) {
    bool is_url = strncmp(text, "postgres://", strlen("postgres://")) == 0 ||
                  strncmp(text, "postgresql://", strlen("postgresql://")) == 0;
    /* Its complaint is left unread, because that quotes the URL. */
    PQconninfoOption *settings =
        is_url && !has_stray_at_sign(text) ? pq->conninfoParse(text, NULL) : NULL;
    bool read = settings && take_settings(url, settings);
    pq->conninfoFree(settings);
    url->text = wd_strdup(text);
    return read || wd_fail(error, WD_BAD_VALUE,
                           "the store's URL must begin with postgres:// and go on "
                           "[USER[:PASSWORD]@]HOST[:PORT]/NAME[?KEY=VALUE&...] with keys that "
                           "libpq knows. Within a part, write "
                           "@ / ? & = %% as %%40 %%2F %%3F %%26 %%3D %%25");
}

void wd_url_free(wd_url *url) {
    free(url->text);
    free(url->name);
    wd_store_names_free(&url->passwords);
}

static size_t password_at(const wd_url *url, const char *text) {
    for (size_t i = 0; i < url->passwords.count; i++) {
        const char *password = url->passwords.items[i];
        if (strncmp(text, password, strlen(password)) == 0) {
            return strlen(password);
        }
    }
    return 0;
}

bool wd_url_fail(const wd_url *url, const char *words, wd_error *error) {
    wd_buffer line = {0};
    wd_buffer_printf(&line, "%s:", url->name);
    for (bool after_space = true; *words;) {
        size_t hidden = password_at(url, words);
        bool is_space = !hidden && isspace((unsigned char)*words);
        if (!is_space) {
            wd_buffer_printf(&line, "%s%.*s", after_space ? " " : "", hidden ? 3 : 1,
                             hidden ? "***" : words);
        }
        after_space = is_space;
        words += WD_MAX(hidden, 1);
    }
    wd_fail(error, WD_STORAGE_ERROR, "%s", (char *)line.data);
    wd_buffer_free(&line);
    return false;
}
