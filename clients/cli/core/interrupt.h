/* Stopping tidily, for a verb that would otherwise leave something behind. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include "worldd/error.h"

/* From now on Ctrl-C, SIGTERM, a hang-up and a closed pipe only make the check below fail, and cut
 * short a read or write that waits. A second Ctrl-C or SIGTERM ends the process at once. A file
 * that passes the limit on sizes fails as on a full disk. */
void wd_interrupt_defer(void);

bool wd_interrupt_check(wd_error *error);

/* Dies of the signal that came, if one did, which is what a shell's loop stops for. */
void wd_interrupt_obey(void);

#endif
