/* Messages on standard error: what went wrong, and what to do next. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "core/verb.h"
#include "worldd/client.h"

/* Control characters in it are escaped. */
void wd_report(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each returns the exit status. `verb` and `refusal` may be NULL. */
int wd_report_usage(const wd_verb *verb, const wd_error *error);
int wd_report_failure(const wd_command_line *line, const wd_error *error, const wd_data *refusal);

#endif
