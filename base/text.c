#include "base/text.h"

#include <stdio.h>

enum { LONGEST_HINTED = 64 };

/* The length of the sequence that starts here, or zero if it is not a valid one. */
static size_t sequence_bytes(const uint8_t *at, size_t left) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = at[0] >= 0xf8   ? 0
                    : at[0] >= 0xf0 ? 4
                    : at[0] >= 0xe0 ? 3
                    : at[0] >= 0xc0 ? 2
                                    : 0;
    if (length == 0 || length > left) {
        return 0;
    }
    uint32_t point = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

size_t wd_text_valid_bytes(wd_bytes text) {
    const uint8_t *bytes = text.data;
    size_t at = 0;
    while (at < text.size) {
        size_t length = bytes[at] < 0x80 ? 1 : sequence_bytes(bytes + at, text.size - at);
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}

static char lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool wd_text_is_name(wd_bytes text) {
    const char *letters = text.data;
    for (size_t i = 0; i < text.size; i++) {
        char c = lower(letters[i]);
        if (!((c >= 'a' && c <= 'z') || c == '_' || (i > 0 && c >= '0' && c <= '9'))) {
            return false;
        }
    }
    return text.size > 0;
}

/* Insertions, deletions, substitutions and swaps of neighbours, without regard to case. */
static size_t edit_distance(wd_bytes from, wd_bytes to) {
    const char *a = from.data, *b = to.data;
    uint8_t cost[LONGEST_HINTED + 1][LONGEST_HINTED + 1];
    for (size_t i = 0; i <= from.size; i++) {
        for (size_t j = 0; j <= to.size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            best = WD_MIN(best, WD_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = WD_MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[from.size][to.size];
}

static bool begin_alike(wd_bytes a, wd_bytes b) {
    return a.size && b.size && *(const char *)a.data == *(const char *)b.data;
}

/* People seldom mistype the first letter. After that by spelling, whatever the offers' order. */
static bool wins_tie(const wd_hint *hint, wd_bytes name) {
    bool is_alike = begin_alike(name, hint->wrong);
    return is_alike == begin_alike(hint->nearest, hint->wrong)
               ? wd_bytes_compare(name, hint->nearest) < 0
               : is_alike;
}

void wd_hint_offer_bytes(wd_hint *hint, wd_bytes name) {
    size_t longer = WD_MAX(name.size, hint->wrong.size);
    size_t allowed = (longer + 3) / 3;
    if (longer > LONGEST_HINTED || longer - WD_MIN(name.size, hint->wrong.size) > allowed) {
        return;
    }
    size_t distance = edit_distance(hint->wrong, name);

    bool better = !hint->nearest.size || distance < hint->distance ||
                  (distance == hint->distance && wins_tie(hint, name));
    if (distance <= allowed && better) {
        hint->nearest = name;
        hint->distance = distance;
    }
}

void wd_hint_offer(wd_hint *hint, const char *name) {
    wd_hint_offer_bytes(hint, wd_bytes_of(name));
}

const char *wd_hint_words(wd_hint *hint) {
    if (!hint->nearest.size) {
        return "";
    }
    (void)snprintf(hint->words, sizeof hint->words, "; did you mean %.*s?",
                   (int)WD_MIN(hint->nearest.size, LONGEST_HINTED),
                   (const char *)hint->nearest.data);
    return hint->words;
}
