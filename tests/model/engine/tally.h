/* What has happened, over all runs. */
#ifndef MODEL_TALLY_H
#define MODEL_TALLY_H

#include <stdbool.h>

void tally(const char *what, const char *outcome);
void tally_report(bool must_be_complete);

#endif
