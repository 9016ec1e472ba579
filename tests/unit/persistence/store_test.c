#include <criterion/criterion.h>
#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "persistence/folder.h"

#define DATA "file:odd ?#% name"
#define LIMITS ((wd_folder_limits){1, UINT64_MAX, 4})
#define MAIN "./" DATA "/main.sqlite"

/* Each test is a process of its own. */
static char root[] = "/tmp/worldd-store-XXXXXX";
static wd_folder *folder;
static wd_store *store;
static wd_error error;
static wd_buffer loaded;
static uint64_t last_sequence;

static void set_up(void) {
    cr_assert(mkdtemp(root) && chdir(root) == 0);
    folder = wd_folder_open(DATA, LIMITS, &error);
    cr_assert(folder, "%s", error.message);
    store = wd_folder_store(folder, "main");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void) {
    wd_store_close(store);
    wd_folder_close(folder);
    wd_buffer_free(&loaded);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(store, .init = set_up, .fini = tear_down, .timeout = 60);

static void reopen(void) {
    wd_store_close(store);
    store = wd_folder_store(folder, "main");
}

/* Each letter of `text` is a part. */
static bool try_write(uint64_t sequence, bool snapshot, const char *label, const char *text) {
    wd_bytes parts[16];
    for (size_t i = 0; text[i]; i++) {
        parts[i] = (wd_bytes){&text[i], 1};
    }
    wd_store_commit commit = {sequence, sequence * 10, snapshot, label, parts, strlen(text)};
    return wd_store_write(store, &commit, &error);
}

static void journal(uint64_t sequence, const char *text) {
    cr_assert(try_write(sequence, false, NULL, text), "%s", error.message);
}

static void snapshot(uint64_t sequence, const char *label, const char *text) {
    cr_assert(try_write(sequence, true, label, text), "%s", error.message);
}

static bool write_zeros(uint64_t sequence, bool is_snapshot, size_t size_bytes) {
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

static const char *load(void) {
    loaded.size = 0;
    wd_buffer_printf(&loaded, "%s", "");
    bool whole = wd_store_load(store, collect, &loaded, &last_sequence, &error);
    return whole ? (char *)loaded.data : error.message;
}

static int keep_first_column(void *answer, int count, char **values, char **names) {
    (void)count, (void)names;
    return snprintf(answer, 64, "%s", values[0]) < 0;
}

static const char *sql(const char *statement) {
    static char answer[64];
    sqlite3 *db;
    cr_assert_eq(sqlite3_open(MAIN, &db), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(db, statement, keep_first_column, answer, NULL), SQLITE_OK);
    sqlite3_close(db);
    return answer;
}

/* The name and content of every file in the data folder. */
static wd_buffer read_folder(void) {
    wd_buffer all = {0};
    struct dirent **entries;
    int count = scandir(DATA, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char path[512];
        (void)snprintf(path, sizeof path, "%s/%s", DATA, entries[i]->d_name);
        FILE *file = entries[i]->d_name[0] == '.' ? NULL : fopen(path, "rb");
        if (file) {
            wd_buffer_printf(&all, "%s", path);
            for (size_t got; (got = fread(wd_buffer_reserve(&all, 65536), 1, 65536, file));) {
                all.size += got;
            }
            (void)fclose(file);
        }
        free(entries[i]);
    }
    free(entries);
    return all;
}

static size_t folder_bytes(void) {
    wd_buffer all = read_folder();
    free(all.data);
    return all.size;
}

static void expect_load_untouched(const char *words) {
    wd_buffer before = read_folder();
    cr_expect(strstr(load(), words), "%s", load());
    reopen();
    wd_buffer after = read_folder();
    cr_expect(wd_bytes_equal(wd_buffer_bytes(&before), wd_buffer_bytes(&after)));
    wd_buffer_free(&before);
    wd_buffer_free(&after);
}

static void write_three_commits(void) {
    snapshot(1, NULL, "ab");
    journal(2, "cd");
    journal(3, "ef");
}

/* Leaves the log beside the file, as a crash does. */
static void crash_after(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    cr_assert_eq(waitpid(child, NULL, 0), child);
    cr_assert_eq(access(MAIN "-wal", F_OK), 0);
}

static void limit_file_size(rlim_t size_bytes) {
    (void)signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_bytes, RLIM_INFINITY}), 0);
}

Test(store, has_no_file_before_the_first_commit) {
    cr_assert_str_eq(load(), "");
    cr_assert_eq(last_sequence, 0);
    cr_assert_eq(folder_bytes(), 0);
}

Test(store, loads_the_newest_snapshot_and_what_follows) {
    journal(1, "a");
    journal(2, "bc");
    cr_assert_str_eq(load(), "a,b,c,");
    snapshot(3, NULL, "de");
    journal(4, "");
    journal(5, "f");
    reopen();
    cr_assert_str_eq(load(), "d,e,f,");
    cr_assert_eq(last_sequence, 5);
}

Test(store, keeps_labelled_snapshots_and_replaces_by_label) {
    snapshot(1, "one", "a");
    journal(2, "b");
    snapshot(3, "two", "c");
    snapshot(4, NULL, "d");
    snapshot(5, "one", "e");
    snapshot(6, NULL, "f");
    cr_assert_str_eq(load(), "f,");
    cr_assert_str_eq(sql("SELECT group_concat(data, '') FROM parts"), "cef");
    cr_assert_str_eq(sql("SELECT group_concat(label || tick) FROM snapshots"), "two30,one50");
}

Test(store, the_same_commit_twice_is_harmless) {
    for (int i = 0; i < 2; i++) {
        snapshot(1, NULL, "ab");
    }
    for (int i = 0; i < 3; i++) {
        journal(2, "c");
        reopen();
    }
    cr_assert_str_eq(load(), "a,b,c,");
}

Test(store, refuses_a_commit_that_is_out_of_step) {
    write_three_commits();
    cr_assert_not(try_write(3, false, NULL, "ex"));
    cr_assert_not(try_write(5, false, NULL, "x"));
    cr_assert_not(try_write(1, true, NULL, "x"));
    cr_assert_str_eq(load(), "a,b,c,d,e,f,");
}

Test(store, disk_use_levels_off) {
    size_t early_bytes = 0;
    for (uint64_t sequence = 1; sequence <= 300; sequence++) {
        cr_assert(write_zeros(sequence, sequence % 10 == 1, 200000));
        early_bytes = sequence == 100 ? folder_bytes() : early_bytes;
    }
    cr_assert_leq(folder_bytes(), early_bytes + early_bytes / 4);
}

Test(store, reads_a_crashed_file_without_touching_it) {
    crash_after(write_three_commits);
    expect_load_untouched("a,b,c,d,e,f,");
    journal(4, "g");
    cr_assert_str_eq(load(), "a,b,c,d,e,f,g,");
}

Test(store, ignores_the_log_of_a_deleted_file) {
    crash_after(write_three_commits);
    cr_assert_eq(unlink(MAIN), 0);
    snapshot(1, NULL, "x");
    cr_assert_str_eq(load(), "x,");
}

Test(store, notices_that_its_file_was_deleted) {
    write_three_commits();
    cr_assert_eq(unlink(MAIN), 0);
    cr_assert_not(try_write(4, false, NULL, "g"));
    cr_assert(strstr(error.message, "main.sqlite was moved or deleted"));
}

static void upgrade_in_the_log(void) {
    write_three_commits();
    sql("PRAGMA user_version = 2");
}

Test(store, refuses_a_newer_format_that_only_the_log_states) {
    crash_after(upgrade_in_the_log);
    expect_load_untouched("main.sqlite has format version 2");
}

Test(store, refuses_what_is_newer_foreign_or_damaged) {
    static const char *const cases[][2] = {
        {"PRAGMA user_version = 7", "main.sqlite has format version 7"},
        {"PRAGMA application_id = 1", "main.sqlite is not a worldd file"},
        {"DROP TABLE parts", "main.sqlite is damaged: no such table"},
        {"DELETE FROM parts", "part 0 of commit 1 is missing"},
        {"DELETE FROM parts WHERE id >> 20 = 2", "part 0 of commit 2 is missing"},
        {"DELETE FROM parts WHERE data = x'66'", "part 1 of commit 3 is missing"},
        {"UPDATE parts SET data = x'00' WHERE data = x'64'", "1 of commit 2 fails its checksum"},
        {"UPDATE parts SET part_count = 1", "part 0 of commit 1 fails its checksum"},
    };
    for (size_t i = 0; i < WD_COUNT(cases); i++) {
        write_three_commits();
        reopen();
        sql(cases[i][0]);
        expect_load_untouched(cases[i][1]);
        cr_assert_eq(unlink(MAIN), 0);
    }
}

Test(store, refuses_a_file_that_was_cut) {
    cr_assert(write_zeros(1, true, 500000));
    for (off_t size = 500000; size; size /= 3) {
        cr_assert_eq(truncate(MAIN, size / 3), 0);
        expect_load_untouched("main.sqlite is ");
    }
}

Test(store, a_full_disk_loses_nothing_and_passes) {
    write_three_commits();
    limit_file_size(1 << 20);
    cr_assert_not(write_zeros(4, true, 2 << 20));
    cr_assert_eq(error.code, WD_STORAGE_ERROR);
    cr_assert_str_eq(load(), "a,b,c,d,e,f,");
    cr_assert_not(write_zeros(4, true, 2 << 20));
    limit_file_size(RLIM_INFINITY);
    cr_assert(write_zeros(4, true, 2 << 20));
    cr_assert_str_eq(load(), ",");
}

Test(store, a_failed_first_commit_leaves_no_file) {
    limit_file_size(1 << 20);
    cr_assert_not(write_zeros(1, true, 2 << 20));
    cr_assert_eq(folder_bytes(), 0);
}

Test(store, a_folder_has_one_holder) {
    cr_assert_null(wd_folder_open(DATA, LIMITS, &error));
    cr_assert(strstr(error.message, DATA " is in use"));
}

Test(store, a_folder_that_was_never_used_goes_again) {
    cr_assert_eq(mkdir("kept", 0777), 0);
    wd_folder *nested = wd_folder_open("kept/a/b/", LIMITS, &error);
    cr_assert_eq(access("kept/a/b", F_OK), 0);
    wd_folder_close(nested);
    cr_assert_neq(access("kept/a", F_OK), 0);
    cr_assert_eq(access("kept", F_OK), 0);
}
