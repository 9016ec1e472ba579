/* What a store holds, as if it had passed its checksum, and a page of a backup. A world is refused,
 * or else is valid, can be played, and reopens the same. An unfinished backup leaves nothing. */
#include <unistd.h>

#include "persistence/backup.h"
#include "scene.h"

enum { WITH_GAME = 'g', WITHOUT_GAME = 'w', BACKUP_PAGE = 'b' };

static void open_world(wd_bytes part, bool has_game) {
    fuzz_inputs parts = {0};
    fuzz_inputs_add(&parts, part);
    scene place = {.has_game = has_game};
    wd_error error = {0};
    if (scene_try_open(&place, &parts, &error)) {
        scene_exercise(&place);
        scene_check_reopening(&place);
    } else {
        WD_CHECK(error.code && *error.message);
    }
    scene_close(&place);
    fuzz_inputs_free(&parts);
}

static bool write_backup(wd_bytes page) {
    wd_error error;
    wd_backup_writer *writer = wd_backup_writer_open(fuzz_temporary_path("backup"), &error);
    fuzz_require(writer, &error);
    bool written = wd_backup_write(writer, page, &error);
    wd_backup_writer_close(writer);
    WD_CHECK(access(fuzz_temporary_path("backup"), F_OK) != 0);
    return written;
}

static void run(wd_bytes input) {
    uint8_t mode = fuzz_take_mode(&input);
    if (mode == BACKUP_PAGE) {
        write_backup(input);
    } else {
        open_world(input, mode == WITH_GAME);
    }
}

static wd_buffer make_backup_seed(void) {
    wd_error error;
    wd_folder *folder =
        wd_folder_open(fuzz_temporary_path("data"), (wd_folder_limits){4, WD_MIB, 4, 60}, &error);
    fuzz_require(folder && wd_folder_write_secret(folder, "a.secret", wd_bytes_of("s"), &error),
                 &error);
    wd_store *store = wd_folder_store(folder, "main");
    wd_store_commit commit = {.sequence = 1,
                              .tick = 5,
                              .snapshot = true,
                              .label = "kept",
                              .parts = &(wd_bytes){"part", 4},
                              .part_count = 1};
    fuzz_require(wd_store_write(store, &commit, &error), &error);
    wd_buffer seed = {0};
    wd_buffer_append(&seed, &(char){BACKUP_PAGE}, 1);
    fuzz_require(wd_backup_read(folder, &(uint64_t){0}, &seed, &error), &error);
    WD_CHECK(write_backup((wd_bytes){seed.data + 1, seed.size - 1}));
    wd_store_close(store);
    wd_folder_close(folder);
    return seed;
}

static void make_seeds(fuzz_inputs *seeds) {
    const fuzz_inputs *parts = scene_usual();
    for (const char *mode = (char[]){WITH_GAME, WITHOUT_GAME, 0}; *mode; mode++) {
        wd_buffer seed = {0};
        wd_buffer_append(&seed, mode, 1);
        for (size_t i = 0; i < parts->count; i++) {
            wd_buffer_append(&seed, parts->items[i].data, parts->items[i].size);
            fuzz_inputs_add(seeds, wd_buffer_bytes(&seed));
        }
        wd_buffer_free(&seed);
    }
    wd_vector_push(seeds, make_backup_seed());
}

const fuzz_target fuzz_blobs = {"blobs", run, make_seeds, 2000};
