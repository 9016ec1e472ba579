/* libFuzzer's entry points. --write-seeds=DIR starts a corpus. */
#include <limits.h>
#include <stdio.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t most_bytes);

static const fuzz_target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    target = fuzz_choose(*argc, *argv);
    const fuzz_inputs *seeds = fuzz_seeds(target);
    const char *corpus = fuzz_flag(*argc, *argv, "--write-seeds=");
    for (size_t i = 0; corpus && i < seeds->count; i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/seed-%zu", corpus, i);
        fuzz_write_file(path, wd_buffer_bytes(&seeds->items[i]));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    target->run((wd_bytes){data, size_bytes});
    return 0;
}

/* Most changes of a byte only break the framing, so most mutations here keep it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned seed) {
    if (seed % 3 == 0) {
        return LLVMFuzzerMutate(data, size_bytes, most_bytes);
    }
    uint64_t random = seed;
    wd_buffer input = {0};
    wd_buffer_append(&input, data, size_bytes);
    if (!fuzz_mutate_values(&input, fuzz_seeds(target), &random)) {
        fuzz_mutate_bytes(&input, fuzz_seeds(target), &random);
    }
    if (input.size && input.size <= most_bytes) {
        memcpy(data, input.data, size_bytes = input.size);
    }
    wd_buffer_free(&input);
    return size_bytes;
}
