/* Random requests that mostly make sense for the model's present state. */
#ifndef MODEL_GENERATE_H
#define MODEL_GENERATE_H

#include "model.h"
#include "support/random.h"

typedef struct generator {
    uint64_t random;
    const model *model;
    const caller *caller;
    bool is_careless; /* about the request in hand, so that it may have mistakes */
    bool is_for_lua;  /* names only the game's components, by name */
    size_t creates;   /* so far in the batch in hand */
    uint64_t last_seq;
} generator;

typedef struct operation {
    value method, args;
} operation;

static inline uint32_t below(generator *self, uint64_t bound) {
    return random_below(&self->random, bound);
}

static inline bool one_in(generator *self, uint64_t odds) {
    return random_one_in(&self->random, odds);
}

static inline bool slips(generator *self) {
    return self->is_careless && one_in(self, 5);
}

#define PICK(self, ...)                                                                            \
    ((const char *[]){__VA_ARGS__}[below(self, WD_COUNT(((const char *[]){__VA_ARGS__})))])

/* generate_values.c */
value some_entity(generator *self);
value some_value(generator *self, const shape *of);
value some_coordinate(generator *self);
value some_values(generator *self, size_t most);
size_t some_slot(generator *self);
value name_of(generator *self, size_t slot);
value some_components(generator *self, size_t most);
value some_visited_components(generator *self);
value some_child(generator *self);

/* generate_queries.c */
value some_query(generator *self);
value some_query_options(generator *self, value about);
value some_target(generator *self);
operation some_subscription(generator *self);

/* generate_schema.c */
operation some_schema_change(generator *self);

/* generate.c */
void begin_request(generator *self, const caller *who);
value some_label(generator *self);
operation some_read(generator *self);
operation some_write(generator *self);

#endif
