/* Looking names up, for errors and for lists of words. */
#ifndef ENGINE_NAMES_H
#define ENGINE_NAMES_H

#include "base/string_map.h"
#include "worldd/error.h"

/* Fails with WD_NOT_FOUND, suggesting the nearest of these. */
bool wd_fail_unknown(wd_error *error, const char *what, wd_bytes name, const wd_string_map *known);

/* One of these words, which are separated by spaces. */
wd_bytes wd_word_at(const char *words, size_t index);

#endif
