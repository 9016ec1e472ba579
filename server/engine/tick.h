/* The top of an engine: its layers side by side, and the order in which a tick uses them.
 *
 * Only the files of this folder see all of them. Each layer is given pointers to those that it
 * uses, and none calls upwards: see docs/architecture.md. */
#ifndef ENGINE_TICK_H
#define ENGINE_TICK_H

#include "engine/engine.h"
#include "rpc/rpc.h"

struct wd_engine {
    wd_state state;
    wd_ops ops;
    wd_runtime runtime;
    wd_publisher publisher;
    wd_saver saver;
    wd_mail mail;
    wd_rpc rpc;

    /* How it was opened. */
    wd_loader loader;
    wd_origin origin;
    wd_buffer create_args;
    bool may_be_behind; /* commits after the stored ones may have been lost */
    bool is_reopening;  /* it finishes a restore that a crash cut short */

    wd_cursor swept;
    bool sleeps;     /* its ticks would do nothing, so they are only counted, when it wakes */
    bool is_leaving; /* it stops in order to go on elsewhere */
    bool is_reload_prepared; /* since it was last held */
};

/* For game code that has run between ticks, since that mark. What it wrote becomes a version, which
 * clients are told of and the next commit saves. */
void wd_tick_make_version(wd_engine *engine, wd_mark since);

/* Sends the deltas that are due, and then the events. */
void wd_tick_publish(wd_engine *engine);

#endif
