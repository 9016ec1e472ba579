/* A verb's arguments, from its words and flags. */
#ifndef CLI_METHOD_ARGS_H
#define CLI_METHOD_ARGS_H

#include "verbs.h"
#include "worldd/client.h"

/* The list to send. `options` names the flags that go into its last item, a map. */
wd_data *wd_method_args(const wd_verb *verb, const wd_command_line *line, const char *options,
                        wd_error *error);

#endif
