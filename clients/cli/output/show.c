#include "output/show.h"

#include <stdio.h>

#include "core/data_search.h"
#include "core/verb.h"
#include "output/display.h"
#include "output/report.h"
#include "output/table.h"
#include "protocol/object.h"

/* Past this, the maps of a list have too little in common to be a table. */
enum { MOST_COLUMNS = 64 };

static bool all_are(const wd_data *list, wd_data_kind kind) {
    for (size_t i = 0; i < wd_data_count(list); i++) {
        if (wd_data_kind_of(wd_data_at(list, i)) != kind) {
            return false;
        }
    }
    return wd_data_count(list) > 0;
}

/* Zero if there are too many. */
static size_t collect_keys(const wd_data *maps, const wd_data *keys[MOST_COLUMNS]) {
    size_t count = 0;
    for (size_t row = 0; row < wd_data_count(maps); row++) {
        const wd_data *map = wd_data_at(maps, row);
        for (size_t i = 0; i < wd_data_count(map); i++) {
            size_t known = 0;
            while (known < count && !wd_data_equal(keys[known], wd_data_key(map, i))) {
                known++;
            }
            if (known == MOST_COLUMNS) {
                return 0;
            }
            keys[known] = wd_data_key(map, i);
            count += known == count;
        }
    }
    return count;
}

static void put_first(const wd_data **keys, size_t count, const char *names) {
    size_t placed = 0;
    for (wd_bytes name; wd_next_word(&names, &name);) {
        for (size_t i = placed; i < count; i++) {
            const wd_data *key = keys[i];
            if (wd_bytes_equal(name, wd_bytes_of(wd_data_text(key)))) {
                memmove(keys + placed + 1, keys + placed, (i - placed) * sizeof *keys);
                keys[placed++] = key;
            }
        }
    }
}

/* `leading` is NULL for a game's values, whose keys say nothing of their units. */
static bool show_records(const wd_data *maps, const char *leading) {
    const wd_data *keys[MOST_COLUMNS] = {0};
    bool are_figures = leading != NULL;
    wd_text_table table = {
        .columns = collect_keys(maps, keys), .has_heading = true, .fits_terminal = are_figures};
    put_first(keys, table.columns, leading ? leading : "");
    for (size_t i = 0; i < table.columns; i++) {
        const char *key = wd_data_text(keys[i]);
        wd_text_table_add_text(&table,
                               are_figures && strcmp(key, "unix_seconds") == 0 ? "time" : key);
    }
    for (size_t row = 0; row < wd_data_count(maps); row++) {
        for (size_t i = 0; i < table.columns; i++) {
            const wd_data *value = wd_value_under(wd_data_at(maps, row), keys[i], i);
            if (are_figures) {
                wd_text_table_add_figure(&table, wd_data_text(keys[i]), value);
            } else {
                wd_text_table_add(&table, value);
            }
        }
    }
    size_t left_out = wd_text_table_print(&table);
    if (left_out) {
        wd_report("%zu more column%s: widen the terminal, or pipe to 'less -S'", left_out,
                  left_out == 1 ? "" : "s");
    }
    return table.columns > 0;
}

static void show_list(const wd_data *list) {
    if (all_are(list, WD_DATA_MAP) && show_records(list, NULL)) {
        return;
    }
    wd_text_table table = {.columns = 1};
    for (size_t i = 0; i < wd_data_count(list); i++) {
        wd_text_table_add(&table, wd_data_at(list, i));
    }
    wd_text_table_print(&table);
}

/* A row for each value that is not itself a map, named as --where names it. */
static void add_leaves(wd_text_table *table, wd_buffer *path, const wd_data *map) {
    size_t start = path->size;
    for (size_t i = 0; i < wd_data_count(map); i++) {
        const wd_data *value = wd_data_at(map, i);
        wd_buffer_printf(path, "%s", start ? "." : "");
        wd_display_cell(path, wd_data_key(map, i));
        if (wd_data_kind_of(value) == WD_DATA_MAP && wd_data_count(value)) {
            add_leaves(table, path, value);
        } else {
            wd_buffer_append(path, "", 1);
            wd_text_table_add_text(table, (const char *)path->data);
            wd_text_table_add(table, value);
        }
        path->size = start;
    }
}

static void show_map(const wd_data *map) {
    const wd_data *changes = wd_data_get(map, "changes");
    if (wd_data_count(map) == 1 && all_are(changes, WD_DATA_STRING)) {
        show_list(changes);
        return;
    }
    wd_text_table table = {.columns = 2};
    wd_buffer path = {0};
    add_leaves(&table, &path, map);
    wd_buffer_free(&path);
    wd_text_table_print(&table);
}

void wd_show(const wd_data *result) {
    wd_data_kind kind = wd_data_kind_of(result);
    if (kind == WD_DATA_NIL) {
        puts("ok");
    } else if (kind != WD_DATA_LIST && kind != WD_DATA_MAP) {
        wd_text_table table = {.columns = 1};
        wd_text_table_add(&table, result);
        wd_text_table_print(&table);
    } else if (wd_data_count(result) == 0) {
        puts("(none)");
    } else {
        (kind == WD_DATA_LIST ? show_list : show_map)(result);
    }
}

void wd_show_figures(const wd_data *rows, const char *leading) {
    if (!all_are(rows, WD_DATA_MAP) || !show_records(rows, leading)) {
        wd_show(rows);
    }
}

/* Adds "key: value" for each pair that `shows` lets through, as one cell. */
static void add_pairs(wd_text_table *table, const wd_data *map,
                      bool (*shows)(const char *key, const wd_data *value)) {
    wd_buffer text = {0};
    for (size_t i = 0; i < wd_data_count(map); i++) {
        const char *key = wd_data_text(wd_data_key(map, i));
        if (!shows || shows(key, wd_data_at(map, i))) {
            wd_buffer_printf(&text, "%s%s: ", text.size ? ", " : "", key);
            wd_display_cell(&text, wd_data_at(map, i));
        }
    }
    wd_buffer_append(&text, "", 1);
    wd_text_table_add_text(table, (const char *)text.data);
    wd_buffer_free(&text);
}

static bool is_unusual_option(const char *key, const wd_data *value) {
    static const char *const usual[][2] = {
        {"read", "all"}, {"write", "server"}, {"save", "commit"}};
    for (size_t i = 0; i < WD_COUNT(usual); i++) {
        if (strcmp(key, usual[i][0]) == 0) {
            return strcmp(wd_data_text(value), usual[i][1]) != 0;
        }
    }
    wd_data_kind kind = wd_data_kind_of(value);
    bool unset = kind == WD_DATA_NIL || (kind == WD_DATA_BOOL && !wd_data_bool(value)) ||
                 (kind == WD_DATA_LIST && wd_data_count(value) == 0);
    return !unset && !wd_words_have("name id type tag route", key);
}

static void show_layouts(const wd_data *layouts, const char *const titles[2]) {
    wd_text_table table = wd_text_table_headed(titles, 2);
    for (size_t i = 0; i < wd_data_count(layouts); i++) {
        if (wd_data_count(wd_data_at(layouts, i)) || strcmp(titles[0], "type") != 0) {
            wd_text_table_add(&table, wd_data_key(layouts, i));
            add_pairs(&table, wd_data_at(layouts, i), NULL);
        }
    }
    if (table.cells.count > table.columns) {
        putchar('\n');
    } else {
        table.cells.count = 0;
    }
    wd_text_table_print(&table);
}

void wd_show_schema(const wd_data *schema) {
    const wd_data *components = wd_data_get(schema, "components");
    wd_text_table table =
        wd_text_table_headed((const char *[]){"component", "id", "type", "options"}, 4);
    for (size_t i = 0; i < wd_data_count(components); i++) {
        const wd_data *component = wd_data_at(components, i);
        bool tag = wd_data_bool(wd_data_get(component, "tag"));
        wd_text_table_add(&table, wd_data_get(component, "name"));
        wd_text_table_add(&table, wd_data_get(component, "id"));
        wd_text_table_add_text(&table,
                               tag ? "(tag)" : wd_data_text(wd_data_get(component, "type")));
        add_pairs(&table, component, is_unusual_option);
    }
    wd_text_table_print(&table);
    show_layouts(wd_data_get(schema, "types"), (const char *[]){"type", "fields"});
    show_layouts(wd_data_get(schema, "commands"), (const char *[]){"command", "arguments"});
}
