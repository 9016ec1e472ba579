#include "output/progress.h"

#include <time.h>

#include "base/buffer.h"
#include "output/terminal.h"

static const double QUIET_SECONDS = 0.4, FRAME_SECONDS = 0.1;

double wd_seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

wd_progress wd_progress_begin(const char *doing, const char *unit) {
    double now = wd_seconds_now();
    return (wd_progress){.doing = doing,
                         .unit = unit,
                         .enabled = wd_terminal_is_smart(stderr),
                         .began_seconds = now,
                         .next_seconds = now + QUIET_SECONDS};
}

void wd_progress_draw(wd_progress *progress) {
    if (!progress->enabled || wd_seconds_now() < progress->next_seconds) {
        return;
    }
    wd_buffer text = {0};
    wd_buffer_printf(&text, "%s: ", progress->doing);
    if (progress->total) {
        wd_buffer_printf(&text, "%" PRIu64 "%%, ",
                         WD_MIN(100 * progress->done / progress->total, 100));
    }
    if (progress->unit) {
        wd_buffer_printf(&text, "%" PRIu64 " %s, ", progress->count, progress->unit);
    }
    wd_buffer_printf(&text, "%.1f s", wd_seconds_now() - progress->began_seconds);

    /* A line that wrapped could not be erased. */
    size_t columns = wd_terminal_size_of(stderr).columns;
    (void)fflush(stdout);
    (void)fprintf(stderr, "\r%.*s\033[K", (int)(columns ? columns - 1 : text.size), text.data);
    wd_buffer_free(&text);
    progress->drawn = true;
    progress->next_seconds = wd_seconds_now() + FRAME_SECONDS;
}

void wd_progress_erase(wd_progress *progress) {
    if (progress->drawn) {
        (void)fputs("\r\033[K", stderr);
        progress->drawn = false;
    }
}
