/* Checking text, and suggesting the name that was probably meant. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

/* How many of the leading bytes are valid UTF-8. */
size_t wd_text_valid_bytes(wd_bytes text);

static inline bool wd_text_is_utf8(wd_bytes text) {
    return wd_text_valid_bytes(text) == text.size;
}

/* Whether it matches [A-Za-z_][A-Za-z0-9_]*. */
bool wd_text_is_name(wd_bytes text);

static inline bool wd_text_ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) &&
           strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

/* Start with `{.wrong = name}`, offer every right name, then ask for the words. */
typedef struct wd_hint {
    wd_bytes wrong;
    wd_bytes nearest;
    size_t distance;
    char words[96];
} wd_hint;

void wd_hint_offer(wd_hint *hint, const char *name);
void wd_hint_offer_bytes(wd_hint *hint, wd_bytes name);

/* "; did you mean Health?", or "" if nothing was close. */
const char *wd_hint_words(wd_hint *hint);

#endif
