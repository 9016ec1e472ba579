/* What the command line asks of a benchmark. */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include "core/verb.h"
#include "token/key.h"
#include "worldd/client.h"

typedef struct wd_plan {
    uint64_t players, seed;
    double ramp_seconds, duration_seconds, call_rate_hz, timeout_seconds;

    const char *world, *name, *role, *audience;
    wd_key *secret; /* NULL unless tokens are to be minted */
    bool guests, ack_applied;

    /* The first three may hold placeholders. */
    wd_data *join_args;    /* NULL for none */
    wd_data *call;         /* [command, args], or NULL */
    wd_data *subscription; /* [query, options], or NULL */
    wd_data *avatar_has;   /* a list of components; NULL if no avatar is needed */
} wd_plan;

/* Free it after a failure too. */
bool wd_plan_read(wd_plan *plan, const wd_verb *verb, const wd_command_line *line, wd_error *error);
void wd_plan_free(wd_plan *plan);

/* Release it with free(). NULL without a secret. */
char *wd_plan_token(const wd_plan *plan, const char *identity, const char *role);

#endif
