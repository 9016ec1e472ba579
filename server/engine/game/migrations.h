/* A game's migrations: of its data, its pending messages and its mail.
 *
 * Data and messages lie in one world, so each migration rewrites them once, as the game loads. A
 * letter may be anywhere at that moment, and its sender and receiver do not migrate in the same
 * instant. So its postmark lists the migrations that it has been through, and whichever world holds
 * it applies those that are missing. */
#ifndef ENGINE_MIGRATIONS_H
#define ENGINE_MIGRATIONS_H

#include "game/report.h"
#include "state/letter.h"

bool wd_migrations_are_pending(const wd_runtime *runtime);

/* Runs those that are pending or, without `runs`, only records them. The caller undoes a failure.
 */
bool wd_migrations_run(wd_runtime *runtime, bool runs, wd_report *report, wd_error *error);

/* Brings a letter up to date with this world's game. It then points into the scratch arena. */
bool wd_letter_migrate(wd_runtime *runtime, wd_letter *letter, wd_error *error);

/* Whether a later version of this world's game wrote it, in a shape that is not yet known here. */
bool wd_letter_is_from_future(wd_runtime *runtime, const wd_letter *letter);

#endif
