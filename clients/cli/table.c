#include "table.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "display.h"

enum { GAP = 2, WIDEST_ON_TERMINAL = 40 };

typedef struct wd_cell {
    size_t start, size_bytes, width;
    bool is_text; /* a column with none is all numbers, and goes to the right */
} wd_cell;

typedef struct column {
    size_t width;
    bool is_text;
} column;

static wd_bytes text_of(const wd_table *table, const wd_cell *cell) {
    return (wd_bytes){table->text.data + cell->start, cell->size_bytes};
}

static void end_cell(wd_table *table, size_t start, bool is_text) {
    wd_buffer_reserve(&table->text, 1);
    wd_cell cell = {start, table->text.size - start, 0, is_text};
    wd_display_fit(text_of(table, &cell), SIZE_MAX, &cell.width);
    wd_vector_push(&table->cells, cell);
}

void wd_table_add(wd_table *table, const wd_data *value) {
    size_t start = table->text.size;
    wd_data_kind kind = wd_data_kind_of(value);
    if (kind == WD_DATA_NIL) {
        wd_buffer_printf(&table->text, "-");
    } else {
        wd_display_cell(&table->text, value);
    }
    end_cell(table, start, kind != WD_DATA_NIL && kind != WD_DATA_INTEGER && kind != WD_DATA_FLOAT);
}

void wd_table_add_text(wd_table *table, const char *text) {
    size_t start = table->text.size;
    wd_display_text(&table->text, wd_bytes_of(text));
    end_cell(table, start, !table->has_heading || table->cells.count >= table->columns);
}

/* Zero when the output is a pipe or a file, which gets everything. */
static size_t terminal_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static column *measure(const wd_table *table, size_t terminal) {
    column *columns = wd_alloc_zeroed(table->columns, sizeof *columns);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t position = i % table->columns, width = table->cells.items[i].width;
        if (terminal && (position + 1 < table->columns || table->fits_terminal)) {
            width = WD_MIN(width, WIDEST_ON_TERMINAL);
        }
        columns[position].width = WD_MAX(columns[position].width, width);
        columns[position].is_text |= table->cells.items[i].is_text || !table->has_heading;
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

static void print_cell(wd_bytes text, size_t width, column place, bool last) {
    bool cut = width > place.width;
    if (cut) {
        text.size = wd_display_fit(text, place.width - 1, &width);
    }
    int padding = (int)(place.width - width - cut);
    printf("%*s%.*s%s%*s", place.is_text ? 0 : padding, "", (int)text.size, (const char *)text.data,
           cut ? "…" : "", last ? 0 : GAP + (place.is_text ? padding : 0), "");
}

size_t wd_table_print(wd_table *table) {
    size_t terminal = terminal_width(), shown = table->columns;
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
        for (size_t i = 0; i < count; i++) {
            print_cell(text_of(table, &cells[i]), cells[i].width, columns[i], i + 1 == count);
        }
        putchar('\n');
    }
    free(columns);
    wd_buffer_free(&table->text);
    wd_vector_free(&table->cells);
    return table->columns - shown;
}
