/* Putting another state in a world's place: `restore` and `import`.
 *
 * The old engine writes a *legacy*, which is what does not go back. The new one reads that after
 * the point or the export, and refuses to start if the two do not fit. */
#ifndef ENGINE_REPLACEMENT_H
#define ENGINE_REPLACEMENT_H

#include "requests/call.h"

/* Has the host put `source` in the world's place. `reuses_ids`: for other entities. */
bool wd_replacement_import(wd_call *call, wd_engine *source, bool reuses_ids);

/* The tick of the last import that gave this world's ids to other entities, or zero. */
uint64_t wd_replacement_reused_ids_at(const wd_engine *engine);

/* Reads the terms that end a legacy's first record, and empties the namespaces that the rest fills.
 */
bool wd_replacement_read_terms(wd_engine *engine, wd_reader *in);

/* At every start. */
bool wd_replacement_open(wd_engine *engine, wd_error *error);

#endif
