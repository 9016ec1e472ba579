/* Native modules: parts of a game in C, which its Lua loads with wd.native("file.so").
 *
 * A module is a shared object that links against nothing: the daemon gives it the functions here
 * and those of world.h and query.h. All of its code but `parallel` runs on its world's thread. Each
 * load is a fresh copy, with static variables of its own, so keep what must last in components.
 *
 * A callback that returns false is undone. WD_REJECTED reaches the client as a rejection, and any
 * other code as a script error. Nothing guards a callback's time or memory. */
#ifndef WORLDD_MODULE_H
#define WORLDD_MODULE_H

#include <worldd/query.h>

#ifdef __cplusplus
extern "C" {
#define WD_MODULE_EXPORT_ extern "C" __attribute__((visibility("default")))
#else
#define WD_MODULE_EXPORT_ extern __attribute__((visibility("default")))
#endif

/* Grows whenever a built module would no longer work. The daemon loads only its own version. */
#define WD_MODULE_ABI 1

/* It lasts for the module's entry point, which may only declare things. */
typedef struct wd_module wd_module;

/* Begins the entry point: WD_MODULE(module, error) { return wd_module_system(...) && ...; } */
/* NOLINTBEGIN(bugprone-macro-parentheses): they name parameters */
#define WD_MODULE(module, error)                                                                   \
    WD_MODULE_EXPORT_ const uint32_t worldd_module_abi;                                            \
    const uint32_t worldd_module_abi = WD_MODULE_ABI;                                              \
    WD_MODULE_EXPORT_ bool worldd_module_declare(wd_module *module, wd_error *error);              \
    bool worldd_module_declare(wd_module *module, wd_error *error)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Spells a list of names, which ends with NULL. */
#define WD_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Spells a field of a struct: WD_FIELD(vec2, x, "f32"). */
/* clang-format off */
#define WD_FIELD(type, field, text) {#field, text, offsetof(type, field), NULL}
/* clang-format on */

/* What every callback is told. It lasts for the callback. */
typedef struct wd_module_call {
    wd_world *world;
    void *context;       /* from the definition */
    double dt_seconds;   /* in a system, of its whole period */
    double time_seconds; /* simulated */
    double unix_seconds;
    uint64_t tick;
    const char *caller; /* in a command, the caller's identity if it has one; else NULL */
    wd_entity culprit;  /* an `each` that fails may set it, to be run again without that entity */
} wd_module_call;

/* In [0, 1), from the generator that is saved and undone with the world. */
double wd_module_random(wd_module_call *call);

/* Sets what a command or a visitor's callback returns: a copy of a value of that type. */
bool wd_module_result(wd_module_call *call, const char *type, const void *value, wd_error *error);

/* The world's operations, as in Lua. Each needs the `call` of the callback that is running, so it
 * fails in the entry point and in `parallel`. Each is all or nothing, and is undone with its
 * callback. A definition that is NULL, and a field that is zero, are left out. */

/* A value of a type such as "f32", "entity[]" or a declared type's name, to be copied. */
typedef struct wd_payload {
    const char *type; /* NULL for nil */
    const void *data;
} wd_payload;

#define WD_PAYLOAD(type, data) ((wd_payload){type, data})
#define WD_NO_PAYLOAD WD_PAYLOAD(NULL, NULL)

typedef struct wd_create_def {
    const char *prefab;
    const char *owner; /* of the prefab's children too */
    wd_entity parent;
    const char *name; /* under the parent */
} wd_create_def;

/* Each of `values` replaces the prefab's whole, unless its `data` is NULL. Zero if it fails. */
wd_entity wd_module_create(wd_module_call *call, const wd_create_def *def, const wd_value *values,
                           size_t count, wd_error *error);

typedef struct wd_send_def {
    double seconds;         /* simulated, from now; or else */
    double at_unix_seconds; /* by the wall clock */
    const char *timer;      /* it replaces the entity's pending timer of this name */
} wd_send_def;

bool wd_module_send(wd_module_call *call, wd_entity entity, const char *message, wd_payload payload,
                    const wd_send_def *def, wd_error *error);

/* `was_pending` may be NULL. */
bool wd_module_cancel(wd_module_call *call, wd_entity entity, const char *timer, bool *was_pending,
                      wd_error *error);

/* Each field narrows the audience, and one must be set. */
typedef struct wd_emit_def {
    const char *to; /* an identity */
    const char *group;
    wd_entity entity; /* whoever can see it */
} wd_emit_def;

/* With no `def`, to every client. */
bool wd_module_emit(wd_module_call *call, const char *event, wd_payload payload,
                    const wd_emit_def *def, wd_error *error);
bool wd_module_post(wd_module_call *call, const char *world, const char *command, wd_payload args,
                    wd_error *error);

/* A string or bytes is compared with `text`; a number, entity or bool with `number`. */
typedef struct wd_where {
    const char *path; /* such as "Health.value" */
    const char *op;   /* of = != < <= > >= */
    double number;
    const char *text;
} wd_where;

/* Spells a list of conditions, which ends with one that has no path. */
#define WD_WHERE(...) ((const wd_where[]){__VA_ARGS__, {NULL, NULL, 0, NULL}})

typedef struct wd_search_near {
    const char *component;
    double radius;
    wd_entity of;     /* the centre is its position, or else */
    const double *at; /* one number for each of the component's axes */
} wd_search_near;

/* A query, as in the protocol. */
typedef struct wd_search {
    const char *const *all, *const *any, *const *none;
    const wd_where *where;
    wd_search_near near;
} wd_search;

/* `count` gets the number of matches. The first `capacity` of them, by id, go in `entities`. */
bool wd_module_count(wd_module_call *call, const wd_search *search, size_t *count, wd_error *error);
bool wd_module_list(wd_module_call *call, const wd_search *search, wd_entity *entities,
                    size_t capacity, size_t *count, wd_error *error);

/* `found` gets zero if there is none. The nearest is never `near.of` itself. */
bool wd_module_nearest(wd_module_call *call, const wd_search *search, wd_entity *found,
                       wd_error *error);
bool wd_module_only(wd_module_call *call, const char *unique_component, wd_entity *found,
                    wd_error *error);
bool wd_module_owned(wd_module_call *call, const char *identity, const char *component,
                     wd_entity *found, wd_error *error);

/* The player sees what any of `searches` matches. */
bool wd_module_set_sight(wd_module_call *call, const char *identity, const wd_search *searches,
                         size_t count, wd_error *error);
bool wd_module_set_groups(wd_module_call *call, const char *identity, const char *const *groups,
                          wd_error *error);
bool wd_module_forget_player(wd_module_call *call, const char *identity, wd_error *error);

/* `reason` may be NULL. */
bool wd_module_kick(wd_module_call *call, const char *identity, const char *reason,
                    wd_error *error);

/* Each declaration copies its definition, but for `context` and `methods`. */

/* A default is `default_bytes` long, and holds no blob. For the options that `def` lacks, declare
 * the type here and register it in Lua. */
bool wd_module_type(wd_module *module, const wd_type_def *def, wd_error *error);
bool wd_module_component(wd_module *module, const wd_component_def *def, size_t default_bytes,
                         wd_error *error);

typedef bool wd_module_fn(wd_module_call *call, wd_error *error);

/* One batch of a `parallel` system, for the length of its callback. That runs on any thread, beside
 * others, so it may change nothing except through the functions below. */
typedef struct wd_chunk {
    const wd_batch *batch;
    const void *context; /* from the definition */
    double dt_seconds;   /* of the system's whole period */
    double time_seconds; /* simulated */
    double unix_seconds;
    uint64_t tick;
    wd_entity culprit; /* one that fails may set it, to be run again without that entity */
} wd_chunk;

/* Using what the system has not declared fails its run. The function then returns memory that is
 * safe to use, so that the callback needs no check. */

/* The batch's column, or NULL if it has none. What is in `writes` may be read too. */
const void *wd_chunk_read(wd_chunk *chunk, const char *component);
void *wd_chunk_write(wd_chunk *chunk, const char *component);

/* Any entity's value, as from wd_entity_get, of a component or tag in `reads`. */
const void *wd_chunk_get(wd_chunk *chunk, wd_entity entity, const char *component);

/* In [0, 1): the next for that row's entity in this run. It repeats with the world's seed. */
double wd_chunk_random(wd_chunk *chunk, uint32_t row);

/* As wd_value. `data` is copied, and is NULL unless the type is of a fixed size. */
typedef struct wd_named_value {
    const char *component;
    const void *data;
} wd_named_value;

#define WD_NAMED_VALUES(...) WD_ARRAY_(wd_named_value, __VA_ARGS__)

/* For a system with `queues`. These take effect after its last batch, in the order of the batches.
 * A change to an entity that has died by then is dropped. */
void wd_chunk_create(wd_chunk *chunk, const wd_named_value *values, size_t count);
void wd_chunk_set(wd_chunk *chunk, wd_entity entity, const char *component, const void *value);
void wd_chunk_remove(wd_chunk *chunk, wd_entity entity, const char *component);
void wd_chunk_destroy(wd_chunk *chunk, wd_entity entity);

/* It has a query and either `each` or `parallel`; or `run`; or none of them. */
typedef struct wd_module_system_def {
    const char *name;
    const char *const *after; /* systems in C or Lua */
    const char *const *all, *const *any, *const *none;
    uint64_t every_ticks; /* zero for every tick */
    void *context;
    bool (*each)(wd_module_call *call, wd_iter *iter, const wd_batch *batch, wd_error *error);
    wd_module_fn *run, *load, *destroy;

    bool (*parallel)(wd_chunk *chunk, wd_error *error);
    const char *const *reads, *const *writes; /* all that `parallel` uses */
    bool queues;                              /* it may create, set, remove and destroy */
} wd_module_system_def;

bool wd_module_system(wd_module *module, const wd_module_system_def *def, wd_error *error);

typedef struct wd_module_command_def {
    const char *name;
    const wd_type_def *args;  /* needs no name; NULL for none */
    const char *const *roles; /* of "player", "service" and "world"; NULL for "player" */
    double rate_hz;           /* a player's calls a second; zero for any */
    void *context;
    bool (*run)(wd_module_call *call, const void *args, wd_error *error);
} wd_module_command_def;

bool wd_module_command(wd_module *module, const wd_module_command_def *def, wd_error *error);

typedef struct wd_module_command_options {
    const char *defaults; /* a JSON object of values for arguments that are left out, or NULL */
    bool read_only;       /* it is answered between ticks, and any write in it is an error */
} wd_module_command_options;

bool wd_module_command_with(wd_module *module, const wd_module_command_def *def,
                            const wd_module_command_options *options, wd_error *error);

/* A handler of what `send` sends, from C, Lua or a client. */
typedef struct wd_module_message_def {
    const char *name;
    const char *payload_type; /* checked like a command's arguments; NULL to ignore the payload */
    void *context;
    bool (*run)(wd_module_call *call, wd_entity entity, const void *payload, wd_error *error);
} wd_module_message_def;

bool wd_module_on_message(wd_module *module, const wd_module_message_def *def, wd_error *error);

/* One visit of one component. It lasts until its last target is handled. */
typedef struct wd_module_visit {
    wd_component component;
    const wd_type *type;
    wd_route route;
    const void *methods; /* what the type is bound to, for a visitor with an interface */
    const void *args;    /* of the visitor's `args_type`, if it has one */

    /* The callback may set it, to be called with each target's value, as from wd_entity_ref. */
    bool (*handler)(wd_module_call *call, const struct wd_module_visit *visit, wd_entity entity,
                    void *value, wd_error *error);
} wd_module_visit;

typedef bool wd_module_visit_fn(wd_module_call *call, wd_module_visit *visit, wd_error *error);

/* Routes choose among the callbacks as in visitor.h. */
typedef struct wd_module_visitor_def {
    const char *name;
    const char *interface; /* if set, only types that a module bound to it are visited */
    bool hooks;
    const char *args_type; /* such as "f32", "f32[]" or a declared type's name; NULL for none */
    void *context;
    wd_module_visit_fn *on_unmanaged, *on_struct, *on_class_new, *on_class, *on_new,
        *on_unconstrained;
} wd_module_visitor_def;

bool wd_module_visitor(wd_module *module, const wd_module_visitor_def *def, wd_error *error);

/* Binds every registration of a type. `methods` is the module's own static table. */
bool wd_module_bind(wd_module *module, const char *type, const char *interface, const void *methods,
                    wd_error *error);

#ifdef __cplusplus
}
#endif
#endif
