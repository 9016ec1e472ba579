/* The last resort for a loop that stops turning, as in a native system that never returns.
 *
 * It ends the process, which loses nothing acknowledged and lets a supervisor start another. */
#ifndef HOST_WATCHDOG_H
#define HOST_WATCHDOG_H

#include <stdint.h>
#include <uv.h>

typedef struct wd_watchdog wd_watchdog;

wd_watchdog *wd_watchdog_start(uv_loop_t *loop, uint64_t patience_seconds);

/* Its memory goes with the loop's next turn. */
void wd_watchdog_stop(wd_watchdog *watchdog);

#endif
