/* A naive world: a list of entities, each with a small number for each part that it holds. It is
 * plain data, so undo is a copy. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "worldd/type.h"

/* Each is one component of the real world. */
typedef enum part {
    NUMBER, /* migrates between numeric types */
    PLACE,  /* x and y, for `near` */
    TEXT,
    TEAM,  /* indexed */
    CROWN, /* unique */
    RED,
    BLUE,
    GUEST, /* is registered and unregistered, as a tag or not */
    PARTS
} part;

enum { MOST_ENTITIES = 1500, MOST_QUEUED = 64, DEEPEST_FAMILY = 4, VALUES = 25, DEFAULT = -1 };

typedef struct model_entity {
    wd_entity id, parent;
    int name; /* zero for none */
    unsigned order;
    unsigned parts; /* a bit for each */
    int values[PARTS];
    unsigned written_at[PARTS];
} model_entity;

typedef enum op_kind { CREATE, SET, ADD, REMOVE, DESTROY, ATTACH, DETACH } op_kind;

typedef struct op {
    op_kind kind;
    wd_entity entity, parent;
    unsigned parts;
    int value; /* of each part, or the child's name */
} op;

typedef struct model {
    wd_component components[PARTS]; /* zero while it is not registered */
    unsigned tags;                  /* a bit for each part that is one */
    size_t number_type;
    unsigned clock; /* of writes and of links */
    op queue[MOST_QUEUED];
    size_t queued;
    size_t count;
    model_entity entities[MOST_ENTITIES];
} model;

typedef struct model_filter {
    unsigned all, any, none;
    int team;   /* equal to this, unless it is negative */
    int below;  /* NUMBER is less than this, unless it is negative */
    int radius; /* around `centre`, unless it is negative */
    wd_entity centre;
} model_filter;

#define BIT(part) (1U << (part))

static inline int x_of(int value) {
    return value % 5 * 3 - 6;
}

static inline int y_of(int value) {
    return value / 5 * 3 - 6;
}

/* Free it with free(). */
model *model_copy(const model *from);
void model_restore(model *to, const model *from);

model_entity *model_find(const model *self, wd_entity id);
size_t model_holders(const model *self, part held);
void model_write(model *self, model_entity *entity, part written, int value);
bool model_matches(const model *self, const model_filter *filter, const model_entity *entity);

/* Returns what the real call must fail with, or WD_OK. */
wd_code model_apply(model *self, const op *change);

/* All or nothing, passing over those whose entity has died. */
wd_code model_apply_all(model *self, const op *changes, size_t count, size_t *skipped);

#endif
