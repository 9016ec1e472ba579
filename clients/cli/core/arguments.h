/* From what was typed to the data of a request. A lone "-" for JSON reads standard input. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "core/verb.h"
#include "worldd/client.h"

/* A map of the verb's options that the line has: those among `names`, or with NULL all. A repeated
 * option's lists are joined. */
wd_data *wd_read_options(const wd_verb *verb, const wd_command_line *line, const char *names,
                         wd_error *error);

/* The list to send: the verb's arguments and then, if it takes options, that map. */
wd_data *wd_read_arguments(const wd_verb *verb, const wd_command_line *line, const char *names,
                           wd_error *error);

#endif
