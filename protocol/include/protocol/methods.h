/* The method table. It drives dispatch, the world object in Lua, and worldctl's verbs and help. */
#ifndef PROTOCOL_METHODS_H
#define PROTOCOL_METHODS_H

#include "protocol/object.h"

/* In the order of the table. Each is handled by wd_method_<name> in the engine. */
/* clang-format off */
#define WD_METHODS(X)                                                                              \
    X(define_type) X(register) X(unregister) X(schema)                                             \
    X(create) X(add) X(set) X(remove) X(destroy) X(get) X(has) X(query) X(count) X(batch)          \
    X(expect) X(attach) X(detach) X(family) X(visit) X(call) X(send) X(cancel) X(interact)         \
    X(join) X(ping) X(pause) X(resume) X(step) X(systems) X(enable_system) X(reload) X(stats)      \
    X(hash) X(snapshot) X(drop_label) X(subscribe) X(unsubscribe) X(clients) X(kick) X(logs)       \
    X(failures) X(retry_failures) X(drop_failures)                                                 \
    X(history) X(fork) X(restore) X(export) X(import) X(backup) X(worlds) X(create_world)          \
    X(drop_world) X(nodes) X(move) X(drain)
/* clang-format on */

typedef enum wd_method_id {
#define WD_METHOD_ID(name) WD_METHOD_##name,
    WD_METHODS(WD_METHOD_ID)
#undef WD_METHOD_ID
        WD_METHOD_COUNT
} wd_method_id;

typedef enum wd_method_kind {
    WD_READ,    /* answered at once, or in its place behind a write */
    WD_WRITE,   /* applied at the start of a tick, and answered once that is on disk */
    WD_BETWEEN, /* a write that runs between ticks and holds back its connection */
} wd_method_kind;

typedef enum wd_role { WD_ADMIN, WD_VIEWER, WD_SERVICE, WD_PLAYER } wd_role;

const char *wd_role_name(wd_role role);
bool wd_role_find(wd_bytes name, wd_role *role);

enum {
    WD_IN_BATCH = 1,            /* may be an op of `batch` */
    WD_IN_LUA = 2,              /* is a method of the world object */
    WD_BY_HOST = 4,             /* the engine hands it on, as an errand */
    WD_NOT_IN_TICK = 1 << 8,    /* a read that needs a finished tick */
    WD_TAKES_SNAPSHOT = 1 << 9, /* so it waits until the store is free */
};

/* Who may use a method, besides admins. */
enum {
    WD_FOR_VIEWERS = 4 << WD_VIEWER,
    WD_FOR_SERVICES = 4 << WD_SERVICE,
    WD_FOR_PLAYERS = 4 << WD_PLAYER,
};

typedef struct wd_method {
    wd_method_id id;
    const char *name;
    uint8_t name_bytes;
    uint8_t fewest_args, most_args;
    wd_method_kind kind;
    unsigned flags;
    const char *args;    /* their names, separated by spaces; an optional one ends in '?' */
    const char *options; /* the keys of the last argument if that is `opts?`, else NULL */
    const char *summary;
} wd_method;

extern const wd_method wd_methods[WD_METHOD_COUNT];

static inline bool wd_method_allows(const wd_method *method, wd_role role) {
    return role == WD_ADMIN || (method->flags & 4U << role);
}

/* NULL, with WD_UNKNOWN_METHOD, if there is none. */
const wd_method *wd_method_find(wd_bytes name, wd_error *error);

/* The world that always exists. */
#define WD_MAIN_WORLD "main"

enum { WD_WORLD_NAME_BYTES = 64 };
bool wd_is_world_name(wd_bytes name);

/* Checks the number of arguments and the keys of the options. */
bool wd_method_check_args(const wd_method *method, const msgpack_object *args, wd_error *error);

#endif
