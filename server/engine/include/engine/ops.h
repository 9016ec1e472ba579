/* Every operation on a world. See ops/ops.h. */
#ifndef ENGINE_ALL_OPS_H
#define ENGINE_ALL_OPS_H

#include "ops/events.h"
#include "ops/mail.h"
#include "ops/messages.h"
#include "ops/players.h"
#include "ops/reads.h"
#include "ops/writes.h"

#endif
