/* libpq, loaded when a database is first opened. With what it links to it would otherwise cost
 * every daemon and every worldctl megabytes and milliseconds. */
#ifndef POSTGRES_LIBPQ_H
#define POSTGRES_LIBPQ_H

#include <libpq-fe.h>

#include "worldd/error.h"

/* clang-format off */
#define WD_LIBPQ_FUNCTIONS(X)                                                                      \
    X(clear) X(connectdbParams) X(conninfoFree) X(conninfoParse) X(consumeInput) X(errorMessage)   \
    X(finish) X(flush) X(freemem) X(getisnull) X(getlength) X(getResult) X(getvalue) X(isBusy)     \
    X(notifies) X(ntuples) X(resultErrorField) X(resultStatus) X(sendPrepare) X(sendQuery)         \
    X(sendQueryPrepared) X(setnonblocking) X(setNoticeProcessor) X(socket) X(status)

/* clang-format on */

typedef struct wd_libpq {
#define WD_LIBPQ_FIELD(name) __typeof__(PQ##name) *name;
    WD_LIBPQ_FUNCTIONS(WD_LIBPQ_FIELD)
#undef WD_LIBPQ_FIELD
} wd_libpq;

/* It stays loaded. */
bool wd_libpq_load(wd_libpq *pq, wd_error *error);

#endif
