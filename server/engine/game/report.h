/* What installing a game has changed, as the list of texts that `reload` answers with. */
#ifndef ENGINE_GAME_REPORT_H
#define ENGINE_GAME_REPORT_H

#include "game/declarations.h"

typedef struct wd_report {
    wd_buffer texts; /* packed, one after another */
    size_t count;
} wd_report;

void wd_report_add(wd_report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void wd_report_schema(wd_report *report, const wd_schema *schema, size_t first_edit);
void wd_report_declarations(wd_report *report, const wd_game *old, const wd_game *new);

#endif
