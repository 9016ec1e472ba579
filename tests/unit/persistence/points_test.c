#include "../../../persistence/thinning.h"
#include "fixture.h"

TestSuite(points, .init = set_up, .fini = tear_down, .timeout = 60);

Test(points, are_found_by_label_or_tick) {
    set_limits((wd_folder_limits){16, UINT64_MAX, 4, 60});
    cr_assert_str_eq(history(), "");
    snapshot(1, NULL, "a");
    journal(2, "b");
    snapshot(3, "1", "cd");
    snapshot(4, NULL, "");
    journal(5, "e");
    for (int closed = 0; closed < 2; closed++, reopen()) {
        cr_assert_str_eq(history(), "10,30 1,40,");
        cr_assert_str_eq(load_point("1", 0), "c,d,");
        cr_assert_str_eq(load_point(NULL, 29), "a,");
        cr_assert_str_eq(load_point(NULL, 30), "c,d,");
        cr_assert_str_eq(load_point(NULL, UINT64_MAX), "");
        cr_assert(strstr(load_point(NULL, 9), "at or before tick 9"));
        cr_assert(strstr(load_point("2", 99), "label '2'"));
        cr_assert_eq(error.code, WD_NOT_FOUND);
    }
}

Test(points, stay_within_the_budget_but_for_labels_and_the_newest) {
    set_limits((wd_folder_limits){16, 5, 4, 60});
    snapshot(1, "big", "abcdefgh");
    snapshot(2, NULL, "ab");
    snapshot(3, NULL, "abc");
    cr_assert_str_eq(history(), "10 big,20,30,");
    snapshot(4, NULL, "a");
    cr_assert_str_eq(history(), "10 big,30,40,");
    snapshot(5, NULL, "abcdefgh");
    cr_assert_str_eq(history(), "10 big,50,");
}

static bool commit_meanwhile(void *sequence, wd_bytes part, wd_error *unused) {
    (void)part, (void)unused;
    snapshot(++*(uint64_t *)sequence, "kept", "x");
    return true;
}

Test(points, one_that_is_being_read_outlasts_its_replacement) {
    uint64_t sequence = 1;
    snapshot(1, "kept", "abc");
    cr_assert(
        wd_backend_load_point(backend, "main", "kept", 0, commit_meanwhile, &sequence, &error),
        "%s", error.message);
    cr_assert_str_eq(history(), "40 kept,");
}

Test(points, thin_out_with_age) {
    enum { STEP_SECONDS = 300, MONTH_SECONDS = 30 * 86400 };
    wd_points points = {0};
    for (uint64_t now = 0; now <= MONTH_SECONDS; now += STEP_SECONDS) {
        wd_vector_push(&points, (wd_point){.unix_seconds = now});
        wd_points_thin(&points, &(wd_folder_limits){16, UINT64_MAX, 4, 60});
        cr_assert_leq(points.count, 16);
        cr_assert_eq(points.items[0].unix_seconds, 0);
        cr_assert_eq(points.items[points.count - 1].unix_seconds, now);
        /* For any moment there is a point before it that is at most four times as old. */
        for (size_t i = 1; i < points.count; i++) {
            uint64_t age = now - points.items[i].unix_seconds + STEP_SECONDS;
            cr_assert_leq(now - points.items[i - 1].unix_seconds, 4 * age);
        }
    }
    cr_assert_eq(points.count, 16);
    wd_points_free(&points);
}
