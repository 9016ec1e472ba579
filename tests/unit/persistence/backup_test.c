#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "persistence/backup.h"

#define COPY "copies/file:copy"

enum { PAGEFUL_BYTES = 5 << 20 };

static wd_backup_writer *writer;
static uint64_t ticket;

TestSuite(backup, .init = set_up, .fini = tear_down, .timeout = 60);

static void copy_page(void) {
    wd_buffer page = {0};
    cr_assert(wd_backend_read_backup(backend, &ticket, &page, &error), "%s", error.message);
    cr_assert(wd_backup_write(writer, wd_buffer_bytes(&page), &error), "%s", error.message);
    wd_buffer_free(&page);
}

static void begin(const char *path) {
    writer = wd_backup_writer_open(path, &error);
    cr_assert(writer, "%s", error.message);
    copy_page();
}

static size_t finish(void) {
    while (ticket) {
        copy_page();
    }
    size_t count;
    cr_assert(wd_backup_finish(writer, &count, &error), "%s", error.message);
    wd_backup_writer_close(writer);
    return count;
}

/* The first page ends after the first commit. */
static void write_two_pages(void) {
    cr_assert(write_zeros(1, true, PAGEFUL_BYTES));
    snapshot(2, "kept", "ab");
    journal(3, "");
    journal(4, "c");
}

Test(backup, is_the_folder_as_it_began_whatever_is_committed_meanwhile) {
    write_two_pages();
    use_store("other");
    journal(1, "x");
    wd_buffer kept = {0};
    cr_assert(wd_backend_secret(backend, "guests", wd_bytes_of("hush"), &kept, &error) &&
              wd_backend_secret(backend, "guests", wd_bytes_of("other"), &kept, &error));
    cr_assert(wd_bytes_equal(wd_buffer_bytes(&kept), wd_bytes_of("hushhush")));
    wd_buffer_free(&kept);
    begin(COPY);
    cr_assert(ticket);
    use_store("late");
    journal(1, "z");
    reopen();
    snapshot(5, "kept", "d");
    snapshot(6, NULL, "e");
    cr_assert_eq(finish(), 2);
    snapshot(7, NULL, "f");
    cr_assert_str_eq(history(), "50 kept,70,");

    open_folder(COPY, LIMITS);
    cr_assert_str_eq(history(), "0,20 kept,");
    journal(5, "g");
    cr_assert_str_eq(load(), "a,b,c,g,");
    use_store("other");
    cr_assert_str_eq(load(), "x,");
    struct stat secret;
    cr_assert_eq(stat(COPY "/guests.secret", &secret), 0);
    cr_assert(secret.st_size == 4 && (secret.st_mode & 0777) == 0600);
}

Test(backup, leaves_out_a_store_that_is_dropped_meanwhile) {
    needs_folder();
    write_two_pages();
    begin(COPY);
    cr_assert(wd_folder_drop(folder, "main", &error));
    snapshot(1, NULL, "new");
    cr_assert_eq(finish(), 0);
    cr_assert_neq(access(COPY "/main.sqlite", F_OK), 0);
}

static void expect_ended(uint64_t old_ticket, const char *words) {
    wd_buffer page = {0};
    cr_assert_not(wd_backend_read_backup(backend, &old_ticket, &page, &error));
    cr_assert(error.code == WD_CONFLICT && strstr(error.message, words), "%s", error.message);
    wd_buffer_free(&page);
}

Test(backup, gives_way_to_a_newer_one) {
    write_two_pages();
    begin(COPY);
    wd_backup_writer_close(writer);
    cr_assert_neq(access("copies", F_OK), 0);
    uint64_t old_ticket = ticket;
    ticket = 0;
    begin(COPY);
    expect_ended(old_ticket, "another begins");
    cr_assert_eq(finish(), 1);
}

Test(backup, that_is_left_idle_stops_holding_history) {
    set_limits((wd_folder_limits){1, UINT64_MAX, 4, .backup_idle_seconds = 0});
    write_two_pages();
    begin(COPY);
    snapshot(5, NULL, "d");
    cr_assert_str_eq(history(), "20 kept,50,");
    expect_ended(ticket, "backup_idle_seconds");
    wd_backup_writer_close(writer);
}

Test(backup, refuses_a_page_that_was_changed_or_cut) {
    snapshot(1, NULL, "a");
    wd_buffer page = {0};
    cr_assert(wd_backend_read_backup(backend, &ticket, &page, &error));
    const uint8_t *name = memmem(page.data, page.size, "main", 4);
    /* The version, the name, and the part. */
    const size_t places[] = {0, (size_t)(name - page.data) + 1, page.size - 5};
    for (size_t i = 0; i <= WD_COUNT(places); i++) {
        uint8_t *changed = memcpy(wd_alloc(page.size), page.data, page.size);
        size_t size = page.size, count;
        if (i < WD_COUNT(places)) {
            changed[places[i]] = '/';
        } else {
            size -= 4;
        }
        writer = wd_backup_writer_open(COPY, &error);
        cr_assert_not(wd_backup_write(writer, (wd_bytes){changed, size}, &error) &&
                      wd_backup_finish(writer, &count, &error));
        cr_assert(strstr(error.message, i ? "garbled" : "format version 47"), "%s", error.message);
        wd_backup_writer_close(writer);
        cr_assert_neq(access("copies", F_OK), 0);
        free(changed);
    }
    wd_buffer_free(&page);
}

static atomic_bool stopping;
static atomic_int rounds;

/* Each round commits to a and then to b, as mail does. */
static void *commit_in_turn(void *stores) {
    for (uint64_t sequence = 1; !stopping; sequence++, rounds++) {
        for (int i = 0; i < 2; i++) {
            wd_store_commit commit = {.sequence = sequence, .snapshot = sequence % 2};
            WD_CHECK(wd_store_write(((wd_store **)stores)[i], &commit, NULL));
        }
    }
    return NULL;
}

static uint64_t last_sequence_of(wd_folder *copy, const char *name) {
    wd_store *copied = wd_folder_store(copy, name);
    uint64_t sequence;
    cr_assert(wd_store_load(copied, NULL, NULL, &sequence, &error), "%s", error.message);
    wd_store_close(copied);
    return sequence;
}

Test(backup, has_every_store_at_one_instant) {
    set_limits((wd_folder_limits){1, UINT64_MAX, .open_stores = 1, 60});
    wd_store *stores[] = {wd_backend_store(backend, "a", lease_of("a")),
                          wd_backend_store(backend, "b", lease_of("b"))};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, commit_in_turn, stores), 0);
    for (char path[] = "a"; path[0] <= 'l'; path[0]++) {
        for (int seen = rounds; rounds == seen;) {
            usleep(100);
        }
        begin(path);
        finish();
        wd_folder *copy = wd_folder_open(path, LIMITS, &error);
        cr_assert_leq(last_sequence_of(copy, "a") - last_sequence_of(copy, "b"), 1);
        wd_folder_close(copy);
    }
    stopping = true;
    pthread_join(thread, NULL);
    wd_store_close(stores[0]);
    wd_store_close(stores[1]);
}
