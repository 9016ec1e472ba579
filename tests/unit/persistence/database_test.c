/* What only a backend that several processes share has to do. */
#include "fixture.h"

static void set_up_database(void) {
    set_up();
    if (!database) {
        cr_skip_test("needs PostgreSQL");
    }
}

TestSuite(database, .init = set_up_database, .fini = tear_down, .timeout = 60);

static void expect_fenced_out(wd_store *stale, uint64_t sequence, const char *text) {
    wd_store *own = store;
    store = stale;
    cr_assert_not(try_write(sequence, false, NULL, text));
    cr_assert_eq(error.code, WD_CONFLICT);
    store = own;
}

Test(database, a_load_fences_out_whoever_wrote_before) {
    journal(1, "a");
    wd_store *earlier = store;
    store = wd_backend_store(backend, "main", lease_of("main"));
    cr_assert_str_eq(load(), "a,");
    expect_fenced_out(earlier, 2, "x");
    expect_fenced_out(earlier, 2, "xyz");
    journal(2, "b");
    cr_assert_str_eq(load(), "a,b,");
    cr_assert_str_eq(ask_database("SELECT count(*) FROM worldd_parts"), "2");
    wd_store_close(earlier);
}

static bool pass(uint64_t lease, uint64_t to_node) {
    bool was_passed;
    cr_assert(wd_registry_pass(registry, lease, to_node, &was_passed, &error));
    return was_passed;
}

Test(database, a_lease_that_has_passed_on_allows_nothing) {
    journal(1, "a");
    wd_store_lease old = lease_of("main");
    cr_assert(pass(old.number, node.id));
    expect_fenced_out(store, 2, "x");
    cr_assert(strstr(load(), "has passed on"));
    cr_assert_not(wd_backend_drop(backend, "main", old, &error));
    cr_assert_not(pass(old.number, 0));
    reopen();
    cr_assert_str_eq(load(), "a,");
}

Test(database, a_node_may_go_on_until_it_is_evicted) {
    bool was_evicted;
    journal(1, "a");
    ask_database("UPDATE worldd_nodes SET renewed = renewed - 2 * lease");
    cr_assert(wd_registry_renew(registry, node.id, &was_evicted, &error) && !was_evicted);
    cr_assert(wd_registry_evict(registry, &error));
    journal(2, "b");
    ask_database("UPDATE worldd_nodes SET renewed = renewed - 2 * lease");
    cr_assert(wd_registry_evict(registry, &error));
    cr_assert(wd_registry_renew(registry, node.id, &was_evicted, &error) && was_evicted);
    expect_fenced_out(store, 3, "x");
}

Test(database, the_rows_of_an_unfinished_commit_mean_nothing) {
    journal(1, "a");
    ask_database("ALTER TABLE worldd_parts ADD CHECK (data <> 'z')");
    cr_assert_not(try_write(2, true, "never", "wxyz"));
    cr_assert_str_eq(load(), "a,");
    journal(2, "b");
    journal(3, "c");
    cr_assert_str_eq(load(), "a,b,c,");
    cr_assert_str_eq(history(), "");
}

Test(database, refuses_what_is_damaged) {
    static const char *const cases[][2] = {
        {"DELETE FROM worldd_parts WHERE data = 'f'", "part 1 of commit 3 is missing"},
        {"UPDATE worldd_parts SET data = 'x' WHERE data = 'd'", "1 of commit 2 fails its checksum"},
        {"DELETE FROM worldd_parts WHERE id >> 20 = 2", "part 0 of commit 2 is missing"},
        {"DELETE FROM worldd_parts", "part 0 of commit 1 is missing"},
    };
    snapshot(1, NULL, "ab");
    journal(2, "cd");
    journal(3, "ef");
    for (size_t i = 0; i < WD_COUNT(cases); i++) {
        ask_database(cases[i][0]);
        cr_expect(strstr(load(), cases[i][1]), "%s", load());
    }
}

Test(database, a_snapshot_deletes_what_is_no_longer_kept) {
    snapshot(1, "one", "a");
    journal(2, "b");
    snapshot(3, "two", "c");
    snapshot(4, NULL, "d");
    snapshot(5, "one", "e");
    snapshot(6, NULL, "f");
    cr_assert_str_eq(ask_database("SELECT encode(string_agg(data, '' ORDER BY id), 'escape')"
                                  " FROM worldd_parts"),
                     "cef");
}

Test(database, a_holder_that_is_fenced_out_after_its_snapshot_prunes_nothing) {
    snapshot(1, NULL, "a");
    journal(2, "b");
    ask_database("CREATE FUNCTION depose() RETURNS trigger LANGUAGE plpgsql"
                 " AS 'BEGIN UPDATE worldd_worlds SET fence = 0; RETURN NULL; END';"
                 "CREATE TRIGGER depose AFTER INSERT ON worldd_snapshots"
                 " FOR EACH ROW EXECUTE FUNCTION depose()");
    snapshot(3, NULL, "c");
    cr_assert_str_eq(ask_database("SELECT count(*) FROM worldd_parts"), "3");
}

Test(database, a_drop_that_was_given_up_cannot_land_after_a_load) {
    journal(1, "a");
    ask_database("CREATE TABLE gate (); CREATE FUNCTION queue() RETURNS trigger LANGUAGE plpgsql"
                 " AS 'BEGIN LOCK gate; RETURN NULL; END';"
                 "CREATE TRIGGER queue BEFORE DELETE ON worldd_worlds EXECUTE FUNCTION queue()");
    ask_database("BEGIN; LOCK gate");
    open_database(LIMITS, 300);
    do {
        cr_assert_not(wd_backend_drop(backend, "main", lease_of("main"), &error));
    } while (!*ask_database("SELECT pid FROM pg_locks WHERE relation = 'gate'::regclass"
                            " AND NOT granted"));
    open_database(LIMITS, 60000);
    cr_assert_str_eq(load(), "a,");
    journal(2, "b");
    ask_database("COMMIT; BEGIN; LOCK gate; COMMIT");
    cr_assert_str_eq(load(), "a,b,");
}

Test(database, a_call_to_a_server_that_is_silent_ends) {
    journal(1, "a");
    open_database(LIMITS, 300);
    load();
    ask_database("BEGIN; SELECT FROM worldd_worlds FOR UPDATE");
    cr_assert_not(try_write(2, false, NULL, "b"));
    cr_assert(strstr(error.message, "does not answer"), "%s", error.message);
    ask_database("ROLLBACK");
    open_database(LIMITS, 60000);
    journal(2, "b");
    cr_assert_str_eq(load(), "a,b,");
}

static bool post(uint64_t from_node, uint64_t lease, uint64_t body) {
    wd_node_message message = {node.id, {.data = (uint8_t *)&body, .size = sizeof body}};
    bool was_sent;
    cr_assert(wd_registry_send(registry, from_node, lease, &message, &was_sent, &error), "%s",
              error.message);
    return was_sent;
}

Test(database, nothing_is_posted_from_a_evicted_node_or_for_a_lease_that_has_passed_on) {
    uint64_t lease = lease_of("main").number;
    cr_assert(post(node.id, lease, 1));
    cr_assert_not(post(node.id + 1, lease, 2));
    cr_assert(pass(lease, node.id));
    cr_assert_not(post(node.id, lease, 3));
    cr_assert_str_eq(ask_database("SELECT count(*) FROM worldd_post"), "1");
}

Test(database, post_arrives_once_and_in_order) {
    enum { MESSAGES = 100 };
    for (uint64_t i = 0; i < MESSAGES; i++) {
        cr_assert(post(node.id, 0, i));
    }
    wd_node_messages messages = {0};
    for (int i = 0; i < 3; i++) {
        cr_assert(wd_registry_receive(registry, node.id, &messages, &error), "%s", error.message);
    }
    cr_assert_eq(messages.count, MESSAGES);
    for (uint64_t i = 0; i < MESSAGES; i++) {
        cr_assert(messages.items[i].node == node.id &&
                  !memcmp(messages.items[i].body.data, &i, sizeof i));
    }
    wd_node_messages_free(&messages);
}
