/* A file for `worldctl import`, or its records already packed. JSON that is read can be written and
 * read again, and a world that is taken is valid, can be played, and exports as itself. */
#include "data/data.h"
#include "scene.h"
#include "transfer/record_file.h"

enum { PACKED = 1, WITH_GAME = 2 };

/* Appends the records, packed. False if the file is refused. */
static bool read_file(wd_bytes text, wd_buffer *records) {
    fuzz_write_file(fuzz_temporary_path("world.jsonl"), text);
    wd_error error = {0};
    wd_record_file *file = wd_record_file_open(fuzz_temporary_path("world.jsonl"), &error);
    fuzz_require(file, &error);
    wd_data *record;
    size_t size_bytes;
    bool ok;
    while ((ok = wd_record_file_next(file, 2048, &record, &size_bytes, &error)) && record) {
        packed_check_json(wd_data_object(record));
        wd_pack_object(records, wd_data_object(record));
        wd_data_free(record);
    }
    WD_CHECK(ok || strstr(error.message, ", line "));
    wd_record_file_close(file);
    return ok;
}

static void play(const fuzz_inputs *parts, bool has_game) {
    scene place = {.has_game = has_game};
    wd_error error;
    if (scene_try_open(&place, parts, &error)) {
        scene_check_export(&place);
        scene_exercise(&place);
        scene_check_reopening(&place);
    } else {
        fuzz_require(has_game, &error); /* only a game may disagree with it */
    }
    scene_close(&place);
}

static bool import(wd_bytes records, bool has_game) {
    scene place = {0};
    scene_open(&place, NULL);
    WD_VECTOR(msgpack_object) list = {0};
    for (wd_bytes record; packed_take(&records, &record);) {
        wd_vector_push(&list, *packed_read(record, place.zone));
    }
    bool taken =
        scene_import(&place, &(msgpack_object){MSGPACK_OBJECT_ARRAY,
                                               .via.array = {(uint32_t)list.count, list.items}});
    if (taken) {
        play(&place.imported, has_game);
    }
    wd_vector_free(&list);
    scene_close(&place);
    return taken;
}

static void run(wd_bytes input) {
    uint8_t mode = fuzz_take_mode(&input);
    wd_buffer records = {0};
    if (mode & PACKED || read_file(input, &records)) {
        import(mode & PACKED ? input : wd_buffer_bytes(&records), mode & WITH_GAME);
    }
    wd_buffer_free(&records);
}

static void make_seeds(fuzz_inputs *seeds) {
    scene place = {.has_game = true};
    scene_open(&place, scene_usual());
    msgpack_object_array records = wd_object_items(scene_export(&place));
    for (int mode = 0; mode <= (PACKED | WITH_GAME); mode++) {
        wd_buffer seed = {0};
        wd_pack_int(&seed, mode);
        for (size_t i = 0; i < records.size; i++) {
            wd_data *record = wd_data_from_object(&records.ptr[i]);
            char *json = wd_data_json(record);
            mode &PACKED ? wd_pack_object(&seed, &records.ptr[i])
                         : wd_buffer_printf(&seed, "%s\n", json);
            free(json);
            wd_data_free(record);
        }
        WD_CHECK(!(mode & PACKED) || import((wd_bytes){seed.data + 1, seed.size - 1}, false));
        wd_vector_push(seeds, seed);
    }
    scene_close(&place);
    fuzz_add_text_seeds(seeds, "import");
}

const fuzz_target fuzz_import = {"import", run, make_seeds, 1500};
