/* For worldctl, which parses a long file one record at a time. It is not installed. */
#ifndef CLIENT_JSON_H
#define CLIENT_JSON_H

#include "base/buffer.h"
#include "worldd/client.h"

/* As wd_data_parse, for text that begins at that line and column of a file. An error that has the
 * field `line` begins with its place in the file. */
wd_data *wd_json_parse_part(wd_bytes json, uint64_t line, uint64_t column, wd_error *error);

#endif
