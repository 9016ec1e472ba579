/* What a game has declared, and what the engine keeps beside each declaration while it runs. */
#ifndef ENGINE_DECLARATIONS_H
#define ENGINE_DECLARATIONS_H

#include "game/runtime.h"
#include "ops/machines.h"
#include "worldd/graph.h"

enum { WD_HOOK_KINDS = WD_ON_MIGRATE_MESSAGE + 1 };

/* One of the three is set. */
typedef struct wd_schema_item {
    const char *source;
    wd_method_id method;
    const msgpack_object *args;
    const wd_type_def *native_type;
    const wd_component_def *native_component;
    size_t default_bytes;
} wd_schema_item;

typedef struct wd_declared_prefab {
    wd_prefab prefab; /* first, since the catalog points to it */
    const char *source;
    const msgpack_object *named_children;
    size_t height; /* once it is checked */
} wd_declared_prefab;

/* An entity that a system failed on, and how it was then. */
typedef struct wd_culprit {
    wd_mark mark;
    uint64_t shape;
} wd_culprit;

typedef struct wd_system {
    wd_game_system def;
    wd_prepared_query *prepared; /* NULL without a query */
    size_t cut, stage;
    bool is_loaded;

    wd_ids skipped;
    WD_VECTOR(wd_culprit) culprits; /* beside `skipped` */
    unsigned overruns;              /* in a row */

    /* Of a watcher: see watchers.h. */
    wd_map members, owed;
    wd_cursor cursor;
    size_t saved_changes; /* in its backlog */

    uint64_t batch_ns; /* of a parallel one, last time */
    size_t threads;

    uint64_t runs, errors, last_ns, total_ns, longest_ns;
    char *last_error, *not_compiled;
} wd_system;

typedef struct wd_command {
    wd_game_command def;
    const msgpack_object *fields, *defaults;
    const wd_type *args;
} wd_command;

typedef struct wd_hook {
    wd_game_hook def;
    struct wd_hook *next; /* of its kind and name */
    wd_cursor told;       /* on_parent: when it last ran; zero before then */
} wd_hook;

typedef struct wd_type_binding {
    const char *source, *type, *interface;
    const void *methods;
} wd_type_binding;

typedef struct wd_machine {
    wd_machine_states states; /* first, since the catalog points to it */
    wd_game_machine def;
    size_t index;
} wd_machine;

typedef struct wd_callback {
    void (*fn)(void *context);
    void *context;
} wd_callback;

struct wd_game {
    wd_runtime *runtime;
    wd_arena arena;
    msgpack_zone zone;
    WD_VECTOR(wd_callback) owned, after_tick;
    wd_profiler_fn *profiler;
    void *profiler_context;

    uint32_t tick_rate_hz;
    double leave_after_seconds;
    bool public_owners;

    wd_entity load_first_id, load_end_id; /* the ids that its systems' `load` used */
    bool is_unloaded;                     /* its `destroy` has run for a reload that may yet fail */

    WD_VECTOR(wd_schema_item) schema;
    wd_string_map type_names, component_names;

    WD_VECTOR(wd_declared_prefab *) prefabs;
    WD_VECTOR(wd_system *) systems; /* as declared, and then in tick order */
    WD_VECTOR(wd_system *) turns;   /* those that have work, by stage */
    wd_parallel *parallel;          /* from the first parallel one's run */
    WD_VECTOR(wd_command *) commands;
    WD_VECTOR(wd_machine *) machines;
    WD_VECTOR(wd_hook *) hooks[WD_HOOK_KINDS];
    WD_VECTOR(wd_type_binding) bindings;
    wd_string_map system_names, command_names, visitor_names;
    wd_catalog catalog;
    wd_string_map hook_names[WD_HOOK_KINDS]; /* to the first; one with no name is under "" */
};

wd_game *wd_game_create(wd_runtime *runtime);

/* Makes it the engine's game. */
void wd_game_use(wd_runtime *runtime, wd_game *game);
void wd_game_free(wd_game *game);

/* Lets it collect its garbage. */
void wd_game_tidy(wd_game *game);

static inline const wd_hook *wd_game_hooks(const wd_game *game, wd_hook_kind kind, wd_bytes name) {
    return wd_string_map_find(&game->hook_names[kind], name);
}

/* Puts where it was declared before the message, and returns false. */
bool wd_fail_at(const char *source, wd_error *error);

#endif
