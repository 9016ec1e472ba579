/* One table, with a row for each entity, in which no text can pass for a formula. */
#include <math.h>

#include "output/display.h"
#include "transfer/export.h"

typedef struct sheet {
    const wd_output_file *file;
    const wd_columns *columns;
    const wd_data **held; /* the present entity's value for each group */
    wd_buffer row, text;
} sheet;

/* Some locales split at semicolons whatever the quotes say, so a cell may begin after each. */
static void add_text(sheet *self) {
    const char *text = (const char *)self->text.data;
    wd_buffer_printf(&self->row, ",\"");
    for (size_t i = 0; i < self->text.size; i++) {
        if (i == 0 || text[i - 1] == ';') {
            size_t first = i;
            while (first + 1 < self->text.size && (text[first] == ' ' || text[first] == '"')) {
                first++;
            }
            wd_buffer_append(&self->row, "'", strchr("=+-@", text[first]) != NULL);
        }
        wd_buffer_append(&self->row, "\"", text[i] == '"');
        wd_buffer_append(&self->row, text + i, 1);
    }
    wd_buffer_printf(&self->row, "\"");
    self->text.size = 0;
}

static void add_cell(sheet *self, const wd_data *value, const char *type) {
    wd_data_kind kind = wd_data_kind_of(value);
    if (kind == WD_DATA_NIL) {
        wd_buffer_append(&self->row, ",", 1);
    } else if (kind == WD_DATA_STRING) {
        wd_display_text(&self->text, (wd_bytes){wd_data_text(value), wd_data_size_bytes(value)});
        add_text(self);
    } else if (kind == WD_DATA_FLOAT && !isfinite(wd_data_float(value))) {
        wd_display_value(&self->text, value);
        add_text(self);
    } else if (kind == WD_DATA_FLOAT && strcmp(type, "f32") == 0) {
        wd_buffer_append(&self->row, ",", 1);
        wd_display_value(&self->row, value);
    } else if (kind == WD_DATA_FLOAT || kind == WD_DATA_INTEGER || kind == WD_DATA_BOOL) {
        wd_buffer_append(&self->row, ",", 1);
        wd_display_exact(&self->row, value);
    } else {
        wd_display_exact(&self->text, value);
        add_text(self);
    }
}

static bool end_row(sheet *self, wd_error *error) {
    wd_buffer_append(&self->row, "\r\n", 2);
    (void)fwrite(self->row.data, 1, self->row.size, self->file->stream);
    self->row.size = 0;
    return wd_output_check(self->file, error);
}

static void *begin(const wd_output_file *file, const wd_columns *columns, wd_error *error) {
    sheet *self = WD_NEW(sheet);
    *self = (sheet){.file = file,
                    .columns = columns,
                    .held = wd_alloc_zeroed(columns->groups.count, sizeof *self->held)};
    /* Without a byte order mark, Excel takes UTF-8 for a code page. */
    wd_buffer_printf(&self->row, "\xef\xbb\xbf%s", "entity");
    for (size_t i = 0; i < columns->groups.count; i++) {
        const wd_column_group *group = columns->groups.items[i];
        for (const wd_export_column *column = group->columns;
             column < group->columns + group->count; column++) {
            wd_display_text(&self->text, wd_bytes_of(group->component));
            wd_buffer_append(&self->text, ".", *column->field != 0);
            wd_display_text(&self->text, wd_bytes_of(column->field));
            add_text(self);
        }
    }
    end_row(self, error);
    return self;
}

static bool add(void *state, uint64_t entity, const wd_data *values, wd_error *error) {
    sheet *self = state;
    for (size_t i = 0; i < wd_data_count(values); i++) {
        const wd_column_group *group = wd_columns_find(self->columns, wd_data_key(values, i));
        if (group) {
            self->held[group->position] = wd_data_at(values, i);
        }
    }
    wd_buffer_printf(&self->row, "%" PRIu64, entity);
    for (size_t i = 0; i < self->columns->groups.count; i++) {
        const wd_column_group *group = self->columns->groups.items[i];
        for (size_t j = 0; j < group->count; j++) {
            add_cell(self, wd_data_get(self->held[i], group->columns[j].field),
                     group->columns[j].type);
        }
        self->held[i] = NULL;
    }
    return end_row(self, error);
}

static bool end(void *state, bool keep, wd_error *error) {
    (void)error;
    sheet *self = state;
    wd_buffer_free(&self->row);
    wd_buffer_free(&self->text);
    free(self->held);
    free(self);
    return keep;
}

const wd_text_table_format wd_csv_format = {begin, add, end};
