#include "fixture.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

wd_folder *folder;
wd_store *store;
wd_error error;
uint64_t last_sequence;

static char root[] = "/tmp/worldd-store-XXXXXX";
static const char *store_name = "main";
static wd_buffer loaded;

void set_up(void) {
    cr_assert(mkdtemp(root) && chdir(root) == 0);
    folder = wd_folder_open(DATA, LIMITS, &error);
    cr_assert(folder, "%s", error.message);
    store = wd_folder_store(folder, "main");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void tear_down(void) {
    wd_store_close(store);
    wd_folder_close(folder);
    wd_buffer_free(&loaded);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void reopen(void) {
    use_store("main");
}

void use_store(const char *name) {
    wd_store_close(store);
    store = wd_folder_store(folder, name);
    store_name = name;
}

void open_folder(const char *path, wd_folder_limits limits) {
    wd_store_close(store);
    wd_folder_close(folder);
    folder = wd_folder_open(path, limits, &error);
    cr_assert(folder, "%s", error.message);
    store = wd_folder_store(folder, store_name);
}

/* Each letter of `text` is a part. */
bool try_write(uint64_t sequence, bool snapshot, const char *label, const char *text) {
    wd_bytes parts[16];
    for (size_t i = 0; text[i]; i++) {
        parts[i] = (wd_bytes){&text[i], 1};
    }
    wd_store_commit commit = {sequence, sequence * 10, snapshot, label, parts, strlen(text)};
    return wd_store_write(store, &commit, &error);
}

void journal(uint64_t sequence, const char *text) {
    cr_assert(try_write(sequence, false, NULL, text), "%s", error.message);
}

void snapshot(uint64_t sequence, const char *label, const char *text) {
    cr_assert(try_write(sequence, true, label, text), "%s", error.message);
}

bool write_zeros(uint64_t sequence, bool is_snapshot, size_t size_bytes) {
    void *zeros = wd_alloc_zeroed(1, size_bytes);
    wd_store_commit commit = {sequence, 0, is_snapshot, NULL, &(wd_bytes){zeros, size_bytes}, 1};
    bool written = wd_store_write(store, &commit, &error);
    free(zeros);
    return written;
}

static bool collect(void *context, wd_bytes part, wd_error *unused) {
    (void)unused;
    wd_buffer_printf(context, "%.*s,", WD_SHOW(part));
    return true;
}

static void forget_loaded(void) {
    loaded.size = 0;
    wd_buffer_printf(&loaded, "%s", "");
}

const char *load(void) {
    forget_loaded();
    bool whole = wd_store_load(store, collect, &loaded, &last_sequence, &error);
    return whole ? (char *)loaded.data : error.message;
}

const char *load_point(const char *label, uint64_t tick) {
    forget_loaded();
    bool whole = wd_folder_load_point(folder, store_name, label, tick, collect, &loaded, &error);
    return whole ? (char *)loaded.data : error.message;
}

const char *history(void) {
    wd_points points = {0};
    cr_assert(wd_folder_points(folder, store_name, &points, &error), "%s", error.message);
    forget_loaded();
    for (const wd_point *point = points.items; point && point < points.items + points.count;
         point++) {
        wd_buffer_printf(&loaded, "%" PRIu64 "%s%s,", point->tick, point->label ? " " : "",
                         point->label ? point->label : "");
    }
    wd_points_free(&points);
    return (char *)loaded.data;
}
