/* The whole terminal, for a view that redraws itself. A signal that kills gives it back too. */
#ifndef CLI_SCREEN_H
#define CLI_SCREEN_H

#include <stdbool.h>

/* False, and nothing changes, unless standard output is a terminal. */
bool wd_screen_enter(void);
void wd_screen_leave(void);

void wd_screen_clear(void);

/* Returns the key that was pressed meanwhile, or zero. */
char wd_screen_wait(int wait_ms);

#endif
