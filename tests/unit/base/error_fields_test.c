#include <criterion/criterion.h>

#include "base/error_fields.h"
#include "base/text.h"

TestSuite(error_fields, .timeout = 60);

Test(error_fields, they_survive_a_copy_and_a_rewording) {
    wd_error error;
    wd_fail_limit(&error, WD_TOO_LARGE, "batch_ops", "over %d", 3);
    wd_error_add_number(&error, WD_ERROR_ENTITY, UINT64_MAX);
    wd_error copy = error;
    wd_fail_from(&copy, WD_SCRIPT_ERROR, &copy, "a.lua: %s", copy.message);
    cr_assert_str_eq(copy.message, "a.lua: over 3 (limit batch_ops)");
    cr_assert_str_eq(wd_error_text(&copy, WD_ERROR_LIMIT), "batch_ops");
    cr_assert_eq(wd_error_number(&copy, WD_ERROR_ENTITY), UINT64_MAX);
    cr_assert_str_eq(wd_error_text(&copy, WD_ERROR_NAME), "");
    wd_fail(&copy, WD_CONFLICT, "another");
    cr_assert_str_eq(wd_error_text(&copy, WD_ERROR_LIMIT), "");
}

Test(error_fields, a_long_message_makes_room_and_a_long_name_is_left_out) {
    char text[901] = {0};
    for (size_t i = 0; i < 900; i++) {
        text[i] = "\xe2\x82\xac"[i % 3];
    }
    for (size_t size = 3; size <= 300; size += 3) {
        wd_error error;
        wd_fail_named(&error, WD_NOT_FOUND, "world", (wd_bytes){text, size}, "%*s%s",
                      (int)(size % 2), "", text);
        cr_assert(wd_text_is_utf8(wd_bytes_of(error.message)));
        cr_assert(wd_text_ends_with(error.message, "..."));
        cr_assert_str_eq(wd_error_text(&error, WD_ERROR_KIND), "world");
        cr_assert_eq(strlen(wd_error_text(&error, WD_ERROR_NAME)), size <= 246 ? size : 0);
    }
}

Test(error_fields, a_message_that_was_written_by_hand_has_none) {
    wd_error error;
    memset(&error, WD_ERROR_LIMIT + 1, sizeof error);
    memcpy(error.message, "mine", sizeof "mine");
    cr_assert_str_eq(wd_error_text(&error, WD_ERROR_LIMIT), "");
    wd_error_add_number(&error, WD_ERROR_LINE, 7);
    cr_assert_eq(wd_error_number(&error, WD_ERROR_LINE), 7);
    cr_assert_str_eq(error.message, "mine");
}
