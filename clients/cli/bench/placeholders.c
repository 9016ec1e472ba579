#include "bench/placeholders.h"

#include <math.h>

#include "base/buffer.h"
#include "base/random.h"

static const double LARGEST_BOUND = 1e15;

/* What is between the brackets of NAME(...); no bytes if the text is not that. */
static wd_bytes bracketed(const char *text, const char *name) {
    size_t start = strlen(name), size = strlen(text);
    bool matches = strncmp(text, name, start) == 0 && text[start] == '(' && text[size - 1] == ')';
    return matches ? (wd_bytes){text + start + 1, size - start - 2} : (wd_bytes){0};
}

static wd_data *number_or_string(const char *text, size_t size) {
    wd_data *number = wd_data_parse(text, size, NULL);
    if (wd_data_kind_of(number) == WD_DATA_INTEGER || wd_data_kind_of(number) == WD_DATA_FLOAT) {
        return number;
    }
    wd_data_free(number);
    return wd_data_make(NULL, "%.*s", (int)size, text);
}

static double read_bound(const char *text, const char *end, bool whole) {
    wd_data *data = number_or_string(text, (size_t)(end - text));
    bool fits = wd_data_kind_of(data) == WD_DATA_INTEGER ||
                (!whole && wd_data_kind_of(data) == WD_DATA_FLOAT);
    double bound = wd_data_float(data);
    wd_data_free(data);
    return fits && fabs(bound) <= LARGEST_BOUND ? bound : NAN;
}

static wd_data *draw(wd_bytes range, bool whole, double fraction) {
    const char *start = range.data, *dots = strstr(start, "..");
    double low = dots ? read_bound(start, dots, whole) : NAN;
    double high = dots ? read_bound(dots + 2, start + range.size, whole) : NAN;
    if (!(low <= high)) {
        return NULL;
    }
    return whole ? wd_data_make(NULL, "%lld", (long long)(low + floor(fraction * (high - low + 1))))
                 : wd_data_make(NULL, "%f", low + fraction * (high - low));
}

static wd_data *pick(wd_bytes choices, double fraction) {
    const char *choice = choices.data, *end = choice + choices.size;
    size_t count = 1;
    for (const char *at = choice; at < end; at++) {
        count += *at == '|';
    }
    for (size_t skipped = (size_t)(fraction * (double)count); skipped; skipped--) {
        choice += strcspn(choice, "|") + 1;
    }
    return number_or_string(choice, WD_MIN(strcspn(choice, "|"), (size_t)(end - choice)));
}

static wd_data *value_of(const char *name, wd_placeholder_values *values) {
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {{"player", values->player}, {"avatar", values->avatar}, {"seq", values->seq}};
    values->used_avatar |= strcmp(name, "avatar") == 0;
    for (size_t i = 0; i < WD_COUNT(numbers); i++) {
        if (strcmp(name, numbers[i].name) == 0) {
            return wd_data_make(NULL, "%" PRIu64, numbers[i].value);
        }
    }
    if (*name == '$' || strcmp(name, "identity") == 0) {
        return wd_data_make(NULL, "%s", *name == '$' ? name : values->identity);
    }
    wd_bytes ints = bracketed(name, "int"), floats = bracketed(name, "float");
    wd_bytes choices = bracketed(name, "pick");
    double fraction = wd_random_next(&values->random);
    if (ints.size || floats.size) {
        return draw(ints.size ? ints : floats, ints.size, fraction);
    }
    return choices.size ? pick(choices, fraction) : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the JSON, which its reader limits */
wd_data *wd_placeholders_fill(const wd_data *data, wd_placeholder_values *values, wd_error *error) {
    const char *text = wd_data_text(data);
    if (wd_data_kind_of(data) == WD_DATA_STRING && *text == '$') {
        wd_data *value = value_of(text + 1, values);
        if (!value) {
            wd_fail(error, WD_BAD_REQUEST,
                    "'%s' is none of $player, $identity, $avatar, $seq, $int(1..6), "
                    "$float(0..0.5) and $pick(a|b); write $$ for a $",
                    text);
        }
        return value;
    }
    size_t count = wd_data_count(data), filled = 0;
    if (count == 0) {
        return wd_data_copy(data);
    }
    wd_data **items = wd_alloc_zeroed(count, sizeof *items);
    const char **keys = wd_alloc_zeroed(count, sizeof *keys);
    for (; filled < count; filled++) {
        keys[filled] = wd_data_text(wd_data_key(data, filled));
        items[filled] = wd_placeholders_fill(wd_data_at(data, filled), values, error);
        if (!items[filled]) {
            break;
        }
    }
    wd_data *whole = filled < count                          ? NULL
                     : wd_data_kind_of(data) == WD_DATA_LIST ? wd_data_list(items, count)
                                                             : wd_data_map(keys, items, count);
    while (filled) {
        wd_data_free(items[--filled]);
    }
    free(items);
    free(keys);
    return whole;
}
