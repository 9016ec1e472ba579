#include "output/display.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <wchar.h>

#include "base/text.h"

void wd_display_exact(wd_buffer *out, const wd_data *value) {
    char *json = wd_data_json(value);
    wd_buffer_printf(out, "%s", json);
    free(json);
}

/* JSON's escapes, so that one place decides what is safe; but quotes and backslashes stay. */
void wd_display_text(wd_buffer *out, wd_bytes text) {
    wd_data *string = wd_data_make(NULL, "%.*s", (int)text.size, (const char *)text.data);
    char *json = wd_data_json(string);
    for (const char *at = json + 1; at[1]; at++) {
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        wd_buffer_append(out, at, 1);
    }
    free(json);
    wd_data_free(string);
}

static wd_bytes bytes_of(const wd_data *string) {
    return (wd_bytes){wd_data_text(string), wd_data_size_bytes(string)};
}

/* What an f32 holds gets the few digits that name it as an f32: 0.1, not 0.10000000149011612. */
static void display_float(wd_buffer *out, const wd_data *value) {
    double number = wd_data_float(value);
    if (number == trunc(number) && fabs(number) < 1e15) {
        wd_buffer_printf(out, "%.0f", number);
    } else if (fabs(number) <= FLT_MAX && (float)number == number) {
        char digits[32];
        for (int precision = FLT_DIG; precision <= FLT_DECIMAL_DIG; precision++) {
            (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
            if (strtof(digits, NULL) == number) {
                break;
            }
        }
        wd_buffer_printf(out, "%s", digits);
    } else if (isfinite(number)) {
        /* As many digits as an f32 has, but enough for the milliseconds of a Unix time. */
        double digits = fmin(fmax(FLT_DIG + 1, ceil(log10(fabs(number))) + 3), DBL_DIG);
        wd_buffer_printf(out, "%.*g", (int)digits, number);
    } else {
        wd_buffer_printf(out, "%s", isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
    }
}

static void display_parts(wd_buffer *out, const wd_data *value, const char *brackets) {
    wd_buffer_append(out, brackets, 1);
    for (size_t i = 0; i < wd_data_count(value); i++) {
        wd_buffer_printf(out, "%s", i ? ", " : "");
        const wd_data *key = wd_data_key(value, i);
        if (wd_text_is_name(bytes_of(key))) {
            wd_buffer_printf(out, "%s: ", wd_data_text(key));
        } else if (key) {
            wd_display_value(out, key);
            wd_buffer_printf(out, ": ");
        }
        wd_display_value(out, wd_data_at(value, i));
    }
    wd_buffer_append(out, brackets + 1, 1);
}

void wd_display_value(wd_buffer *out, const wd_data *value) {
    switch (wd_data_kind_of(value)) {
    case WD_DATA_FLOAT: display_float(out, value); break;
    case WD_DATA_LIST: display_parts(out, value, "[]"); break;
    case WD_DATA_MAP: display_parts(out, value, "{}"); break;
    default: wd_display_exact(out, value); break;
    }
}

void wd_display_cell(wd_buffer *out, const wd_data *value) {
    wd_bytes text = bytes_of(value);
    const char *letters = text.data;
    size_t start = out->size;
    if (wd_data_kind_of(value) == WD_DATA_STRING && text.size && letters[0] != ' ' &&
        letters[text.size - 1] != ' ' && strcmp(letters, "-") != 0) {
        wd_display_text(out, text);
        if (out->size - start == text.size) {
            return;
        }
    }
    out->size = start;
    wd_display_value(out, value);
}

size_t wd_display_fit(wd_bytes text, size_t most_columns, size_t *columns) {
    size_t at = 0;
    for (*columns = 0; at < text.size;) {
        wchar_t letter = L'?';
        size_t length =
            mbrtowc(&letter, (const char *)text.data + at, text.size - at, &(mbstate_t){0});
        size_t width = wcwidth(letter) < 0 ? 1 : (size_t)wcwidth(letter);
        if (*columns + width > most_columns) {
            break;
        }
        *columns += width;
        at += length == 0 || length > text.size - at ? 1 : length;
    }
    return at;
}

wd_size_text wd_display_size(double size_bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; size_bytes >= 1024 && unit + 1 < WD_COUNT(units); unit++) {
        size_bytes /= 1024;
    }
    wd_size_text size;
    (void)snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, size_bytes, units[unit]);
    return size;
}

void wd_display_json(const wd_data *value) {
    char *json = wd_data_json(value);
    puts(json);
    free(json);
}
