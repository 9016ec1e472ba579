#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "verbs.h"

void wd_help_overview(FILE *out);
void wd_help_verb(const wd_verb *verb);

/* One line. */
void wd_help_usage(FILE *out, const wd_verb *verb);

/* Such as "get ENTITY [COMPONENTS]". */
void wd_help_synopsis(FILE *out, const wd_verb *verb);
wd_spelling wd_help_capitals(wd_bytes name);

#endif
