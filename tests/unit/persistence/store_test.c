#include <dirent.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

TestSuite(store, .init = set_up, .fini = tear_down, .timeout = 60);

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
            while (!feof(file) && !ferror(file)) {
                all.size += fread(wd_buffer_reserve(&all, 65536), 1, 65536, file);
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
    needs_folder();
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
    cr_assert_str_eq(history(), "30 two,50 one,60,");
    cr_assert(database || !strcmp(sql("SELECT group_concat(data, '') FROM parts"), "cef"));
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

Test(store, a_dropped_label_leaves_an_automatic_point) {
    set_limits((wd_folder_limits){16, UINT64_MAX, 4, 60});
    snapshot(1, "one", "a");
    snapshot(2, "two", "b");
    wd_store_commit commit = {.sequence = 3, .tick = 30, .snapshot = true, .dropped_label = "one"};
    cr_assert(wd_store_write(store, &commit, &error), "%s", error.message);
    cr_assert_str_eq(history(), "10,20 two,30,");
}

Test(store, a_long_journal_and_a_large_commit_come_back_whole) {
    cr_assert(write_zeros(1, true, 9 << 20));
    for (uint64_t sequence = 2; sequence <= 80; sequence++) {
        journal(sequence, "abcdefghijklmno");
    }
    cr_assert_eq(strlen(load()), 1 + 79 * 30);
    cr_assert_eq(last_sequence, 80);
}

Test(store, is_listed_from_its_first_commit_until_it_is_dropped) {
    wd_store_names names = {0};
    cr_assert(wd_backend_list(backend, &names, &error) && names.count == 0);
    snapshot(1, "kept", "a");
    use_store("b");
    journal(1, "b");
    cr_assert(wd_backend_drop(backend, "main", lease_of("main"), &error), "%s", error.message);
    cr_assert(wd_backend_drop(backend, "never", (wd_store_lease){0}, &error), "%s", error.message);
    cr_assert(wd_backend_list(backend, &names, &error) && names.count == 1);
    cr_assert_str_eq(names.items[0], "b");
    wd_store_names_free(&names);
    reopen();
    cr_assert_str_eq(load(), "");
    cr_assert_str_eq(history(), "");
}

Test(store, disk_use_levels_off) {
    needs_folder();
    size_t early_bytes = 0;
    for (uint64_t sequence = 1; sequence <= 300; sequence++) {
        cr_assert(write_zeros(sequence, sequence % 10 == 1, 200000));
        early_bytes = sequence == 100 ? folder_bytes() : early_bytes;
    }
    cr_assert_leq(folder_bytes(), early_bytes + early_bytes / 4);
}

Test(store, reads_a_crashed_file_without_touching_it) {
    needs_folder();
    crash_after(write_three_commits);
    expect_load_untouched("a,b,c,d,e,f,");
    journal(4, "g");
    cr_assert_str_eq(load(), "a,b,c,d,e,f,g,");
}

Test(store, a_log_shows_a_file_to_be_missing_unless_it_was_being_dropped) {
    needs_folder();
    crash_after(write_three_commits);
    cr_assert_eq(rename(MAIN, "away"), 0);
    expect_load_untouched("main.sqlite is missing");
    cr_assert_not(try_write(1, true, NULL, "x"));
    cr_assert_eq(rename("away", MAIN ".new"), 0);
    snapshot(1, NULL, "x");
    cr_assert_str_eq(load(), "x,");
}

Test(store, saves_a_deleted_file_again_or_else_asks_for_a_snapshot) {
    needs_folder();
    write_three_commits();
    cr_assert_eq(unlink(MAIN), 0);
    journal(4, "g");
    cr_assert_str_eq(load(), "a,b,c,d,e,f,g,");

    journal(5, "h");
    cr_assert_eq(truncate(MAIN "-wal", 0), 0);
    cr_assert_not(try_write(6, false, NULL, "i"));
    cr_assert_eq(error.code, WD_NOT_FOUND);
    snapshot(6, NULL, "x");
    cr_assert_str_eq(load(), "x,");
    cr_assert_eq(access(MAIN ".replaced-1", F_OK), 0);
}

Test(store, a_point_is_deleted_with_no_commit) {
    snapshot(1, "one", "a");
    snapshot(2, "two", "b");
    snapshot(3, "three", "c");
    journal(4, "d");
    cr_assert(wd_backend_delete_point(backend, "main", lease_of("main"), "one", &error) &&
                  wd_backend_delete_point(backend, "main", lease_of("main"), "three", &error),
              "%s", error.message);
    cr_assert_str_eq(history(), "20 two,30,");
    cr_assert_str_eq(load(), "c,d,");
    cr_assert_str_eq(database ? ask_database("SELECT count(*) FROM worldd_parts")
                              : sql("SELECT count(*) FROM parts"),
                     "3");
}

static void upgrade_in_the_log(void) {
    write_three_commits();
    sql("PRAGMA user_version = 3");
}

Test(store, refuses_a_newer_format_that_only_the_log_states) {
    needs_folder();
    crash_after(upgrade_in_the_log);
    expect_load_untouched("main.sqlite has format version 3");
}

Test(store, refuses_what_is_newer_foreign_or_damaged) {
    needs_folder();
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
    needs_folder();
    cr_assert(write_zeros(1, true, 500000));
    for (off_t size = 500000; size; size /= 3) {
        cr_assert_eq(truncate(MAIN, size / 3), 0);
        expect_load_untouched("main.sqlite is ");
    }
}

Test(store, a_full_disk_loses_nothing_and_passes) {
    needs_folder();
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
    needs_folder();
    limit_file_size(1 << 20);
    cr_assert_not(write_zeros(1, true, 2 << 20));
    cr_assert_eq(folder_bytes(), 0);
}

Test(store, a_folder_has_one_holder) {
    needs_folder();
    cr_assert_null(wd_folder_open(DATA, LIMITS, &error));
    cr_assert(strstr(error.message, DATA " is in use"));
}

Test(store, a_folder_that_was_never_used_goes_again) {
    needs_folder();
    cr_assert_eq(mkdir("kept", 0777), 0);
    wd_folder *nested = wd_folder_open("kept/a/b/", LIMITS, &error);
    cr_assert_eq(access("kept/a/b", F_OK), 0);
    wd_folder_close(nested);
    cr_assert_neq(access("kept/a", F_OK), 0);
    cr_assert_eq(access("kept", F_OK), 0);
}

Test(store, the_folder_lists_and_drops_its_stores) {
    needs_folder();
    crash_after(write_three_commits);
    use_store("a");
    snapshot(1, NULL, "x");
    cr_assert(wd_folder_write_secret(folder, "b.sqlite.new", wd_bytes_of(""), &error));
    wd_store_names names = {0};
    cr_assert(wd_folder_list(folder, &names, &error));
    cr_assert_eq(names.count, 2);
    cr_assert_str_eq(names.items[0], "a");
    cr_assert_str_eq(names.items[1], "main");
    wd_store_names_free(&names);

    cr_assert_eq(unlink(DATA "/b.sqlite.new"), 0);
    cr_assert(wd_folder_drop(folder, "main", &error) && wd_folder_drop(folder, "a", &error));
    cr_assert(wd_folder_drop(folder, "never", &error));
    cr_assert_eq(folder_bytes(), 0);
}

Test(store, more_stores_than_descriptors_take_turns) {
    needs_folder();
    enum { STORES = 30, SPARE_DESCRIPTORS = 8 };
    int first_free = dup(0);
    close(first_free);
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    rlim_t enough = first_free + LIMITS.open_stores * WD_DESCRIPTORS_PER_STORE + SPARE_DESCRIPTORS;
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){enough, limit.rlim_max}), 0);
    wd_store *stores[STORES], *main_store = store;
    for (int i = 0; i < STORES; i++) {
        stores[i] = wd_folder_store(folder, (char[]){(char)('A' + i), '\0'});
    }
    for (int turn = 0; turn < 3 * STORES; turn++) {
        store = stores[turn % STORES];
        journal(turn / STORES + 1, (char[]){(char)('a' + turn / STORES), '\0'});
    }
    for (int i = 0; i < STORES; i++) {
        store = stores[i];
        cr_assert_str_eq(load(), "a,b,c,");
        wd_store_close(store);
    }
    store = main_store;
}
