/* Where stores are kept: a data folder (folder.h) or a PostgreSQL database (database.h).
 *
 * Any thread may call these, several at once, and all but wd_depot_store may block. Names are the
 * caller's to check. */
#ifndef PERSISTENCE_DEPOT_H
#define PERSISTENCE_DEPOT_H

#include "persistence/store.h"

typedef struct wd_depot wd_depot;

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

/* The right to write a store in a depot that several processes share. A folder needs none. */
typedef struct wd_tenure {
    uint64_t lease;   /* from roster.h */
    const char *game; /* what its next holder must have, from the next commit on; or NULL */
} wd_tenure;

typedef struct wd_depot_ops {
    wd_store *(*store)(wd_depot *depot, const char *name, wd_tenure tenure);
    bool (*list)(wd_depot *depot, wd_store_names *names, wd_error *error);
    bool (*drop)(wd_depot *depot, const char *name, wd_tenure tenure, wd_error *error);
    bool (*points)(wd_depot *depot, const char *name, wd_points *points, wd_error *error);
    bool (*load_point)(wd_depot *depot, const char *name, const char *label, uint64_t tick,
                       wd_store_reader *reader, void *context, wd_error *error);
    bool (*delete_point)(wd_depot *depot, const char *name, wd_tenure tenure, const char *label,
                         wd_error *error);
    bool (*secret)(wd_depot *depot, const char *name, wd_bytes fresh, wd_buffer *secret,
                   wd_error *error);
    bool (*read_backup)(wd_depot *depot, uint64_t *ticket, wd_buffer *page, wd_error *error);
    void (*close)(wd_depot *depot);
    bool (*decide)(wd_depot *depot, const char *name, wd_bytes proposal, wd_buffer *decision,
                   wd_error *error);
    bool (*forget_decision)(wd_depot *depot, const char *name, wd_error *error);
} wd_depot_ops;

struct wd_depot {
    const wd_depot_ops *ops;
};

/* It exists from its first commit on. */
static inline wd_store *wd_depot_store(wd_depot *depot, const char *name, wd_tenure tenure) {
    return depot->ops->store(depot, name, tenure);
}

/* In order of name. Free the names even after a failure. */
static inline bool wd_depot_list(wd_depot *depot, wd_store_names *names, wd_error *error) {
    return depot->ops->list(depot, names, error);
}

/* Deletes a store for good, if there is one. No commit to it may be in flight, or follow. */
static inline bool wd_depot_drop(wd_depot *depot, const char *name, wd_tenure tenure,
                                 wd_error *error) {
    return depot->ops->drop(depot, name, tenure, error);
}

/* Oldest first; none if there is no such store. Free them even after a failure. */
static inline bool wd_depot_points(wd_depot *depot, const char *name, wd_points *points,
                                   wd_error *error) {
    return depot->ops->points(depot, name, points, error);
}

/* Reads the parts of the point with this label or, if that is NULL, of the last one at or before
 * `tick`, also while the store takes commits. Fails with WD_NOT_FOUND if there is none. */
static inline bool wd_depot_load_point(wd_depot *depot, const char *name, const char *label,
                                       uint64_t tick, wd_store_reader *reader, void *context,
                                       wd_error *error) {
    return depot->ops->load_point(depot, name, label, tick, reader, context, error);
}

/* Deletes the point with this label, if any, with no need of a commit or of free space. The newest
 * point, which the journal follows, only loses its label. */
static inline bool wd_depot_delete_point(wd_depot *depot, const char *name, wd_tenure tenure,
                                         const char *label, wd_error *error) {
    return depot->ops->delete_point(depot, name, tenure, label, error);
}

/* Appends the secret of that name, which is `fresh`, for good, if there was none. */
static inline bool wd_depot_secret(wd_depot *depot, const char *name, wd_bytes fresh,
                                   wd_buffer *secret, wd_error *error) {
    return depot->ops->secret(depot, name, fresh, secret, error);
}

/* The same for a decision, which a backup carries along as a secret until it is forgotten. */
static inline bool wd_depot_decide(wd_depot *depot, const char *name, wd_bytes proposal,
                                   wd_buffer *decision, wd_error *error) {
    return depot->ops->decide(depot, name, proposal, decision, error);
}

static inline bool wd_depot_forget_decision(wd_depot *depot, const char *name, wd_error *error) {
    return depot->ops->forget_decision(depot, name, error);
}

/* As wd_backup_read, in backup.h. */
static inline bool wd_depot_read_backup(wd_depot *depot, uint64_t *ticket, wd_buffer *page,
                                        wd_error *error) {
    return depot->ops->read_backup(depot, ticket, page, error);
}

/* Close its stores first. */
static inline void wd_depot_close(wd_depot *depot) {
    depot->ops->close(depot);
}

#endif
