/* A token's claims, as a game gets them. */
#ifndef GATE_CLAIMS_H
#define GATE_CLAIMS_H

#include <jansson.h>

#include "base/buffer.h"

/* False if it has more than `depth` levels of lists and maps. */
bool wd_claims_pack(json_t *value, uint64_t depth, wd_buffer *out);

#endif
