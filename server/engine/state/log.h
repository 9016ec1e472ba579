/* A world's log: passed to the host at a bounded rate, and the recent lines kept for `logs`. */
#ifndef ENGINE_LOG_H
#define ENGINE_LOG_H

#include "base/map.h"
#include "engine/host.h"

typedef struct wd_state wd_state;

enum { WD_KEPT_LINES = 1000 };

typedef struct wd_log_line {
    uint64_t tick;
    wd_log_level level;
    wd_buffer text;
} wd_log_line;

typedef struct wd_log {
    WD_VECTOR(wd_log_line) lines; /* a ring */
    uint64_t line_count;
    uint64_t second, lines_this_second, dropped;
    bool is_holding;
    wd_buffer held;        /* each line's u32 level and sized text */
    wd_map lines_by_payer; /* this second */
} wd_log;

void wd_log_write(wd_state *state, wd_log_level level, wd_bytes text);
void wd_log_printf(wd_state *state, wd_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says how many lines were dropped, once their second is over. */
void wd_log_catch_up(wd_state *state);

/* For work that will be done again if it goes well: its lines wait, and are written or not. */
void wd_log_hold(wd_state *state);
void wd_log_release(wd_state *state, bool writes);
void wd_log_free(wd_log *log);

#endif
