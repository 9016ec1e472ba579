/* A game of parallel systems. With PLAIN, the same as ordinary systems, to compare it with. */
#include <worldd/module.h>

typedef struct vec2 {
    float x, y;
} vec2;

#ifdef PLAIN
#define SYSTEM(name)                                                                               \
    static bool name(wd_module_call *call, wd_iter *iter, const wd_batch *batch, wd_error *error)
#define RUNS(function, ...) .each = (function)
#define BATCH batch
#define ID(name) wd_component_find(call->world, name)
#define READ(name) wd_iter_read(iter, ID(name))
#define WRITE(name) wd_iter_write(iter, ID(name))
#define GET(entity, name) wd_entity_get(call->world, entity, ID(name))
#define ADD(entity, name, value) wd_entity_set(call->world, entity, WD_VALUES({ID(name), value}), 0)
#define REMOVE(entity, name) wd_entity_remove(call->world, entity, WD_COMPONENTS(ID(name)), 0)
#define DESTROY(entity) wd_entity_destroy(call->world, entity, 0)
#define BEAR(place)                                                                                \
    wd_entity_create(call->world,                                                                  \
                     WD_VALUES({ID("Place"), place}, {ID("Pace"), 0}, {ID("Wear"), 0}), 0)
#else
#define SYSTEM(name) static bool name(wd_chunk *call, wd_error *error)
#define RUNS(function, ...) .parallel = (function), __VA_ARGS__
#define BATCH call->batch
#define READ(name) wd_chunk_read(call, name)
#define WRITE(name) wd_chunk_write(call, name)
#define GET(entity, name) wd_chunk_get(call, entity, name)
#define ADD(entity, name, value) wd_chunk_set(call, entity, name, value)
#define REMOVE(entity, name) wd_chunk_remove(call, entity, name)
#define DESTROY(entity) wd_chunk_destroy(call, entity)
#define BEAR(place)                                                                                \
    wd_chunk_create(call, WD_NAMED_VALUES({"Place", place}, {"Pace", 0}, {"Wear", 0}))
#endif

/* It is slow on purpose, so that a small herd is worth spreading. */
static uint32_t dice(wd_entity entity, double time_seconds, uint32_t sides) {
    uint64_t bits = entity * 7919 + (uint64_t)(time_seconds * 1000);
    for (int i = 0; i < 40; i++) {
        bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U + 1;
    }
    return (uint32_t)(bits >> 32) % sides;
}

#define DICE(row, sides) dice(BATCH->entities[row], call->time_seconds, sides)

SYSTEM(walk) {
    (void)error;
    vec2 *place = WRITE("Place");
    const vec2 *pace = READ("Pace");
    WD_EACH_ROW (row, BATCH) {
        place[row].x += DICE(row, 3) ? pace[row].x * (float)call->dt_seconds : 0;
        place[row].y += pace[row].y * (float)call->dt_seconds;
    }
    return true;
}

SYSTEM(follow) {
    (void)error;
    vec2 *pace = WRITE("Pace");
    const wd_entity *leader = READ("Leader");
    WD_EACH_ROW (row, BATCH) {
        const vec2 *there = GET(leader[row], "Place");
        pace[row].x = there && DICE(row, 2) ? there->x / 64 : pace[row].x;
    }
    return true;
}

/* In some ticks it fails on a few entities, and in some with none to blame. */
SYSTEM(wear) {
    uint32_t *wear = WRITE("Wear");
    WD_EACH_ROW (row, BATCH) {
        wear[row] += DICE(row, 20) == 0;
        if (DICE(row, 9001) == 1) {
            call->culprit = DICE(row, 4) ? BATCH->entities[row] : 0;
            return wd_fail(error, WD_BAD_VALUE, "worn out at %u", wear[row]);
        }
    }
    return true;
}

/* A second Crown makes its queue fail. It bears none then, as the two forms spend ids differently.
 */
SYSTEM(breed) {
    (void)error;
    uint32_t *age = WRITE("Age");
    const vec2 *place = READ("Place");
    bool crowns = (int)(call->time_seconds * 10 + 0.5) % 5 == 3;
    WD_EACH_ROW (row, BATCH) {
        wd_entity entity = BATCH->entities[row];
        if (age) {
            age[row]++;
        }
        switch (DICE(row, 200)) {
        case 0: DESTROY(entity); break;
        case 1: crowns ? (void)ADD(entity, "Crown", NULL) : (void)BEAR(&place[row]); break;
        case 2: ADD(entity, "Resting", NULL); break;
        case 3: REMOVE(entity, "Resting"); break;
        case 4: ADD(entity, "Leader", &BATCH->entities[0]); break;
        case 5: REMOVE(entity, "Age"); break;
        default: break;
        }
    }
    return true;
}

SYSTEM(tire) {
    (void)error;
    float *stamina = WRITE("Stamina");
    WD_EACH_ROW (row, BATCH) {
        stamina[row] -= (float)DICE(row, 2) * (float)call->dt_seconds;
    }
    return true;
}

WD_MODULE(module, error) {
    const wd_field_def fields[] = {WD_FIELD(vec2, x, "f32"), WD_FIELD(vec2, y, "f32")};
    const wd_type_def type = {
        .name = "Pair", .fields = fields, .field_count = 2, .size_bytes = sizeof(vec2)};
    const wd_module_system_def systems[] = {
        {"walk", .all = WD_NAMES("Place", "Pace"), .none = WD_NAMES("Resting"),
         RUNS(walk, .reads = WD_NAMES("Pace"), .writes = WD_NAMES("Place"))},
        {"follow", .all = WD_NAMES("Pace", "Leader"),
         RUNS(follow, .reads = WD_NAMES("Leader", "Place"), .writes = WD_NAMES("Pace"))},
        {"wear", .all = WD_NAMES("Wear"), RUNS(wear, .writes = WD_NAMES("Wear"))},
        {"breed", .all = WD_NAMES("Place"),
         RUNS(breed, .reads = WD_NAMES("Place"), .writes = WD_NAMES("Age"), .queues = true)},
        {"tire", .all = WD_NAMES("Stamina"), .every_ticks = 2,
         RUNS(tire, .writes = WD_NAMES("Stamina"))},
    };
    bool ok = wd_module_type(module, &type, error);
    for (size_t i = 0; ok && i < sizeof systems / sizeof *systems; i++) {
        ok = wd_module_system(module, &systems[i], error);
    }
    return ok;
}
