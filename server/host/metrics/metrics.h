/* Every world's figures, for Prometheus.
 *
 * A world posts them from its own thread after it has done something, and a scrape only joins what
 * was posted. So a scrape waits for no shard, and an idle world costs nothing. */
#ifndef HOST_METRICS_H
#define HOST_METRICS_H

#include "engine/engine.h"
#include "token/token.h"

typedef struct wd_metrics wd_metrics;
typedef struct wd_world_metrics wd_world_metrics;

wd_metrics *wd_metrics_create(void);
void wd_metrics_destroy(wd_metrics *metrics);

/* The text format, for the worlds that `token` opens, or for all if it is NULL. Any thread. */
void wd_metrics_write(wd_metrics *metrics, bool is_healthy, const wd_token *token, wd_buffer *out);

/* A family that has one figure for the whole daemon. */
void wd_metrics_write_one(wd_buffer *out, const char *name, const char *help, uint64_t figure);

wd_world_metrics *wd_metrics_add_world(wd_metrics *metrics, const char *name);
void wd_metrics_remove_world(wd_world_metrics *world);

/* For the world's thread, after each advance. `engine` is NULL while the world is closed. If it is
 * too soon to post again, this returns when to call again; else WD_NEVER. */
uint64_t wd_metrics_post(wd_world_metrics *world, wd_engine *engine, bool is_healthy,
                         uint64_t now_ns);

#endif
