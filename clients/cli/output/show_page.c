/* A page of a query: a row for each entity, its tags in one column and each field in its own. */
#include "base/string_map.h"
#include "output/report.h"
#include "output/show.h"
#include "output/table.h"

typedef struct page_columns {
    wd_arena arena;
    wd_string_map present, tags;
    WD_VECTOR(const char *) paths;
} page_columns;

static wd_bytes name_at(const wd_data *values, size_t position) {
    return wd_bytes_of(wd_data_text(wd_data_key(values, position)));
}

static void add_path(page_columns *columns, const char *component, const char *field) {
    wd_buffer path = {0};
    wd_buffer_printf(&path, "%s%s%s", component, *field ? "." : "", field);
    wd_vector_push(&columns->paths, wd_arena_copy(&columns->arena, path.data, path.size));
    wd_buffer_free(&path);
}

static void add_component(page_columns *columns, const wd_data *component, const wd_data *types) {
    const char *name = wd_data_text(wd_data_get(component, "name"));
    if (!wd_string_map_put(&columns->present, wd_bytes_of(name), NULL)) {
        return;
    }
    const wd_data *fields = wd_data_get(types, wd_data_text(wd_data_get(component, "type")));
    if (wd_data_bool(wd_data_get(component, "tag"))) {
        wd_string_map_put(&columns->tags, wd_bytes_of(name), columns);
    } else if (wd_data_count(fields) == 0) {
        add_path(columns, name, "");
    }
    for (size_t i = 0; i < wd_data_count(fields); i++) {
        add_path(columns, name, wd_data_text(wd_data_key(fields, i)));
    }
}

/* `mention` is a component's name, or a path into one such as "-Health.value". */
static void add_mentioned(page_columns *columns, const wd_data *mention, const wd_data *schema) {
    const char *path = wd_data_text(mention) + (*wd_data_text(mention) == '-');
    const wd_data *components = wd_data_get(schema, "components");
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const char *name = wd_data_text(wd_data_get(wd_data_at(components, i), "name"));
        if (wd_bytes_equal(wd_bytes_of(name), (wd_bytes){path, strcspn(path, ".")})) {
            add_component(columns, wd_data_at(components, i), wd_data_get(schema, "types"));
        }
    }
}

/* What the query names comes first, since a terminal may have no room for the rest. */
static void add_asked_for(page_columns *columns, const wd_data *args, const wd_data *schema) {
    static const char *const lists[] = {"1.select", "0.all", "0.any", "0.where"};
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        const wd_data *list = wd_data_get(args, lists[i]);
        for (size_t j = 0; j < wd_data_count(list); j++) {
            const wd_data *item = wd_data_at(list, j);
            add_mentioned(columns, wd_data_count(item) ? wd_data_at(item, 0) : item, schema);
        }
    }
    add_mentioned(columns, wd_data_get(args, "0.near.component"), schema);
    add_mentioned(columns, wd_data_get(args, "1.order"), schema);
}

static void add_others(page_columns *columns, const wd_data *schema, bool builtin) {
    const wd_data *components = wd_data_get(schema, "components");
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const wd_data *component = wd_data_at(components, i);
        if ((*wd_data_text(wd_data_get(component, "name")) == '@') == builtin) {
            add_component(columns, component, wd_data_get(schema, "types"));
        }
    }
}

static void choose_columns(page_columns *columns, const wd_data *rows, const wd_data *args,
                           const wd_data *schema) {
    for (size_t row = 0; row < wd_data_count(rows); row++) {
        const wd_data *values = wd_data_at(wd_data_at(rows, row), 1);
        for (size_t i = 0; i < wd_data_count(values); i++) {
            wd_string_map_put(&columns->present, name_at(values, i), columns);
        }
    }
    add_asked_for(columns, args, schema);
    add_others(columns, schema, false);
    add_others(columns, schema, true);
    /* What is left was unregistered between the two requests. */
    for (size_t i = 0; i < columns->present.capacity; i++) {
        if (columns->present.entries[i].value) {
            add_path(columns, columns->present.entries[i].key.data, "");
        }
    }
}

static void add_row(wd_text_table *table, const page_columns *columns, const wd_data *row) {
    const wd_data *values = wd_data_at(row, 1);
    wd_text_table_add(table, wd_data_at(row, 0));
    if (columns->tags.count) {
        wd_buffer tags = {0};
        for (size_t i = 0; i < wd_data_count(values); i++) {
            if (wd_string_map_find(&columns->tags, name_at(values, i))) {
                wd_buffer_printf(&tags, "%s%.*s", tags.size ? "," : "",
                                 WD_SHOW(name_at(values, i)));
            }
        }
        wd_text_table_add_text(table, tags.size ? (const char *)tags.data : "-");
        wd_buffer_free(&tags);
    }
    for (size_t i = 0; i < columns->paths.count; i++) {
        wd_text_table_add(table, wd_data_get(values, columns->paths.items[i]));
    }
}

static size_t print_rows(const wd_data *rows, const wd_data *args, const wd_data *schema) {
    page_columns columns = {0};
    choose_columns(&columns, rows, args, schema);
    wd_text_table table = {.columns = 1 + (columns.tags.count > 0) + columns.paths.count,
                           .has_heading = true,
                           .fits_terminal = true};
    wd_text_table_add_text(&table, "entity");
    if (columns.tags.count) {
        wd_text_table_add_text(&table, "tags");
    }
    for (size_t i = 0; i < columns.paths.count; i++) {
        wd_text_table_add_text(&table, columns.paths.items[i]);
    }
    for (size_t i = 0; i < wd_data_count(rows); i++) {
        add_row(&table, &columns, wd_data_at(rows, i));
    }
    wd_string_map_free(&columns.present);
    wd_string_map_free(&columns.tags);
    wd_vector_free(&columns.paths);
    wd_arena_free(&columns.arena);
    return wd_text_table_print(&table);
}

void wd_show_page(const wd_data *page, const wd_data *args, const wd_data *schema) {
    const wd_data *rows = wd_data_get(page, "rows"), *next = wd_data_get(page, "next");
    size_t left_out = wd_data_count(rows) ? print_rows(rows, args, schema) : 0;
    if (wd_data_count(rows) == 0) {
        wd_report("no entity matches");
    }
    if (left_out) {
        wd_report("%zu more column%s: choose with --select, or pipe to 'less -S'", left_out,
                  left_out == 1 ? "" : "s");
    }
    if (wd_data_kind_of(next) != WD_DATA_NIL) {
        /* The cursor may hold a player's text, and is meant to be pasted into a shell. */
        char *json = wd_data_json(next);
        wd_buffer quoted = {0};
        for (const char *at = json; *at; at++) {
            wd_buffer_append(&quoted, *at == '\'' ? "\\u0027" : at, *at == '\'' ? 6 : 1);
        }
        wd_report("there are more rows: add --after '%.*s'", (int)quoted.size, quoted.data);
        wd_buffer_free(&quoted);
        free(json);
    }
}
