#include <stdio.h>

#include "fuzz.h"

const char *fuzz_flag(int argc, char **argv, const char *prefix) {
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], prefix, strlen(prefix)) == 0) {
            return argv[i] + strlen(prefix);
        }
    }
    return NULL;
}

const fuzz_target *fuzz_choose(int argc, char **argv) {
#define FUZZ_ADDRESS(name) &fuzz_##name,
#define FUZZ_NAME(name) " " #name
    static const fuzz_target *const targets[] = {FUZZ_TARGETS(FUZZ_ADDRESS)};
    const char *name = fuzz_flag(argc, argv, "--target=");
    const char *copy = fuzz_flag(argc, argv, "--folder=");
    fuzz_use_folder(copy ? copy : FUZZ_FOLDER);
    for (size_t i = 0; name && i < WD_COUNT(targets); i++) {
        if (strcmp(name, targets[i]->name) == 0) {
            return targets[i];
        }
    }
    (void)fputs("give --target=NAME, one of:" FUZZ_TARGETS(FUZZ_NAME) "\n", stderr);
    exit(2);
}
