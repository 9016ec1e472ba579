/* Runs a target without libFuzzer: on the files named, or else on its seeds and findings and then
 * on --mutations=N of those, which follow from --seed=N. */
#include <stdio.h>

#include "fuzz.h"
#include "random.h"

/* In a block of its own size, so that ASan sees a read past the end. */
static void run_exactly(const fuzz_target *target, const wd_buffer *input) {
    void *copy = wd_alloc(WD_MAX(input->size, 1));
    if (input->size) {
        memcpy(copy, input->data, input->size);
    }
    target->run((wd_bytes){copy, input->size});
    free(copy);
}

static void run_mutations(const fuzz_target *target, uint64_t count, uint64_t random) {
    const fuzz_inputs *seeds = fuzz_seeds(target);
    wd_buffer input = {0};
    for (uint64_t done = 0; done < count; done++) {
        const wd_buffer *seed = &seeds->items[random_below(&random, seeds->count)];
        input.size = 0;
        wd_buffer_append(&input, seed->data, seed->size);
        do {
            if (random_one_in(&random, 5) || !fuzz_mutate_values(&input, seeds, &random)) {
                fuzz_mutate_bytes(&input, seeds, &random);
            }
        } while (random_one_in(&random, 2));
        fuzz_write_file(fuzz_temporary_path("input"), wd_buffer_bytes(&input));
        run_exactly(target, &input);
    }
    wd_buffer_free(&input);
}

static uint64_t number_flag(int argc, char **argv, const char *prefix, uint64_t usual) {
    const char *text = fuzz_flag(argc, argv, prefix);
    return text ? strtoull(text, NULL, 10) : usual;
}

int main(int argc, char **argv) {
    const fuzz_target *target = fuzz_choose(argc, argv);
    bool has_files = false;
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-') {
            wd_buffer input = fuzz_read_file(argv[i]);
            run_exactly(target, &input);
            wd_buffer_free(&input);
            has_files = true;
        }
    }
    if (has_files) {
        return 0;
    }
    const fuzz_inputs *seeds = fuzz_seeds(target);
    (void)fprintf(stderr, "An input that fails is left in %s\n", fuzz_temporary_path("input"));
    for (size_t i = 0; i < seeds->count; i++) {
        fuzz_write_file(fuzz_temporary_path("input"), wd_buffer_bytes(&seeds->items[i]));
        run_exactly(target, &seeds->items[i]);
    }
    uint64_t mutations = number_flag(argc, argv, "--mutations=", target->replay_mutations);
    run_mutations(target, mutations, number_flag(argc, argv, "--seed=", 1));
    printf("%s: %zu seeds and %zu mutations passed\n", target->name, seeds->count,
           (size_t)mutations);
    return 0;
}
