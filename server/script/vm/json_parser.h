/* Every text that RFC 8259 allows. jansson refuses some: \u0000 in a key, integers past 2^63, and
 * halves of surrogate pairs. */
#ifndef VM_JSON_PARSER_H
#define VM_JSON_PARSER_H

#include "base/arena.h"
#include "protocol/object.h"

enum { WD_JSON_DEPTH = 1000 };

/* A repeated key is kept each time. An integer that fits 64 bits is exact, and half a surrogate
 * pair is U+FFFD. A message begins "at line 1, column 2: ". */
bool wd_json_parse(wd_bytes text, wd_arena *arena, msgpack_object *value, wd_error *error);

#endif
