/* define_type and register, as both the wire and a game's declarations use them. */
#ifndef ENGINE_DECLARING_H
#define ENGINE_DECLARING_H

#include "methods/call.h"

/* Between wd_edit_begin and wd_edit_end. Each reads the call's arguments. */
bool wd_declare_type(wd_call *call);
wd_component wd_declare_component(wd_call *call, wd_component id); /* zero for any id */

/* Reads a map of fields into `def`, in the scratch arena. */
bool wd_call_fields(wd_call *call, const msgpack_object *fields, wd_type_def *def);

/* A registration as `schema` and the visitor `describe` show it; with a `kind`, as a record. */
void wd_pack_registration(wd_buffer *out, const wd_schema *schema,
                          const wd_registration *registration, const char *kind);

#endif
