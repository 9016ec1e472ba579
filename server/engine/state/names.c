#include "state/names.h"

#include "base/error_fields.h"
#include "base/text.h"
#include "protocol/object.h"

bool wd_fail_unknown(wd_error *error, const char *what, wd_bytes name, const wd_string_map *known) {
    wd_hint hint = {.wrong = name};
    wd_string_map_hint(known, &hint);
    return wd_fail_named(error, WD_NOT_FOUND, what, name, "there is no %s '%.*s'%s", what,
                         WD_SHOW(name), wd_hint_words(&hint));
}

wd_bytes wd_word_at(const char *words, size_t index) {
    wd_bytes word;
    while (wd_next_word(&words, &word) && index--) {
    }
    return word;
}
