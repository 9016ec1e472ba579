/* A naive world, written from the manual and sharing no code with the engine. It is one plain
 * struct that points only to what never changes, so a request is undone by putting back a copy. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "support/value.h"
#include "tally.h"

enum {
    MOST_TYPES = 24,
    MOST_FIELDS = 8,
    MOST_COMPONENTS = 32,
    MOST_ENTITIES = 256,
    MOST_LETTERS = 512,
    MOST_FAILURES = 128,
    PLAYER_COUNT = 3,
    TICK_RATE_HZ = 16,
};

/* ---- Schema ---- */

typedef enum kind {
    BOOL,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    STRING,
    BYTES,
    ENTITY,
    ANY,
    ARRAY,
    STRUCT,
} kind;

extern const char *const kind_names[ARRAY];

typedef struct shape {
    kind kind;
    const char *name;
    const struct shape *element;
    size_t length; /* of an array; zero for any */
    size_t type;   /* of a struct */
} shape;

typedef struct field {
    const char *name;
    const shape *shape;
} field;

typedef struct type {
    const char *name;
    bool is_the_games;
    size_t field_count;
    field fields[MOST_FIELDS];
} type;

typedef enum readers { READ_ALL, READ_GROUP, READ_OWNER, READ_SERVER } readers;

typedef struct component {
    const char *name; /* NULL in a free slot */
    uint64_t id, registered, schema_id;
    const shape *shape;
    const value *initial;
    const char *route; /* NULL unless it was chosen */
    value index;
    readers read;
    double precision;
    bool has_default, is_the_games, is_unique, owner_writes, is_never_saved;
} component;

/* The slots of the built-in components and of the game's. The wire's come after them. */
enum {
    OWNER,
    GROUP,
    PARENT,
    MACHINE,
    OFFSET,
    POSITION,
    VELOCITY,
    CELL,
    HEALTH,
    GOLD,
    MIRROR,
    TEAM,
    GLOW,
    CROWN,
    POISONED,
    FROZEN,
    ADD_CHILD,
    BAG,
    SHRINE,
    STOCK,
    FIRST_WIRE_SLOT,
    NO_SLOT = MOST_COMPONENTS,
};

typedef uint32_t slots;

#define SLOT(slot) ((slots)((UINT64_C(1) << (slot))))
#define EACH_SLOT(slot, set)                                                                       \
    for (slots left_ = (set), slot; left_ && (slot = (slots)__builtin_ctz(left_), true);           \
         left_ &= left_ - 1)

#define EACH_ENTITY(one, self)                                                                     \
    for (entity *one = (self)->entities; one < (self)->entities + (self)->entity_count; one++)

typedef struct schema {
    size_t type_count;
    type types[MOST_TYPES];
    component components[MOST_COMPONENTS];
    uint64_t registrations;
} schema;

/* ---- State ---- */

typedef struct machine {
    enum { MACHINE_NEW, MACHINE_WAITS, MACHINE_HOLDS_COROUTINE, MACHINE_PARKED } status;
    uint64_t due_tick; /* counted in full ticks */
    bool takes_poke;
    bool failed_lit;   /* so that is the state that starts over */
    int poke;          /* the amount that it began with */
    uint64_t wage;     /* that it has paid */
    bool was_reloaded; /* during this wait */
} machine;

typedef struct entity {
    uint64_t id;
    slots held;
    const value *values[MOST_COMPONENTS];
    uint64_t attached;
    bool was_attached, changed_team; /* in this tick */
    bool was_watched;                /* it had Gold when the watcher last ran */
    machine machine;
} entity;

typedef struct letter {
    uint64_t entity;
    double due_tick; /* which may fall between two ticks */
    const char *name, *timer;
    int amount;
    uint64_t interactor;
    bool has_delay;
    bool is_due; /* since before this tick's handlers began */
} letter;

typedef struct failure {
    letter undelivered;
    uint64_t id; /* the engine's choice; zero until `failures` has shown it */
    uint64_t tick;
} failure;

typedef struct player {
    const value *sight, *groups; /* NULL until they are set */
    bool is_present;
    unsigned connections;
    uint64_t away_since_tick;
} player;

/* Lists that only grow at their head, so that an undone request drops its own entries. */
typedef struct event {
    const struct event *before;
    const value *notice;
    const char *to; /* NULL for all */
    unsigned players;
    bool is_for_group;
} event;

typedef struct retry_key {
    const struct retry_key *before;
    const char *identity;
    const value *key, *asked, *result;
    double expires_seconds;
} retry_key;

typedef struct grave {
    const struct grave *before;
    uint64_t entity, tick;
    unsigned seen_by;  /* the players who could see it as the request or system began */
    unsigned shown_to; /* those of them who must be told: no other death can have hidden it first */
} grave;

typedef struct point {
    const struct point *before;
    const char *label;
    const struct model *world; /* NULL if the label was dropped */
} point;

typedef enum edition { SLOW, FAST, LOSSY, BROKEN, EDITION_COUNT } edition;

typedef struct model {
    const schema *schema;
    edition edition;
    bool has_weighed, is_paused, in_tick;
    unsigned disabled_systems;
    uint64_t tick, full_ticks, last_id, last_order;
    uint64_t changes; /* that a subscriber might be told of */
    double unix_seconds;
    player players[PLAYER_COUNT];
    const event *events;
    const retry_key *keys;
    const grave *graves;
    const point *points;
    size_t letter_count, failure_count, entity_count;
    letter letters[MOST_LETTERS];    /* in the order sent */
    failure failures[MOST_FAILURES]; /* oldest first */
    entity entities[MOST_ENTITIES];  /* by rising id */
} model;

/* ---- Requests ---- */

typedef enum role { ADMIN, VIEWER, SERVICE, PLAYER } role;

typedef struct caller {
    const char *identity;
    role role;
} caller;

extern const char *const player_names[PLAYER_COUNT];
extern const char *const system_names[4];
extern const caller the_game;

/* The manual does not say which of several faults an error names, so a method notes each that it
 * finds and carries on as best it can. Any of them is then a right answer. */
typedef struct request {
    model *model;
    const caller *caller;
    unsigned faults; /* a bit for each wd_code */
    value data;      /* of a rejection */
    value index;     /* of a batch's failed op */
    value made;      /* the entities of a batch's creates so far */
    value answer;    /* the engine's, read only for the ids that it is free to choose */
    size_t spawned;  /* of the ids in it */
    bool was_retry;
} request;

static inline value refuse(request *self, wd_code code) {
    self->faults |= 1U << code;
    return NIL;
}

/* model_state.c */
void model_copy(model *to, const model *from);
entity *model_find(const model *self, uint64_t id);
entity *model_spawn(request *self);
void model_put(model *self, entity *holder, size_t slot, value given);
void model_take(model *self, entity *holder, size_t slot);
uint64_t model_parent(const entity *child);
void model_attach(request *self, entity *child, uint64_t parent, value name);
size_t model_destroy(model *self, value ids);
void model_check_unique(request *self, wd_code code);
void model_send(model *self, letter sent);
bool model_cancel(model *self, uint64_t id, const char *timer);
void model_emit(model *self, const char *name, value payload, const char *to, const char *group);

/* model_values.c */
bool lists(value list, value wanted);
bool is_tag(const schema *self, const shape *of);
bool is_whole_kind(kind of);
long double lowest_of(kind of);
long double highest_of(kind of);
value zero_of(const schema *self, const shape *of);
value read_value(request *self, const shape *of, value given, value base);
uint64_t read_entity(request *self, value given);

/* model_schema.c */
size_t find_type(const schema *self, value name);
size_t find_slot(const schema *self, value named);
size_t read_slot(request *self, value named);
slots read_slots(request *self, value list);
const shape *read_shape(request *self, value name);
value fields_of(const type *of);
value model_define_type(request *self, value args);
value model_register(request *self, value args);
value model_unregister(request *self, value args);
value model_schema(request *self, value args);

/* model_migration.c */
void migrate(request *self, schema *after, size_t subject_type, size_t subject_slot, value options);

/* model_visibility.c */
typedef struct view {
    bool sees[MOST_ENTITIES];
    slots reads[MOST_ENTITIES];
} view;

size_t player_number(const char *identity);
bool is_in_group(const player *member, value group);
bool is_closed(const request *self, size_t slot);
bool owns(const caller *who, const entity *owned);
void view_of(const model *self, const caller *who, view *seen);

/* model_queries.c */
typedef struct path {
    size_t slot;
    const char *field; /* NULL for a scalar */
    kind kind;
} path;

typedef struct query {
    slots all, any, none;
    size_t test_count;
    struct {
        path path;
        value op, operand;
    } tests[4];
    size_t near_slot; /* or NO_SLOT */
    double radius, at[3];
    bool has_centre;
} query;

int compare_values(value a, value b);
query read_query(request *self, value given, const view *seen);
bool query_matches(const query *self, const entity *one, slots readable, double margin);
entity *read_one(request *self, value given);
value read_target(request *self, value given);
value row_of(const schema *self, const entity *one, slots shown_slots);
value model_query(request *self, value args);
value model_count(request *self, value args);

/* model_methods.c */
void check_keys(request *self, value options, const char *known);
bool is_write(value method);
entity *make_prefab(request *self, value prefab, value owner);
value model_create(request *self, value args);
value model_set(request *self, value args);

/* Runs one request, all or nothing, and gives a pattern for its result. */
value model_request(request *self, value method, value args);

/* model_game.c */
void model_load(request *self, edition loaded);
void model_start_machine(request *self, entity *holder, value given);
void model_connect(model *self, const caller *who);
void model_disconnect(model *self, const caller *who);
void model_forget_unsaved(model *self);
void model_reopen(model *self);

/* model_commands.c */
bool is_read_only(value command);
value model_command(request *self, value args);

/* model_visitors.c */
const char *route_of(const schema *self, const component *of);
value model_visit(request *self, value args);
value model_interact(request *self, value args);

/* model_failures.c */
void model_keep_failure(model *self, letter undelivered);
value failure_fields(const failure *of, const char *key_of_kind);
value model_failures(request *self, value args);
value model_retry_failures(request *self, value args);
value model_drop_failures(request *self, value args);

/* model_history.c */
model *model_freeze(const model *self);
const model *model_point(const model *self, value label);
value model_snapshot(request *self, value args);
value model_drop_label(request *self, value args);
value model_export(const model *self);
const model *model_archive(const model *self);
void model_go_back(model *self, const model *past, const char *method);

/* model_tick.c: all that follows a tick's requests. */
bool model_deliver(model *self, letter taken);
void model_reflect_gold(model *self, bool is_loading);
void model_end_tick(model *self, bool is_full);

#endif
