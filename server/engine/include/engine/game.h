/* What a game declares, whatever it is written in.
 *
 * Loading only fills in a wd_game; the world is not touched until the engine installs it. Every
 * definition is copied. `source` is where it was declared, such as "world.lua:12", and begins the
 * message if it is refused. Packed bytes are MessagePack, and none mean nil.
 *
 * The engine calls each callback inside a `begin` of its own, and undoes it if it returns false. */
#ifndef ENGINE_GAME_H
#define ENGINE_GAME_H

#include "engine/host.h"
#include "protocol/methods.h"
#include "schema/schema.h"
#include "world/parallel.h"

/* `release` runs when the game is freed, in the reverse order of these calls. */
void wd_game_own(wd_game *game, void *state, void (*release)(void *state));

/* Runs at the end of each tick, outside any call: the place to step a collector. */
void wd_game_after_tick(wd_game *game, void (*fn)(void *context), void *context);

/* Answers the method `profile`, after starting a new one if `start_seconds` is not zero. */
typedef void wd_profiler_fn(void *context, double start_seconds, wd_buffer *out);
void wd_game_profiler(wd_game *game, wd_profiler_fn *fn, void *context);

/* `{tick_rate, leave_after_seconds, public_owners}`. */
bool wd_game_settings(wd_game *game, wd_bytes settings, wd_error *error);

/* `args` is the packed argument list of the method `define_type` or `register`. */
bool wd_game_schema(wd_game *game, const char *source, wd_method_id method, wd_bytes args,
                    wd_error *error);

/* The same for native code, whose types have a layout of their own. A default is `default_bytes`
 * long, and may hold no blob. */
bool wd_game_native_type(wd_game *game, const char *source, const wd_type_def *def,
                         wd_error *error);
bool wd_game_native_component(wd_game *game, const char *source, const wd_component_def *def,
                              size_t default_bytes, wd_error *error);

/* `{components, children}`. */
bool wd_game_prefab(wd_game *game, const char *source, const char *name, wd_bytes prefab,
                    wd_error *error);

typedef struct wd_system_run {
    double dt_seconds;        /* of its whole period */
    const wd_filter *filter;  /* its query, less the entities that it failed on; NULL without one */
    wd_entity culprit;        /* out: the entity that it failed on, if it knows */
    const char *not_compiled; /* out, from Lua: why the loop is interpreted, if it is */
} wd_system_run;

typedef enum wd_watch_event { WD_WATCH_ADDED, WD_WATCH_MODIFIED, WD_WATCH_REMOVED } wd_watch_event;

typedef struct wd_name_list {
    const char *const *items;
    size_t count;
} wd_name_list;

/* `each` is called as in world/parallel.h, with the system's context. */
typedef struct wd_game_parallel {
    bool (*each)(void *context, wd_job *job, const wd_batch *batch, wd_entity *culprit,
                 wd_error *error);
    wd_name_list reads, writes;
    bool queues;
} wd_game_parallel;

/* A system has `run`, `parallel.each` or, if it is a watcher, `watch`. Each is optional. */
typedef struct wd_game_system {
    const char *source, *name;
    const char *const *after;
    size_t after_count;
    wd_bytes query;
    uint64_t every_ticks; /* zero for every tick */
    void *context;
    bool (*load)(void *context, const wd_filter *filter, wd_error *error);
    bool (*destroy)(void *context, wd_error *error);
    bool (*run)(void *context, wd_system_run *run, wd_error *error);
    bool (*watch)(void *context, wd_watch_event event, wd_entity entity, wd_error *error);
    unsigned watch_events; /* a bit for each event that `watch` wants */
    wd_game_parallel parallel;
} wd_game_system;

bool wd_game_add_system(wd_game *game, const wd_game_system *def, wd_error *error);

/* Unless it is a rejection, makes a script error of what native code left in `error`, which may be
 * nothing. `culprit` may be zero. */
void wd_game_word_failure(const char *source, wd_entity culprit, wd_error *error);

enum { WD_BY_PLAYER = 1, WD_BY_SERVICE = 2, WD_BY_WORLD = 4 };

typedef struct wd_game_command {
    const char *source, *name;
    wd_bytes args;                /* a map of fields, or else: */
    const wd_type_def *args_type; /* a native layout */
    wd_bytes defaults;            /* a map of values for arguments that are left out */
    bool read_only;               /* it runs between ticks, and may change nothing */
    unsigned callers;             /* besides admins */
    double rate_hz;               /* for each player; zero for any */
    void *context;
    /* Packs one value into `result`, or nothing for nil. */
    bool (*run)(void *context, const wd_type *type, const void *args, wd_buffer *result,
                wd_error *error);
} wd_game_command;

bool wd_game_add_command(wd_game *game, const wd_game_command *def, wd_error *error);

/* Several hooks of one kind and name run in the order declared. */
typedef enum wd_hook_kind {
    WD_ON_CREATE,    /* payload: the world's args */
    WD_ON_MIGRATION, /* named */
    WD_ON_MESSAGE,   /* named for the message; entity, payload */
    WD_ON_PARENT,   /* named for the component; entity (the child), other (its parent), component */
    WD_ON_INTERACT, /* named for the component; entity (the interactor), other (the interacted, or
                       zero), component, config */
    WD_ON_CONNECT,  /* identity; payload: {args, claims} */
    WD_ON_JOIN,     /* identity */
    WD_ON_LEAVE,    /* identity */
    WD_ON_RETURNED, /* payload: [command, args, {code, message}] */

    /* Named for the migration; name and payload. They pack the new payload into `result`. */
    WD_ON_MIGRATE_MAIL,
    WD_ON_MIGRATE_MESSAGE,
} wd_hook_kind;

typedef struct wd_hook_call {
    wd_entity entity, other;
    wd_bytes name, payload;
    wd_buffer *result;
    wd_bytes identity;
    const wd_registration *component;
    const void *config; /* a copy, of the component's type */
} wd_hook_call;

typedef struct wd_game_hook {
    wd_hook_kind kind;
    const char *source, *name;
    void *context;
    bool (*run)(void *context, const wd_hook_call *call, wd_error *error);
} wd_game_hook;

/* An interaction's component is declared apart, with wd_game_schema. */
bool wd_game_add_hook(wd_game *game, const wd_game_hook *def, wd_error *error);

typedef struct wd_game_visit {
    const wd_registration *component;
    wd_route callback; /* the one to run */
    const void *methods;
    wd_bytes args;
    wd_buffer *result; /* one value, or nothing for nil */
    void *handler;     /* out: not NULL to have `handle` called for each target */
} wd_game_visit;

typedef struct wd_game_visitor {
    const char *source, *name;
    const char *interface; /* or NULL */
    bool hooks;
    unsigned callbacks; /* 1 << route, for each that it has */
    void *context;
    bool (*visit)(void *context, wd_game_visit *visit, wd_error *error);
    bool (*handle)(void *context, const wd_game_visit *visit, wd_entity entity, wd_error *error);
    /* In place of `handle`, for one that changes nothing: many targets' values at once. */
    void (*read)(void *handler, const void *const *values, size_t count);
    void (*release)(void *context, void *handler);
} wd_game_visitor;

bool wd_game_add_visitor(wd_game *game, const wd_game_visitor *def, wd_error *error);

/* The engine only hands `methods` back, to visitors of that interface. */
bool wd_game_bind(wd_game *game, const char *source, const char *type, const char *interface,
                  const void *methods, wd_error *error);

/* Runs one state of one entity's machine until it returns or waits. */
typedef struct wd_machine_step {
    wd_entity entity;
    size_t state; /* in `states` */
    wd_bytes vars, message;
    bool continuing; /* its wait is over: resume the suspended coroutine */
    bool resumed;    /* it starts again from its top */

    /* Out. With neither `suspended` nor `has_next`, the machine ends. */
    bool suspended;    /* in self:wait; keep the coroutine until `continuing` or `forget` */
    wd_buffer *record; /* if `suspended`: the bytes that `replay` would need */
    bool has_next;
    size_t next;
    wd_buffer *wait;     /* {ticks, seconds, message, on}, or nothing to go on at once */
    wd_buffer *new_vars; /* always */
} wd_machine_step;

typedef struct wd_game_machine {
    const char *source, *name;
    const char *const *states;
    size_t state_count;
    size_t start;
    void *context;
    bool (*step)(void *context, wd_machine_step *step, wd_error *error);
    /* Makes a coroutine that was lost again, from its record. The world is read-only meanwhile. */
    bool (*replay)(void *context, wd_entity entity, size_t state, wd_bytes record, wd_error *error);
    void (*forget)(void *context, wd_entity entity); /* drop its coroutine, if it has one */
} wd_game_machine;

bool wd_game_add_machine(wd_game *game, const wd_game_machine *def, wd_error *error);

#endif
