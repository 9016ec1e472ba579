/* The components of an export, each spread over a column for each of its fields. */
#ifndef CLI_COLUMNS_H
#define CLI_COLUMNS_H

#include "base/arena.h"
#include "base/string_map.h"
#include "worldd/client.h"

typedef struct wd_export_column {
    const char *field; /* "" for a component that has none, whose whole value it holds */
    const char *type;
} wd_export_column;

typedef struct wd_column_group {
    const char *component;
    size_t position; /* among the groups */
    bool is_tag;
    wd_export_column *columns; /* a tag has one too */
    size_t count;
} wd_column_group;

/* All zero at first. */
typedef struct wd_columns {
    wd_arena arena;
    wd_string_map types, groups_by_name;
    WD_VECTOR(wd_column_group *) groups;
} wd_columns;

/* Takes in a `type` or `component` record, and ignores any other. */
void wd_columns_learn(wd_columns *columns, const wd_data *record);
void wd_columns_learn_builtins(wd_columns *columns, const wd_data *schema);

/* Keeps only the components that the list names, in its order. */
bool wd_columns_select(wd_columns *columns, const wd_data *names, wd_error *error);

/* NULL if there is none. */
const wd_column_group *wd_columns_find(const wd_columns *columns, const wd_data *component_name);
void wd_columns_free(wd_columns *columns);

#endif
