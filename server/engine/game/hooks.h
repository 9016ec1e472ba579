/* Running the hooks that a game has declared. */
#ifndef ENGINE_HOOKS_H
#define ENGINE_HOOKS_H

#include "game/declarations.h"
#include "state/failures.h"

/* Runs one, all or nothing, and reports its failure. */
bool wd_hook_run(wd_runtime *runtime, const wd_hook *hook, const wd_hook_call *call,
                 wd_error *error);

/* Runs those of a kind that have no name, until one fails. */
bool wd_hooks_run(wd_runtime *runtime, wd_hook_kind kind, const wd_hook_call *call,
                  wd_error *error);

/* Runs `first` and those after it, each by itself, but for any that `failure` has as handled. If
 * one fails, or there is none, this notes `failure` and returns false. */
bool wd_handlers_run(wd_runtime *runtime, const wd_hook *first, const wd_hook_call *call,
                     const wd_failure *failure);

#endif
