/* A type, its options and a value, then perhaps another type and options to migrate to. What is
 * read can be written, and reads the same again, also from the disk and from an export. */
#include "scene.h"

static const msgpack_object *register_probe(scene *place, wd_bytes type, wd_bytes options) {
    wd_buffer args = {0};
    wd_pack_array(&args, 3);
    wd_pack_text(&args, "Probe");
    wd_pack_packed(&args, type);
    wd_pack_packed(&args, options);
    return scene_ask(place, place->admin, "register", &args);
}

/* method([entity,] {Probe: value}) */
static const msgpack_object *ask_with(scene *place, const char *method,
                                      const msgpack_object *entity, const msgpack_object *value) {
    wd_buffer args = {0};
    wd_pack_array(&args, entity ? 2 : 1);
    if (entity) {
        wd_pack_object(&args, entity);
    }
    wd_pack_map(&args, 1);
    wd_pack_text(&args, "Probe");
    wd_pack_object(&args, value);
    return scene_ask(place, place->admin, method, &args);
}

static const msgpack_object *read_probe(scene *place, const msgpack_object *entity) {
    wd_buffer args = {0};
    wd_pack_array(&args, 1);
    wd_pack_object(&args, entity);
    const msgpack_object *values = scene_ask(place, place->admin, "get", &args);
    WD_CHECK(values && values->via.map.size == 1);
    return &values->via.map.ptr[0].val;
}

static void check_round_trip(scene *place, const msgpack_object *entity) {
    const msgpack_object *value = read_probe(place, entity), *hash = scene_hash(place);
    WD_CHECK(ask_with(place, "expect", entity, value));
    WD_CHECK(ask_with(place, "set", entity, value));
    WD_CHECK(packed_alike(value, read_probe(place, entity)));
    WD_CHECK(packed_alike(hash, scene_hash(place)));
}

static void run(wd_bytes input) {
    enum { TYPE, OPTIONS, VALUE, NEXT_TYPE, NEXT_OPTIONS, PART_COUNT };
    wd_bytes parts[PART_COUNT] = {{0}};
    for (size_t i = 0; i < PART_COUNT && packed_take(&input, &parts[i]); i++) {
    }
    scene place = {0};
    scene_open(&place, NULL);
    scene_ask_json(&place, "define_type", "['Vec2', {x: 'f32', y: 'f32'}]");
    scene_ask_json(&place, "define_type", "['Item', {name: 'string', at: 'Vec2', more: 'any'}]");
    scene_ask_json(&place, "define_type", "['Mark', {}]");
    if (register_probe(&place, parts[TYPE], parts[OPTIONS])) {
        scene_ask_json(&place, "subscribe", "[{}, {format: 'packed'}]");
        const msgpack_object *hash = scene_hash(&place);
        const msgpack_object *entity =
            ask_with(&place, "create", NULL, packed_read(parts[VALUE], place.zone));
        WD_CHECK(entity || packed_alike(hash, scene_hash(&place)));
        if (entity) {
            check_round_trip(&place, entity);
            hash = scene_hash(&place);
            if (register_probe(&place, parts[NEXT_TYPE], parts[NEXT_OPTIONS])) {
                check_round_trip(&place, entity);
            } else {
                WD_CHECK(packed_alike(hash, scene_hash(&place)));
            }
            scene_check_reopening(&place);
            scene_check_export(&place);
        }
    }
    scene_close(&place);
}

static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_value_seeds(seeds, "values");
}

const fuzz_target fuzz_values = {"values", run, make_seeds, 4000};
