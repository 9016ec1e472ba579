/* The method table, which drives dispatch. It is generated from protocol/api.json. */
#ifndef PROTOCOL_METHODS_H
#define PROTOCOL_METHODS_H

#include "protocol/method_names.h"
#include "protocol/object.h"

/* In the order of the table. Each is handled by wd_method_<name> in the engine. */
#define WD_METHOD_ID(name) WD_METHOD_##name,
typedef enum wd_method_id { WD_METHODS(WD_METHOD_ID) WD_GAME_METHODS(WD_METHOD_ID) } wd_method_id;
#undef WD_METHOD_ID

typedef enum wd_method_kind {
    WD_READ,    /* answered at once, or in its place behind a write */
    WD_WRITE,   /* applied at the start of a tick, and answered once that is on disk */
    WD_BETWEEN, /* a write that runs between ticks and holds back its connection */
} wd_method_kind;

typedef enum wd_role { WD_ADMIN, WD_VIEWER, WD_SERVICE, WD_PLAYER } wd_role;

const char *wd_role_name(wd_role role);
bool wd_role_find(wd_bytes name, wd_role *role);

enum {
    WD_IN_BATCH = 1,             /* may be an op of `batch` */
    WD_IN_LUA = 2,               /* is a method of the world object */
    WD_BY_HOST = 4,              /* the engine hands it on to the host */
    WD_NOT_IN_TICK = 1 << 8,     /* a read that needs a finished tick */
    WD_TAKES_SNAPSHOT = 1 << 9,  /* so it waits until the store is free */
    WD_IN_TEST = 1 << 10,        /* is a method of a game test's clients */
    WD_NEEDS_NO_WORLD = 1 << 11, /* may come before `join` */
    WD_SESSION = 1 << 12,        /* changes the state of the connection */
    WD_PAGED = 1 << 13,          /* its calls belong to one connection */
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
} wd_method;

/* Those on the wire, and then those that only games have. */
extern const wd_method wd_methods[WD_METHOD_COUNT + WD_GAME_METHOD_COUNT];

static inline bool wd_method_allows(const wd_method *method, wd_role role) {
    return role == WD_ADMIN || (method->flags & 4U << role);
}

/* NULL, with WD_UNKNOWN_METHOD, if there is none on the wire. */
const wd_method *wd_method_find(wd_bytes name, wd_error *error);

/* The world that always exists. */
#define WD_MAIN_WORLD "main"

enum { WD_WORLD_NAME_BYTES = 64 };
bool wd_is_world_name(wd_bytes name);

/* Checks the number of arguments and the keys of the options. */
bool wd_method_check_args(const wd_method *method, const msgpack_object *args, wd_error *error);

#endif
