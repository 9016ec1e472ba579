#include "output/table.h"

#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "output/display.h"
#include "output/terminal.h"

enum { GAP = 2, WIDEST_ON_TERMINAL = 40 };

typedef struct wd_cell {
    size_t start, size_bytes, width;
    size_t fraction_width; /* of a float, with its point */
    bool is_text;          /* a column with none is all numbers, and goes to the right */
} wd_cell;

typedef struct column {
    size_t width, fraction_width;
    bool is_text;
} column;

static wd_bytes text_of(const wd_text_table *table, const wd_cell *cell) {
    return (wd_bytes){table->text.data + cell->start, cell->size_bytes};
}

static void end_cell(wd_text_table *table, size_t start, bool is_text) {
    wd_buffer_reserve(&table->text, 1);
    wd_cell cell = {.start = start, .size_bytes = table->text.size - start, .is_text = is_text};
    wd_display_fit(text_of(table, &cell), SIZE_MAX, &cell.width);
    wd_vector_push(&table->cells, cell);
}

void wd_text_table_add(wd_text_table *table, const wd_data *value) {
    size_t start = table->text.size;
    wd_data_kind kind = wd_data_kind_of(value);
    if (kind == WD_DATA_NIL) {
        wd_buffer_printf(&table->text, "-");
    } else {
        wd_display_cell(&table->text, value);
    }
    end_cell(table, start, kind != WD_DATA_NIL && kind != WD_DATA_INTEGER && kind != WD_DATA_FLOAT);
    if (kind == WD_DATA_FLOAT) {
        wd_cell *cell = &table->cells.items[table->cells.count - 1];
        const uint8_t *point = memchr(table->text.data + start, '.', cell->size_bytes);
        cell->fraction_width = point ? (size_t)(table->text.data + table->text.size - point) : 0;
    }
}

void wd_text_table_add_text(wd_text_table *table, const char *text) {
    size_t start = table->text.size;
    wd_display_text(&table->text, wd_bytes_of(text));
    end_cell(table, start, !table->has_heading || table->cells.count >= table->columns);
}

wd_text_table wd_text_table_headed(const char *const *titles, size_t count) {
    wd_text_table table = {.columns = count, .has_heading = true};
    for (size_t i = 0; i < count; i++) {
        wd_text_table_add_text(&table, titles[i]);
    }
    return table;
}

void wd_text_table_add_figure(wd_text_table *table, const char *key, const wd_data *value) {
    size_t start = table->text.size;
    wd_data_kind kind = wd_data_kind_of(value);
    bool is_number = kind == WD_DATA_INTEGER || kind == WD_DATA_FLOAT;
    struct tm moment;
    char text[64];
    if (is_number && wd_text_ends_with(key, "_us")) {
        wd_buffer_printf(&table->text, "%.1f", wd_data_float(value));
    } else if (is_number && wd_text_ends_with(key, "bytes")) {
        wd_buffer_printf(&table->text, "%s", wd_display_size(wd_data_float(value)).text);
    } else if (is_number && wd_text_ends_with(key, "unix_seconds") &&
               localtime_r(&(time_t){wd_data_int(value)}, &moment) &&
               strftime(text, sizeof text, "%F %T %Z", &moment)) {
        wd_text_table_add_text(table, text);
        return;
    } else if (kind == WD_DATA_LIST && wd_data_count(value)) {
        for (size_t i = 0; i < wd_data_count(value); i++) {
            wd_buffer_append(&table->text, ",", i > 0);
            wd_display_cell(&table->text, wd_data_at(value, i));
        }
    } else {
        wd_text_table_add(table, kind == WD_DATA_LIST ? NULL : value);
        return;
    }
    end_cell(table, start, !is_number);
}

/* The space after a number that puts its point under the others'. */
static size_t indent_of(const wd_text_table *table, size_t position, const column *place) {
    bool is_number = !place->is_text && position >= table->columns;
    return is_number ? place->fraction_width - table->cells.items[position].fraction_width : 0;
}

static column *measure(const wd_text_table *table, size_t terminal) {
    column *columns = wd_alloc_zeroed(table->columns, sizeof *columns);
    for (size_t i = 0; i < table->cells.count; i++) {
        column *place = &columns[i % table->columns];
        place->is_text |= table->cells.items[i].is_text || !table->has_heading;
        place->fraction_width = WD_MAX(place->fraction_width, table->cells.items[i].fraction_width);
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        column *place = &columns[i % table->columns];
        size_t width = table->cells.items[i].width + indent_of(table, i, place);
        bool runs_on = (i + 1) % table->columns == 0 && !table->fits_terminal;
        if (terminal && place->is_text && !runs_on) {
            width = WD_MIN(width, WIDEST_ON_TERMINAL);
        }
        place->width = WD_MAX(place->width, width);
    }
    return columns;
}

static size_t count_fitting(const column *columns, size_t count, size_t terminal) {
    size_t fitting = 1, used = columns[0].width;
    for (; fitting < count && used + GAP + columns[fitting].width <= terminal; fitting++) {
        used += GAP + columns[fitting].width;
    }
    return fitting;
}

static void print_cell(const wd_text_table *table, size_t position, const column *place,
                       bool last) {
    wd_bytes text = text_of(table, &table->cells.items[position]);
    size_t width = table->cells.items[position].width;
    bool cut = width > place->width;
    if (cut) {
        text.size = wd_display_fit(text, place->width - 1, &width);
    }
    size_t padding = place->width - width - cut;
    size_t after = place->is_text ? padding : indent_of(table, position, place);
    printf("%*s%.*s%s%*s", (int)(padding - after), "", (int)text.size, (const char *)text.data,
           cut ? "…" : "", last ? 0 : (int)(GAP + after), "");
}

size_t wd_text_table_print(wd_text_table *table) {
    size_t terminal = wd_terminal_size_of(stdout).columns, shown = table->columns;
    column *columns = measure(table, terminal);
    if (terminal && table->fits_terminal) {
        shown = count_fitting(columns, table->columns, terminal);
    }
    for (size_t row = 0; row < table->cells.count; row += table->columns) {
        const wd_cell *cells = &table->cells.items[row];
        size_t count = shown;
        while (count > 1 && cells[count - 1].size_bytes == 0) {
            count--;
        }
        bool is_heading = table->has_heading && row == 0;
        printf("%s", is_heading ? wd_colour_for(stdout, WD_BOLD) : "");
        for (size_t i = 0; i < count; i++) {
            print_cell(table, row + i, &columns[i], i + 1 == count);
        }
        puts(is_heading ? wd_colour_for(stdout, WD_PLAIN) : "");
    }
    free(columns);
    wd_buffer_free(&table->text);
    wd_vector_free(&table->cells);
    return table->columns - shown;
}
