#include "transfer/difference.h"

#include "core/data_search.h"
#include "output/display.h"
#include "output/terminal.h"

wd_difference_kind wd_difference_kind_of(const wd_difference *difference) {
    return !difference->after ? WD_GONE : !difference->before ? WD_ADDED : WD_CHANGED;
}

const char *wd_difference_name(wd_difference_kind kind) {
    return (const char *[]){"gone", "new", "changed"}[kind];
}

static void print_line(const wd_difference *difference, const wd_buffer *detail) {
    static const wd_colour colours[] = {WD_RED, WD_GREEN, WD_YELLOW};
    wd_difference_kind kind = wd_difference_kind_of(difference);
    wd_buffer subject = {0};
    if (strcmp(difference->subject_kind, "entity") != 0) {
        wd_buffer_printf(&subject, "%s ", difference->subject_kind);
    }
    wd_display_cell(&subject, difference->subject);
    printf("%s%c %.*s%s  %.*s\n", wd_colour_for(stdout, colours[kind]), "-+~"[kind],
           (int)subject.size, subject.data, wd_colour_for(stdout, WD_PLAIN), (int)detail->size,
           detail->data);
    wd_buffer_free(&subject);
}

static void display_side(wd_buffer *out, const wd_data *value, bool exact) {
    if (value) {
        (exact ? wd_display_exact : wd_display_value)(out, value);
    } else {
        wd_buffer_printf(out, "(none)");
    }
}

static void print_change(const wd_difference *difference, wd_buffer *path, const wd_data *before,
                         const wd_data *after) {
    wd_buffer old = {0}, new = {0};
    display_side(&old, before, false);
    display_side(&new, after, false);
    /* A change past the digits that people are shown must still be seen. */
    bool exact = wd_bytes_equal(wd_buffer_bytes(&old), wd_buffer_bytes(&new));
    wd_buffer_printf(path, ": ");
    display_side(path, before, exact);
    wd_buffer_printf(path, " -> ");
    display_side(path, after, exact);
    print_line(difference, path);
    wd_buffer_free(&old);
    wd_buffer_free(&new);
}

static void print_changes(const wd_difference *difference, wd_buffer *path, const wd_data *before,
                          const wd_data *after);

static void print_part(const wd_difference *difference, wd_buffer *path, const wd_data *key,
                       const wd_data *before, const wd_data *after) {
    size_t start = path->size;
    wd_buffer_append(path, ".", start > 0);
    wd_display_cell(path, key);
    print_changes(difference, path, before, after);
    path->size = start;
}

static void print_changes(const wd_difference *difference, wd_buffer *path, const wd_data *before,
                          const wd_data *after) {
    if (before && after && wd_data_equal(before, after)) {
        return;
    }
    if (wd_data_kind_of(before) != WD_DATA_MAP || wd_data_kind_of(after) != WD_DATA_MAP) {
        print_change(difference, path, before, after);
        return;
    }
    for (size_t i = 0; i < wd_data_count(before); i++) {
        const wd_data *key = wd_data_key(before, i);
        print_part(difference, path, key, wd_data_at(before, i), wd_value_under(after, key, i));
    }
    for (size_t i = 0; i < wd_data_count(after); i++) {
        const wd_data *key = wd_data_key(after, i);
        if (!wd_value_under(before, key, i)) {
            print_part(difference, path, key, NULL, wd_data_at(after, i));
        }
    }
}

void wd_difference_print(const wd_difference *difference, bool json) {
    wd_difference_kind kind = wd_difference_kind_of(difference);
    wd_buffer detail = {0};
    if (json) {
        wd_data *record = wd_data_make(
            NULL, "{kind: %s, %s: %p, before: %p, after: %p}", wd_difference_name(kind),
            difference->subject_kind, (const void *)difference->subject,
            (const void *)difference->before, (const void *)difference->after);
        wd_display_json(record);
        wd_data_free(record);
    } else if (kind == WD_CHANGED) {
        print_changes(difference, &detail, difference->before, difference->after);
    } else {
        wd_display_value(&detail, kind == WD_GONE ? difference->before : difference->after);
        print_line(difference, &detail);
    }
    wd_buffer_free(&detail);
}
