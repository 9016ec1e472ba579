/* Where stores are kept: a data folder (folder.h) or a PostgreSQL database (database.h).
 *
 * Any thread may call these, several at once, and all but wd_backend_store may block. Names are the
 * caller's to check. */
#ifndef PERSISTENCE_BACKEND_H
#define PERSISTENCE_BACKEND_H

#include "persistence/store.h"

typedef struct wd_backend wd_backend;

typedef WD_VECTOR(char *) wd_store_names;
void wd_store_names_free(wd_store_names *names);

/* A snapshot that a store keeps. */
typedef struct wd_point {
    uint64_t sequence;
    uint64_t tick;
    uint64_t unix_seconds;
    uint64_t bytes;
    char *label; /* NULL for an automatic one */
} wd_point;

typedef WD_VECTOR(wd_point) wd_points;
void wd_points_free(wd_points *points);

/* The right to write a store in a backend that several processes share. A folder needs none. */
typedef struct wd_store_lease {
    uint64_t number;  /* from registry.h */
    const char *game; /* what its next holder must have, from the next commit on; or NULL */
} wd_store_lease;

typedef struct wd_backend_ops {
    wd_store *(*store)(wd_backend *backend, const char *name, wd_store_lease lease);
    bool (*list)(wd_backend *backend, wd_store_names *names, wd_error *error);
    bool (*drop)(wd_backend *backend, const char *name, wd_store_lease lease, wd_error *error);
    bool (*points)(wd_backend *backend, const char *name, wd_points *points, wd_error *error);
    bool (*load_point)(wd_backend *backend, const char *name, const char *label, uint64_t tick,
                       wd_store_reader *reader, void *context, wd_error *error);
    bool (*delete_point)(wd_backend *backend, const char *name, wd_store_lease lease,
                         const char *label, wd_error *error);
    bool (*secret)(wd_backend *backend, const char *name, wd_bytes fresh, wd_buffer *secret,
                   wd_error *error);
    bool (*read_backup)(wd_backend *backend, uint64_t *ticket, wd_buffer *page, wd_error *error);
    void (*close)(wd_backend *backend);
    bool (*decide)(wd_backend *backend, const char *name, wd_bytes proposal, wd_buffer *decision,
                   wd_error *error);
    bool (*forget_decision)(wd_backend *backend, const char *name, wd_error *error);
} wd_backend_ops;

struct wd_backend {
    const wd_backend_ops *ops;
};

/* It exists from its first commit on. */
static inline wd_store *wd_backend_store(wd_backend *backend, const char *name,
                                         wd_store_lease lease) {
    return backend->ops->store(backend, name, lease);
}

/* In order of name. Free the names even after a failure. */
static inline bool wd_backend_list(wd_backend *backend, wd_store_names *names, wd_error *error) {
    return backend->ops->list(backend, names, error);
}

/* Deletes a store for good, if there is one. No commit to it may be in flight, or follow. */
static inline bool wd_backend_drop(wd_backend *backend, const char *name, wd_store_lease lease,
                                   wd_error *error) {
    return backend->ops->drop(backend, name, lease, error);
}

/* Oldest first; none if there is no such store. Free them even after a failure. */
static inline bool wd_backend_points(wd_backend *backend, const char *name, wd_points *points,
                                     wd_error *error) {
    return backend->ops->points(backend, name, points, error);
}

/* Reads the parts of the point with this label or, if that is NULL, of the last one at or before
 * `tick`, also while the store takes commits. Fails with WD_NOT_FOUND if there is none. */
static inline bool wd_backend_load_point(wd_backend *backend, const char *name, const char *label,
                                         uint64_t tick, wd_store_reader *reader, void *context,
                                         wd_error *error) {
    return backend->ops->load_point(backend, name, label, tick, reader, context, error);
}

/* Deletes the point with this label, if any, with no need of a commit or of free space. The newest
 * point, which the journal follows, only loses its label. */
static inline bool wd_backend_delete_point(wd_backend *backend, const char *name,
                                           wd_store_lease lease, const char *label,
                                           wd_error *error) {
    return backend->ops->delete_point(backend, name, lease, label, error);
}

/* Appends the secret of that name, which is `fresh`, for good, if there was none. */
static inline bool wd_backend_secret(wd_backend *backend, const char *name, wd_bytes fresh,
                                     wd_buffer *secret, wd_error *error) {
    return backend->ops->secret(backend, name, fresh, secret, error);
}

/* The same for a decision, which a backup carries along as a secret until it is forgotten. */
static inline bool wd_backend_decide(wd_backend *backend, const char *name, wd_bytes proposal,
                                     wd_buffer *decision, wd_error *error) {
    return backend->ops->decide(backend, name, proposal, decision, error);
}

static inline bool wd_backend_forget_decision(wd_backend *backend, const char *name,
                                              wd_error *error) {
    return backend->ops->forget_decision(backend, name, error);
}

/* As wd_backup_read, in backup.h. */
static inline bool wd_backend_read_backup(wd_backend *backend, uint64_t *ticket, wd_buffer *page,
                                          wd_error *error) {
    return backend->ops->read_backup(backend, ticket, page, error);
}

/* Close its stores first. */
static inline void wd_backend_close(wd_backend *backend) {
    backend->ops->close(backend);
}

#endif
