/* Running a game's Lua tests. */
#ifndef SCRIPT_TESTING_H
#define SCRIPT_TESTING_H

#include <stdio.h>

#include "engine/engine.h"

/* Runs the tests that the Lua files under `directory`/tests declare, each in a new world made from
 * `def`, and writes a line for each to `out`. Fails if one does, or if there are none. */
bool wd_script_test(const char *directory, const wd_engine_def *def, FILE *out, wd_error *error);

#endif
