/* The tables of methods and of limits. */
#include "protocol/limits.h"
#include "protocol/methods.h"
#include "support.h"

TestSuite(methods, .init = set_up, .fini = tear_down, .timeout = 60);
TestSuite(limits, .init = set_up, .fini = tear_down, .timeout = 60);

Test(methods, each_is_found_by_its_name) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_METHOD_COUNT; method++) {
        cr_assert_eq(wd_method_find(wd_bytes_of(method->name), NULL), &wd_methods[method->id]);
    }
}

Test(methods, counts_of_arguments_agree_with_their_names) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_METHOD_COUNT; method++) {
        size_t all = 0, required = 0;
        wd_bytes word;
        for (const char *rest = method->args; wd_next_word(&rest, &word); all++) {
            required += rest[-1] != '?';
        }
        cr_assert(method->fewest_args == required && method->most_args == all, "%s", method->name);
        cr_assert_eq(!method->options, !strstr(method->args, "opts"), "%s", method->name);
    }
}

Test(methods, an_unknown_one_gets_a_hint) {
    cr_assert_null(wd_method_find(BYTES("craete"), &error));
    assert_error(WD_UNKNOWN_METHOD, "did you mean create?");
    cr_assert_null(wd_method_find((wd_bytes){0}, &error));
}

Test(methods, wrong_arguments_are_refused) {
    const wd_method *create = &wd_methods[WD_METHOD_create];
    cr_assert(wd_method_check_args(create, unpacked(BYTES("\x91\x81\xa1x\x01")), &error));
    cr_assert_not(wd_method_check_args(create, unpacked(BYTES("\x90")), &error));
    assert_error(WD_BAD_REQUEST, "create takes (values opts?)");
    cr_assert_not(wd_method_check_args(create, unpacked(BYTES("\x93\x80\x80\x80")), &error));
    assert_error(WD_BAD_REQUEST, "3 arguments");
    cr_assert_not(wd_method_check_args(create, unpacked(BYTES("\x92\x80\x81\xa1x\x01")), &error));
    assert_error(WD_BAD_REQUEST, "'x'");
}

Test(methods, a_viewer_may_use_no_write) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_METHOD_COUNT; method++) {
        cr_assert(method->kind == WD_READ || !wd_method_allows(method, WD_VIEWER), "%s",
                  method->name);
    }
}

Test(limits, each_is_listed_and_may_be_set_by_its_name) {
    wd_limits usual = wd_limits_default(), copy = {0};
    wd_limits_pack(&usual, &out);
    msgpack_object_map listed = unpacked(wd_buffer_bytes(&out))->via.map;
    for (size_t i = 0; i < listed.size; i++) {
        wd_bytes name;
        cr_assert(wd_object_text(&listed.ptr[i].key, &name));
        cr_assert(wd_limits_set(&copy, name, listed.ptr[i].val.via.u64, &error), "%s",
                  error.message);
    }
    cr_assert_arr_eq(&copy, &usual, sizeof usual);
}

Test(limits, a_value_out_of_range_changes_nothing) {
    wd_limits limits = wd_limits_default();
    cr_assert_not(wd_limits_set(&limits, BYTES("message_depth"), 0, &error));
    cr_assert_not(wd_limits_set(&limits, BYTES("message_depth"), 33, &error));
    cr_assert(strstr(error.message, "message_depth"));
    cr_assert_eq(limits.message_depth, 32);
}

Test(limits, an_unknown_one_gets_a_hint) {
    cr_assert_not(wd_limits_set(&(wd_limits){0}, BYTES("batch_op"), 1, &error));
    cr_assert(strstr(error.message, "did you mean batch_ops?"));
}
