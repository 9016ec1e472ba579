/* Saying to a real world what the model's ops, values and filters say, and comparing the two. */
#ifndef MODEL_BRIDGE_H
#define MODEL_BRIDGE_H

#include "model.h"
#include "world/filter.h"

enum { NUMBER_TYPES = 4 };

/* Fails the test, naming the seed and the step. */
_Noreturn void disagree(const char *file, int line, const char *what);
#define AGREE(condition) ((condition) ? (void)0 : disagree(__FILE__, __LINE__, #condition))

typedef union real_value {
    uint64_t number;
    float place[2];
    wd_blob *text;
} real_value;

/* Registers the part as the model has it, under the model's id if it has one. */
wd_component bridge_register(wd_world *world, const model *self, part registered);

void bridge_encode(wd_world *world, const model *self, part held, int value, void *to);
void bridge_release(part held, const real_value *value);

/* A CREATE gets its entity. */
wd_code bridge_apply(wd_world *world, const model *self, op *change);

typedef struct real_filter {
    wd_filter filter;
    wd_component terms[3][PARTS];
    wd_condition where[2];
    wd_near near;
} real_filter;

void bridge_filter(wd_world *world, const model *self, const model_filter *from, real_filter *to);

void compare_entities(wd_world *world, const model *self);
void compare_children(wd_world *world, const model *self, wd_entity parent);
void compare_matches(wd_world *world, const model *self, const model_filter *filter);

#endif
