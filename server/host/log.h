/* Standard error, from any thread. An entry is one line, whatever its text holds. */
#ifndef HOST_LOG_H
#define HOST_LOG_H

#include "engine/engine.h"

/* Makes each entry a JSON object. For the start, while there is one thread. */
void wd_log_use_json(void);

/* `world` is NULL for the daemon's own entries. */
void wd_log_text(wd_log_level level, const char *world, wd_bytes text);
void wd_log(wd_log_level level, const char *world, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For what a peer can make happen at will: true at most once a second. `next_ns` starts at zero. */
bool wd_log_is_due(uint64_t *next_ns);

/* "worldd: TEXT", for why the program gives up. */
void wd_log_fatal(const char *text);

#endif
