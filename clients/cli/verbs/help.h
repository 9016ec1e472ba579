#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "core/verb.h"

void wd_help_overview(FILE *out);
void wd_help_verb(const wd_verb *verb);

#endif
