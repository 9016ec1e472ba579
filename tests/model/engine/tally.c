/* Counts each method's outcomes, so that a generator that stops reaching one is noticed. */
#include "tally.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "support/trail.h"

enum { MOST_ROWS = 1024 };

static const char *const required[][2] = {
    {"create",
     "ok bad_request bad_value conflict forbidden no_such_component no_such_entity not_found"},
    {"set",
     "ok bad_request bad_value conflict forbidden no_such_component no_such_entity not_found"},
    {"add", "ok bad_value conflict forbidden no_such_entity"},
    {"remove", "ok forbidden no_such_component no_such_entity"},
    {"destroy", "ok forbidden no_such_entity"},
    {"get", "ok bad_request no_such_component no_such_entity"},
    {"has", "ok no_such_component"},
    {"query", "ok bad_request no_such_component"},
    {"count", "ok bad_request"},
    {"expect", "ok forbidden precondition_failed"},
    {"attach", "ok conflict no_such_entity"},
    {"detach", "ok no_such_entity"},
    {"family", "ok no_such_entity"},
    {"batch",
     "ok retried half_undone conflict forbidden precondition_failed rejected script_error"},
    {"call",
     "ok retried conflict bad_value forbidden no_such_entity not_found rejected script_error"},
    {"send", "ok bad_request no_such_entity"},
    {"cancel", "ok no_such_entity"},
    {"loop", "reread skipped_dead skipped_unmatched passed_over_new"},
    {"ref", "inserted removed swapped overflowed trailing_nil"},
    {"argument", "missing default"},
    {"emit", "no_audience"},
    {"read_only", "ok wrote"},
    {"timer", "between_ticks"},
    {"wait", "replayed"},
    {"visit", "ok no_such_component no_such_entity not_found rejected script_error"},
    {"visitor", "describe stats reset nearest exact mark"},
    {"route", "unmanaged struct class_new class new unconstrained"},
    {"interact", "ok no_such_entity script_error"},
    {"interaction", "held using child_added child_there message"},
    {"failures", "ok forbidden"},
    {"retry_failures", "ok not_found"},
    {"drop_failures", "ok not_found"},
    {"failure", "message timer handled failed_again dropped"},
    {"snapshot", "ok conflict replaced"},
    {"drop_label", "ok not_found"},
    {"restore", "ok not_found undone"},
    {"fork", "present point"},
    {"export", "ok"},
    {"import", "ok staged bad_request"},
    {"define_type", "ok conflict not_found schema_conflict"},
    {"register", "ok bad_request conflict forbidden not_found schema_conflict"},
    {"unregister", "ok conflict no_such_component"},
    {"schema", "ok"},
    {"ping", "ok"},
    {"stats", "ok forbidden"},
    {"levitate", "unknown_method"},
    {"pause", "ok forbidden"},
    {"resume", "ok"},
    {"step", "ok conflict"},
    {"enable_system", "ok"},
    {"reload", "ok schema_conflict script_error"},
    {"restart", "stopped crashed"},
    {"join", "ok"},
    {"subscribe", "ok bad_request"},
    {"unsubscribe", "ok"},
    {"notification", "ok failed"},
    {"paging", "ordered unordered"},
    {"plain copy", "ok held_back"},
    {"packed copy", "ok held_back"},
    {"departure", "gone leave unseen_death"},
    {"event", "ok"},
};

typedef struct row {
    const char *what, *outcome;
    uint64_t count;
} row;

static row rows[MOST_ROWS];

/* Both texts are literals, but equal ones may lie at several addresses. */
void tally(const char *what, const char *outcome) {
    for (uint64_t at = wd_hash_mix((uintptr_t)what + 31 * (uintptr_t)outcome);; at++) {
        row *one = &rows[at % MOST_ROWS];
        if (!one->what || (one->what == what && one->outcome == outcome)) {
            *one = (row){what, outcome, one->count + 1};
            return;
        }
    }
}

static uint64_t count_of(const char *what, wd_bytes outcome) {
    uint64_t count = 0;
    for (const row *one = rows; one < rows + MOST_ROWS; one++) {
        if (one->what && strcmp(one->what, what) == 0 &&
            wd_bytes_equal(wd_bytes_of(one->outcome), outcome)) {
            count += one->count;
        }
    }
    return count;
}

void tally_report(bool must_be_complete) {
    for (size_t i = 0; i < WD_COUNT(required); i++) {
        fprintf(stderr, "%-15s", required[i][0]);
        wd_bytes outcome;
        for (const char *words = required[i][1]; wd_next_word(&words, &outcome);) {
            uint64_t count = count_of(required[i][0], outcome);
            fprintf(stderr, " %.*s %" PRIu64, WD_SHOW(outcome), count);
            cr_expect(count || !must_be_complete, "%s never ended in %.*s", required[i][0],
                      WD_SHOW(outcome));
        }
        fputc('\n', stderr);
    }
    fprintf(stderr, "%" PRIu64 " operations\n", trail_operations());
}
