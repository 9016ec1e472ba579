/* Putting a game into a world, when it opens and on each reload: all of it, or nothing. */
#ifndef ENGINE_INSTALL_H
#define ENGINE_INSTALL_H

#include "game/declarations.h"

/* `is_new`: no game has run in this world, so it skips the migrations and runs `on_create`. */
bool wd_game_start(wd_engine *engine, bool is_new, wd_error *error);

/* Destroys the systems while what they write can still be saved, before the last snapshot. */
void wd_game_stop(wd_engine *engine);
void wd_game_tear_down(wd_engine *engine);

/* report.c: what installing `engine->game` has changed, as a list of texts. */
typedef struct wd_report {
    wd_buffer texts; /* packed, one after another */
    size_t count;
} wd_report;

void wd_report_add(wd_report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void wd_report_schema(wd_report *report, const wd_schema *schema, size_t first_edit);
void wd_report_declarations(wd_report *report, const wd_game *old, const wd_game *new);

#endif
