#include <criterion/criterion.h>

#include "base/text.h"
#include "worldd/error.h"

TestSuite(text, .timeout = 60);
TestSuite(error, .timeout = 60);

Test(text, the_edges_of_utf8_are_valid) {
    const char *valid[] = {"",
                           "\x7f",
                           "\xc2\x80",
                           "\xe0\xa0\x80",
                           "\xed\x9f\xbf",
                           "\xee\x80\x80",
                           "\xf0\x90\x80\x80",
                           "\xf4\x8f\xbf\xbf"};
    for (size_t i = 0; i < WD_COUNT(valid); i++) {
        cr_assert(wd_text_is_utf8(wd_bytes_of(valid[i])), "case %zu", i);
    }
    cr_assert(wd_text_is_utf8((wd_bytes){"a\0b", 3}));
}

Test(text, overlong_cut_and_surrogate_sequences_are_not) {
    const char *invalid[] = {"ok\x80",         "ok\xc1\xbf",         "ok\xe0\x9f\xbf",
                             "ok\xed\xa0\x80", "ok\xf0\x8f\xbf\xbf", "ok\xf4\x90\x80\x80",
                             "ok\xe2\x82",     "ok\xe2\x82z",        "ok\xff"};
    for (size_t i = 0; i < WD_COUNT(invalid); i++) {
        cr_assert_eq(wd_text_valid_bytes(wd_bytes_of(invalid[i])), 2, "case %zu", i);
    }
}

Test(text, a_name_is_an_ascii_identifier) {
    cr_assert(wd_text_is_name(wd_bytes_of("_Zz09")));
    const char *others[] = {"", "9a", "a-b", "a b", "@owner", "a[", "a`", "\xc3\xa9"};
    for (size_t i = 0; i < WD_COUNT(others); i++) {
        cr_assert_not(wd_text_is_name(wd_bytes_of(others[i])), "%s", others[i]);
    }
    cr_assert_not(wd_text_is_name((wd_bytes){"a\0b", 3}));
}

static void expect_hint(const char *wrong, const char *first, const char *second,
                        const char *words) {
    wd_hint hint = {.wrong = wd_bytes_of(wrong)};
    wd_hint_offer(&hint, first);
    wd_hint_offer(&hint, second);
    cr_assert_str_eq(wd_hint_words(&hint), words);
}

Test(text, a_hint_names_the_nearest) {
    expect_hint("Helath", "Wealth", "Health", "; did you mean Health?");
    expect_hint("HEALTH", "Health", "Mana", "; did you mean Health?");
}

Test(text, there_is_no_hint_when_nothing_is_close) {
    expect_hint("Velocity", "Health", "Mana", "");
}

Test(text, a_tie_does_not_depend_on_the_order_of_offers) {
    expect_hint("cat", "bat", "hat", "; did you mean bat?");
    expect_hint("cat", "hat", "bat", "; did you mean bat?");
}

Test(text, a_tie_goes_to_the_name_with_the_same_first_letter) {
    expect_hint("==", "!=", "=", "; did you mean =?");
    expect_hint("==", "=", "!=", "; did you mean =?");
}

Test(error, failing_returns_false_with_or_without_an_error) {
    wd_error error;
    cr_assert_not(wd_fail(NULL, WD_CONFLICT, "unseen"));
    cr_assert_not(wd_fail(&error, WD_CONFLICT, "%d apples", 3));
    cr_assert_eq(error.code, WD_CONFLICT);
    cr_assert_str_eq(error.message, "3 apples");
}

Test(error, a_message_may_quote_itself) {
    wd_error error;
    wd_fail(&error, WD_BAD_VALUE, "inner");
    wd_fail(&error, error.code, "outer: %s", error.message);
    cr_assert_str_eq(error.message, "outer: inner");
}

Test(error, a_long_message_is_cut_and_stays_utf8) {
    wd_buffer euros = {0};
    for (int i = 0; i < 400; i++) {
        wd_buffer_printf(&euros, "\xe2\x82\xac");
    }
    for (int shift = 0; shift < 3; shift++) {
        wd_error error;
        wd_fail(&error, WD_BAD_VALUE, "%*s%s", shift, "", (char *)euros.data);
        cr_assert(wd_text_is_utf8(wd_bytes_of(error.message)));
        cr_assert_str_eq(error.message + sizeof error.message - sizeof "...", "...");
    }
    wd_buffer_free(&euros);
}

Test(error, every_code_has_a_name) {
    for (wd_code code = WD_OK; code <= WD_REDIRECT; code++) {
        cr_assert(wd_text_is_name(wd_bytes_of(wd_code_name(code))));
    }
    cr_assert_str_eq(wd_code_name(WD_NO_SUCH_ENTITY), "no_such_entity");
    cr_assert_str_eq(wd_code_name((wd_code)99), "unknown");
}
