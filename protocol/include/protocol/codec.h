/* Typed values, to and from MessagePack. */
#ifndef PROTOCOL_CODEC_H
#define PROTOCOL_CODEC_H

#include "protocol/limits.h"
#include "protocol/object.h"
#include "schema/schema.h"

/* Who wrote the MessagePack, and so what it may hold. */
typedef struct wd_decoder {
    wd_schema *schema;
    const wd_limits *limits;

    /* Lua has one kind of table and one kind of string, so an empty map passes for a list and str
     * for bin. Its floats may be NaN or infinite, and past 2^53 they are no integers. */
    bool from_script;
    bool from_player;
    size_t depth; /* of what is decoded, within a stored value */

    /* NULL outside a batch. The entities that it has made so far, which -1, -2 and so on stand for.
     */
    const wd_entity *created;
    size_t created_count;
} wd_decoder;

/* Writes what `object` gives over `value`, which must be a valid value and stays one even if this
 * fails. What is left out or nil stays as it was. `mask`, if not NULL, gets 0xff for each byte that
 * was given. `name` begins the path in a message. */
bool wd_decode_value(const wd_decoder *decoder, const wd_type *type, const msgpack_object *object,
                     const char *name, void *value, uint8_t *mask, wd_error *error);

/* For a command's arguments, once `object` has been decoded: fails, naming it, if a field or item
 * at any depth is left out or nil, unless `defaults` has it or nil is a value of its type. */
bool wd_decode_check_complete(const wd_type *type, const msgpack_object *object,
                              const msgpack_object *defaults, const char *name, wd_error *error);

/* Appends the one form that all equal values share: the shortest integers, 64-bit floats, and maps
 * sorted by key. Nil appends nothing. `depth` is how deep it lies within a stored value. */
bool wd_decode_any(const wd_decoder *decoder, const msgpack_object *object, const char *name,
                   size_t depth, wd_buffer *out, wd_error *error);

/* An id or a batch's stand-in; nil gives zero. Fails with `code`. */
bool wd_decode_entity(const wd_decoder *decoder, const msgpack_object *object, const char *name,
                      wd_code code, wd_entity *entity, wd_error *error);

/* A name, an id or {type: NAME}. */
const wd_registration *wd_decode_component(const wd_schema *schema, const msgpack_object *object,
                                           wd_error *error);

/* The items of a list. From a script an empty map is one too. */
bool wd_decode_list(const wd_decoder *decoder, const msgpack_object *object,
                    msgpack_object_array *list);

/* A tag encodes as true, and an object as nil. */
void wd_encode_value(wd_buffer *out, const wd_type *type, const void *value);

/* A struct's fields, as a map from name to type. */
void wd_encode_fields(wd_buffer *out, const wd_type *type);

#endif
