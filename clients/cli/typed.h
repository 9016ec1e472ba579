/* From what was typed to data. */
#ifndef CLI_TYPED_H
#define CLI_TYPED_H

#include "command_line.h"
#include "worldd/client.h"

/* Reads `text` as the parameter of that name. A lone "-" for JSON reads standard input. */
wd_data *wd_typed_value(wd_bytes name, const char *text, wd_error *error);

/* A map of those among `names` that the line has as flags. A repeated flag's lists are joined. */
wd_data *wd_typed_flags(const wd_command_line *line, const char *names, wd_error *error);

#endif
