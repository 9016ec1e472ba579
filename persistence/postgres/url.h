/* A database's URL, and keeping its password out of messages. */
#ifndef POSTGRES_URL_H
#define POSTGRES_URL_H

#include "libpq.h"
#include "persistence/backend.h"

typedef struct wd_url {
    char *text;
    char *name; /* for messages */
    wd_store_names passwords;
} wd_url;

/* `url` starts as all zero. Free it after a failure too. */
bool wd_url_read(wd_url *url, const wd_libpq *pq, const char *text, wd_error *error);
void wd_url_free(wd_url *url);

/* Fails with "NAME: WORDS", on one line, for words that come from libpq or the server. */
bool wd_url_fail(const wd_url *url, const char *words, wd_error *error);

#endif
