/* Parallel systems that watch one another's threads, and one that breaks the rules. */
#include <stdatomic.h>
#include <time.h>
#include <worldd/module.h>

static atomic_int writing, reading, overlaps, arrived[2];

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

static bool stay(atomic_int *mine, const atomic_int *theirs) {
    ++*mine;
    nap();
    overlaps += *theirs > 0;
    --*mine;
    return true;
}

static bool write_a(wd_chunk *chunk, wd_error *error) {
    (void)chunk, (void)error;
    return stay(&writing, &reading);
}

static bool read_a(wd_chunk *chunk, wd_error *error) {
    (void)chunk, (void)error;
    return stay(&reading, &writing);
}

static bool count_overlaps(wd_module_call *call, const void *args, wd_error *error) {
    (void)args;
    return wd_module_result(call, "i32", &(int){overlaps}, error);
}

/* Neither returns until the other has begun. */
static bool meet(wd_chunk *chunk, wd_error *error) {
    int side = *(const int *)chunk->context;
    arrived[side] = 1;
    for (int naps = 0; !arrived[!side] && naps < 100000; naps++) {
        nap();
    }
    return arrived[!side] || wd_fail(error, WD_BAD_VALUE, "nobody came");
}

static bool draw(wd_chunk *chunk, wd_error *error) {
    (void)error;
    double(*drawn)[2] = wd_chunk_write(chunk, "Drawn");
    WD_EACH_ROW (row, chunk->batch) {
        drawn[row][0] = wd_chunk_random(chunk, row);
        drawn[row][1] = wd_chunk_random(chunk, row);
    }
    return true;
}

static bool stray(wd_chunk *chunk, wd_error *error) {
    uint8_t *how = wd_chunk_write(chunk, "Stray");
    wd_entity entity = chunk->batch->entities[0];
    switch (how[0]++) {
    case 0: ((float *)wd_chunk_write(chunk, "Stamina"))[WD_BATCH_ROWS - 1] = 1; break;
    case 1: how[0] += *(const uint8_t *)wd_chunk_read(chunk, "Health"); break;
    case 2: how[0] += *(const uint8_t *)wd_chunk_get(chunk, entity, "Helth"); break;
    case 3: how[0] += *(const uint8_t *)wd_chunk_get(chunk, entity, "Stray"); break;
    case 4: wd_chunk_destroy(chunk, entity); break;
    case 5: wd_chunk_random(chunk, chunk->batch->count); break;
    case 6: return false;
    case 7: wd_chunk_set(chunk, entity, "Name", &(void *){NULL}); break;
    case 8: wd_chunk_remove(chunk, entity, "Nmae"); break;
    default: wd_chunk_set(chunk, entity, "@parent", NULL); break;
    }
    return error != NULL;
}

WD_MODULE(module, error) {
    static int sides[] = {0, 1};
    const char *const *a = WD_NAMES("A"), *const *meeting = WD_NAMES("Meeting");
    const char *const *drawn = WD_NAMES("Drawn"), *const *strays = WD_NAMES("Stray");
    const wd_module_system_def systems[] = {
        {"write_a", .all = a, .parallel = write_a, .writes = a},
        {"read_a", .all = a, .parallel = read_a, .reads = a},
        {"left", .all = meeting, .context = &sides[0], .parallel = meet, .reads = meeting},
        {"right", .all = meeting, .context = &sides[1], .parallel = meet, .reads = meeting},
        {"draw", .all = drawn, .parallel = draw, .writes = drawn},
        {"stray", .all = strays, .none = WD_NAMES("Goblin"), .parallel = stray,
         .reads = WD_NAMES("Stamina"), .writes = strays},
        {"stray_queue", .all = WD_NAMES("Stray", "Goblin"), .parallel = stray, .writes = strays,
         .queues = true},
    };
    bool ok = wd_module_command(
        module, &(wd_module_command_def){.name = "overlaps", .run = count_overlaps}, error);
    for (size_t i = 0; ok && i < sizeof systems / sizeof *systems; i++) {
        ok = wd_module_system(module, &systems[i], error);
    }
    return ok;
}
