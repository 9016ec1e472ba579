/* Fuzz targets, one for each parser of ours. One program holds them all: libfuzzer.c drives it in a
 * build with WORLDD_FUZZ, and replay.c in any other. A target aborts when a property fails. */
#ifndef FUZZ_H
#define FUZZ_H

#include "base/buffer.h"
#include "worldd/error.h"

typedef WD_VECTOR(wd_buffer) fuzz_inputs;

typedef struct fuzz_target {
    const char *name;
    void (*run)(wd_bytes input);
    void (*make_seeds)(fuzz_inputs *seeds);
    size_t replay_mutations; /* about a second's worth */
} fuzz_target;

#define FUZZ_TARGETS(X)                                                                            \
    X(requests) X(values) X(queries) X(deltas) X(blobs) X(web) X(tokens) X(import) X(lua) X(flags)
#define FUZZ_DECLARE(name) extern const fuzz_target fuzz_##name;
FUZZ_TARGETS(FUZZ_DECLARE)

enum { FUZZ_LARGEST_INPUT_BYTES = 16384 };

/* Reads --target=NAME, and --folder=DIR for a copy of this folder. Exits if there is no such. */
const fuzz_target *fuzz_choose(int argc, char **argv);
const char *fuzz_flag(int argc, char **argv, const char *prefix);

/* The target's own seeds, then the inputs in findings/NAME. They last as long as the program. */
const fuzz_inputs *fuzz_seeds(const fuzz_target *target);

void fuzz_use_folder(const char *path);

/* Of a file in this folder, and in a temporary one. Each lasts until the next call. */
const char *fuzz_path(const char *name);
const char *fuzz_temporary_path(const char *name);

wd_buffer fuzz_read_file(const char *path);
void fuzz_write_file(const char *path, wd_bytes content);

/* Each paragraph of seeds/NAME.txt is a seed. As text, `\xHH` is a byte and `\r` a return; as
 * values, each line is JSON as the C SDK reads it, and is packed. */
void fuzz_add_text_seeds(fuzz_inputs *seeds, const char *name);
void fuzz_add_value_seeds(fuzz_inputs *seeds, const char *name);

void fuzz_inputs_add(fuzz_inputs *inputs, wd_bytes bytes);
void fuzz_inputs_free(fuzz_inputs *inputs);

/* Both splice in parts of `donors`. The first is false if the input is not MessagePack.
 */
bool fuzz_mutate_values(wd_buffer *input, const fuzz_inputs *donors, uint64_t *random);
void fuzz_mutate_bytes(wd_buffer *input, const fuzz_inputs *donors, uint64_t *random);

/* Takes the first byte, by which an input chooses what is done with the rest. */
uint8_t fuzz_take_mode(wd_bytes *input);

/* Takes from one to nine bytes. */
wd_bytes fuzz_take_piece(wd_bytes *input, uint64_t *random);

bool fuzz_contains(wd_bytes bytes, const char *text);

/* Aborts with the error's message unless `ok`. */
void fuzz_require(bool ok, const wd_error *error);

#endif
