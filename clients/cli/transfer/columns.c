#include "transfer/columns.h"

#include "base/text.h"
#include "core/data_search.h"
#include "transfer/export_reader.h"

static char *keep(wd_columns *columns, const wd_data *text) {
    return wd_arena_strdup(&columns->arena, wd_data_text(text));
}

static void learn_type(wd_columns *columns, const wd_data *name, const wd_data *fields) {
    wd_column_group *layout = WD_ARENA_NEW(&columns->arena, wd_column_group, 1);
    layout->count = wd_data_count(fields);
    layout->columns = WD_ARENA_NEW(&columns->arena, wd_export_column, layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        layout->columns[i] = (wd_export_column){keep(columns, wd_data_key(fields, i)),
                                                keep(columns, wd_data_at(fields, i))};
    }
    wd_string_map_put(&columns->types, wd_bytes_of(keep(columns, name)), layout);
}

static void add_group(wd_columns *columns, wd_column_group *group) {
    group->position = columns->groups.count;
    wd_vector_push(&columns->groups, group);
    wd_string_map_put(&columns->groups_by_name, wd_bytes_of(group->component), group);
}

static void learn_component(wd_columns *columns, const wd_data *record) {
    const char *type = keep(columns, wd_data_get(record, "type"));
    const wd_column_group *layout = wd_string_map_find(&columns->types, wd_bytes_of(type));
    wd_column_group *group = WD_ARENA_NEW(&columns->arena, wd_column_group, 1);
    if (layout && layout->count) {
        *group = *layout;
    } else {
        group->count = 1;
        group->columns = WD_ARENA_NEW(&columns->arena, wd_export_column, 1);
        *group->columns = (wd_export_column){"", type};
    }
    group->component = keep(columns, wd_data_get(record, "name"));
    group->is_tag = wd_data_bool(wd_data_get(record, "tag"));
    add_group(columns, group);
}

void wd_columns_learn(wd_columns *columns, const wd_data *record) {
    if (wd_record_is(record, "type")) {
        learn_type(columns, wd_data_get(record, "name"), wd_data_get(record, "fields"));
    } else if (wd_record_is(record, "component")) {
        learn_component(columns, record);
    }
}

void wd_columns_learn_builtins(wd_columns *columns, const wd_data *schema) {
    const wd_data *components = wd_data_get(schema, "components");
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const wd_data *component = wd_data_at(components, i),
                      *type = wd_data_get(component, "type");
        if (*wd_data_text(wd_data_get(component, "name")) == '@') {
            learn_type(columns, type, wd_value_under(wd_data_get(schema, "types"), type, 0));
            learn_component(columns, component);
        }
    }
}

bool wd_columns_select(wd_columns *columns, const wd_data *names, wd_error *error) {
    wd_string_map all = columns->groups_by_name;
    columns->groups_by_name = (wd_string_map){0};
    columns->groups.count = 0;
    bool found = true;
    for (size_t i = 0; found && i < wd_data_count(names); i++) {
        wd_hint hint = {.wrong = wd_bytes_of(wd_data_text(wd_data_at(names, i)))};
        wd_column_group *group = wd_string_map_find(&all, hint.wrong);
        if (!group) {
            wd_string_map_hint(&all, &hint);
            found = wd_fail(error, WD_NO_SUCH_COMPONENT, "there is no component '%.*s'%s",
                            WD_SHOW(hint.wrong), wd_hint_words(&hint));
        } else if (!wd_columns_find(columns, wd_data_at(names, i))) {
            add_group(columns, group);
        }
    }
    wd_string_map_free(&all);
    return found;
}

const wd_column_group *wd_columns_find(const wd_columns *columns, const wd_data *component_name) {
    return wd_string_map_find(&columns->groups_by_name, wd_bytes_of(wd_data_text(component_name)));
}

void wd_columns_free(wd_columns *columns) {
    wd_string_map_free(&columns->types);
    wd_string_map_free(&columns->groups_by_name);
    wd_vector_free(&columns->groups);
    wd_arena_free(&columns->arena);
}
