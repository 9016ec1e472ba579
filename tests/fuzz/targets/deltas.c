/* Deltas, packed or plain, into a copy of the C SDK. The callbacks tell of exactly the rows that it
 * holds, and the seeds, which an engine wrote, are all accepted. */
#include "core/delta.h"
#include "scene.h"

static void on_enter(void *user, uint64_t entity, const wd_data *values) {
    free(wd_data_json(values));
    *(uint64_t *)user += wd_hash_mix(entity);
}

static void on_change(void *user, uint64_t entity, const char *component, const wd_data *value) {
    WD_CHECK(user && entity && component);
    free(wd_data_json(value));
}

static void on_leave(void *user, uint64_t entity, const wd_data *values, bool destroyed) {
    (void)destroyed;
    free(wd_data_json(values));
    *(uint64_t *)user -= wd_hash_mix(entity);
}

static uint64_t sum_of_rows(const wd_rows *rows) {
    uint64_t sum = 0;
    for (size_t i = 0; i < rows->rows.count; i++) {
        const wd_row *row = &rows->rows.items[i];
        WD_CHECK(wd_rows_find(rows, row->entity) == row);
        sum += wd_hash_mix(row->entity);
    }
    return sum;
}

static bool apply_all(wd_bytes input) {
    uint64_t told = 0;
    wd_copy_def def = {
        .user = &told, .on_enter = on_enter, .on_change = on_change, .on_leave = on_leave};
    wd_rows rows = {0};
    wd_layout layout = {0};
    wd_copy_status status = {0};
    msgpack_zone *zone = msgpack_zone_new(4096);
    bool applied = true;
    for (wd_bytes packed, bytes; applied && packed_take(&input, &packed);) {
        const msgpack_object *delta = packed_read(packed, zone);
        applied = wd_object_text(delta, &bytes)
                      ? wd_packed_apply(bytes, &layout, zone, &rows, &status)
                      : wd_plain_apply(delta, &rows, &status);
        if (applied && status.complete) {
            wd_rows_end_first_set(&rows);
        }
        wd_rows_tell(&rows, &def);
        WD_CHECK(told == sum_of_rows(&rows));
    }
    wd_rows_free(&rows);
    wd_layout_free(&layout);
    msgpack_zone_free(zone);
    return applied;
}

static void run(wd_bytes input) {
    apply_all(input);
}

static void keep_deltas(scene *place, wd_buffer *seed) {
    for (wd_bytes rest = wd_buffer_bytes(&place->heard), packed; packed_take(&rest, &packed);) {
        wd_message message;
        WD_CHECK(wd_message_read(packed_read(packed, place->zone), &message, NULL));
        if (message.kind == WD_NOTIFICATION &&
            !wd_bytes_equal(message.method, wd_bytes_of("event"))) {
            wd_pack_object(seed, message.args->via.array.ptr);
        }
    }
}

static void make_seeds(fuzz_inputs *seeds) {
    static const char *const subscriptions[] = {
        "[{}, {format: 'packed'}]",
        "[{all: ['Position']}, {format: 'packed', select: ['Position', 'Elf']}]",
        "[{any: ['Bag', 'Notes']}, {format: 'packed', select: ['Bag', 'Notes']}]",
        "[{all: ['Position']}, {select: ['Position', 'Elf', 'Health']}]",
    };
    static const char *const requests[][2] = {
        {"step", "[2]"},
        {"call", "['heal', {target: 3}, {seq: 4}]"},
        {"remove", "[3, ['Elf', 'Health']]"},
        {"set", "[7, {Bag: {path: [{}, {y: 1e30}]}, Notes: [1, {b: null}]}]"},
        {"remove", "[4, ['Position']]"},
        {"destroy", "[2]"},
        {"register", "['Late', 'u32']"},
        {"step", "[1]"},
    };
    for (size_t i = 0; i < WD_COUNT(subscriptions); i++) {
        scene place = {.has_game = true};
        scene_open(&place, scene_usual());
        wd_buffer seed = {0};
        WD_CHECK(scene_ask_json(&place, "subscribe", subscriptions[i]));
        keep_deltas(&place, &seed);
        for (size_t j = 0; j < WD_COUNT(requests); j++) {
            WD_CHECK(scene_ask_json(&place, requests[j][0], requests[j][1]));
            keep_deltas(&place, &seed);
        }
        WD_CHECK(seed.size && apply_all(wd_buffer_bytes(&seed)));
        wd_vector_push(seeds, seed);
        scene_close(&place);
    }
}

const fuzz_target fuzz_deltas = {"deltas", run, make_seeds, 20000};
