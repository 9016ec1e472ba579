/* What reading and writing JSON share. A value that JSON lacks is a map with one key:
 *
 *     {"$bytes": base64}    {"$float": "nan" | "inf" | "-inf"}
 *     {"$ext": [type, base64]}    {"$map": [[key, value], ...]} */
#ifndef CLIENT_JSON_FORM_H
#define CLIENT_JSON_FORM_H

#include <locale.h>

#include "base/arena.h"
#include "data/data.h"

/* The "C" locale: a game may have chosen one whose decimal point is a comma. */
locale_t wd_json_locale(void);

/* Whether a reader would take it for one of the forms above. */
bool wd_json_is_form(const msgpack_object *map);

/* Turns such a map into the value that it stands for. Returns NULL, or what the form should be. */
const char *wd_json_read_form(msgpack_object *map, wd_arena *arena);

#endif
