#include <criterion/criterion.h>
#include <stdio.h>

#include "scene.h"
#include "tick.h"

TestSuite(counters, .timeout = 300);

static void wind_on(wd_engine *engine, uint64_t start) {
    engine->state.moment.tick += start;
    engine->state.clock.full_ticks += start;
    engine->state.clock.base_ticks += start;
    engine->state.records.last_order += start;
    engine->state.records.last_serial += start;
    engine->state.records.saves += start;
    engine->rpc.last_session_id += start;
    engine->state.versions.made += start;
    engine->state.versions.committed += start;
    engine->state.versions.durable += start;
    wd_changes_skip(engine->state.world, start);
}

/* Notes what each delta says of entities, and how far its counters are from where they began. */
static void note_deltas(scene *place, uint64_t start, wd_buffer *story) {
    for (wd_bytes rest = wd_buffer_bytes(&place->heard), packed; packed_take(&rest, &packed);) {
        wd_message message;
        cr_assert(wd_message_read(packed_read(packed, place->zone), &message, NULL));
        if (message.kind != WD_NOTIFICATION ||
            !wd_bytes_equal(message.method, wd_bytes_of("delta"))) {
            continue;
        }
        msgpack_object_map delta = message.args->via.array.ptr[0].via.map;
        for (msgpack_object_kv *pair = delta.ptr; pair < delta.ptr + delta.size; pair++) {
            bool counts = wd_object_equals_text(&pair->key, "tick") ||
                          wd_object_equals_text(&pair->key, "seq");
            pair->val.via.u64 -= counts && pair->val.via.u64 >= start ? start : 0;
            wd_pack_object(story, &pair->val);
        }
    }
}

/* Systems, timers, machines, indexes, a subscription and the disk, as the counters pass a limit. */
static wd_buffer play_from(uint64_t start) {
    scene place = {.has_game = true};
    scene_open(&place, scene_usual());
    wind_on(place.engine, start);
    wd_buffer story = {0};
    for (uint64_t round = 1; round <= 60; round++) {
        char call[100];
        (void)snprintf(call, sizeof call, "['heal', {target: 1, amount: %d}, {seq: %" PRIu64 "}]",
                       (int)round, start + round);
        const char *const requests[][2] = {
            {round == 1 ? "subscribe" : "count",
             "[{near: {component: 'Position', at: [0, 0], radius: 9}}]"},
            {"call", call},
            {"send", round % 2 ? "[5, 'Knock']" : "[3, 'Wake', {health: 7}, {seconds: 0.2}]"},
            {"step", "[]"},
        };
        for (size_t i = 0; i < WD_COUNT(requests); i++) {
            const msgpack_object *result = scene_ask_json(&place, requests[i][0], requests[i][1]);
            cr_assert(result);
            note_deltas(&place, start, &story);
            if (i == 0) {
                wd_pack_object(&story, result);
            }
        }
        wd_pack_object(&story, scene_hash(&place));
        scene_check_reopening(&place);
    }
    scene_close(&place);
    return story;
}

Test(counters, nothing_changes_as_they_pass_32_bits) {
    wd_buffer usual = play_from(0);
    cr_assert_gt(usual.size, 3000);
    for (int bits = 31; bits <= 32; bits++) {
        wd_buffer late = play_from((UINT64_C(1) << bits) - 40);
        cr_assert(wd_bytes_equal(wd_buffer_bytes(&usual), wd_buffer_bytes(&late)), "%d bits", bits);
        wd_buffer_free(&late);
    }
    wd_buffer_free(&usual);
}
