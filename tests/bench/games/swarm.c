/* Parallel systems for the `workers` workload: the bare move, and one that computes. */
#include <math.h>
#include <worldd/module.h>

typedef struct vec2 {
    float x, y;
} vec2;

static void advance(vec2 *restrict position, const vec2 *restrict velocity, const wd_batch *batch,
                    float dt) {
    for (uint32_t row = 0; row < batch->count; row++) {
        position[row].x += velocity[row].x * dt;
        position[row].y += velocity[row].y * dt;
    }
}

static bool move_plainly(wd_module_call *call, wd_iter *iter, const wd_batch *batch,
                         wd_error *error) {
    (void)error;
    advance(wd_iter_write(iter, wd_component_find(call->world, "Position")),
            wd_iter_read(iter, wd_component_find(call->world, "Velocity")), batch,
            (float)call->dt_seconds);
    return true;
}

static bool move(wd_chunk *chunk, wd_error *error) {
    (void)error;
    advance(wd_chunk_write(chunk, "Position"), wd_chunk_read(chunk, "Velocity"), chunk->batch,
            (float)chunk->dt_seconds);
    return true;
}

static bool wander(wd_chunk *chunk, wd_error *error) {
    (void)error;
    vec2 *position = wd_chunk_write(chunk, "Position");
    WD_EACH_ROW (row, chunk->batch) {
        float heading = (float)(wd_chunk_random(chunk, row) * 2 * M_PI);
        position[row].x += cosf(heading);
        position[row].y += sinf(heading);
    }
    return true;
}

WD_MODULE(module, error) {
    const wd_field_def fields[] = {WD_FIELD(vec2, x, "f32"), WD_FIELD(vec2, y, "f32")};
    const wd_type_def type = {
        .name = "Vec2", .fields = fields, .field_count = 2, .size_bytes = sizeof(vec2)};
    const char *const *both = WD_NAMES("Position", "Velocity");
    const char *const *position = WD_NAMES("Position"), *const *velocity = WD_NAMES("Velocity");
    const wd_module_system_def systems[] = {
        {"move_plainly", .all = both, .each = move_plainly},
        {"move", .all = both, .parallel = move, .reads = velocity, .writes = position},
        {"wander", .all = position, .parallel = wander, .writes = position},
    };
    bool ok = wd_module_type(module, &type, error);
    for (size_t i = 0; ok && i < sizeof systems / sizeof *systems; i++) {
        ok = wd_module_system(module, &systems[i], error);
    }
    return ok;
}
