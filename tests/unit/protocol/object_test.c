#include <math.h>

#include "protocol/pack.h"
#include "support.h"

TestSuite(object, .init = set_up, .fini = tear_down, .timeout = 60);

static bool float_is_uint(double real, uint64_t *number) {
    return wd_object_uint(&(msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = real}}, number);
}

Test(object, no_bytes_are_nil) {
    cr_assert(wd_object_is_nil(unpacked(BYTES(""))));
}

Test(object, integers_of_64_bits_are_exact) {
    long double number;
    cr_assert(wd_object_number(unpacked(BYTES("\xcf\xff\xff\xff\xff\xff\xff\xff\xff")), &number));
    cr_assert_eq((uint64_t)number, UINT64_MAX);
    cr_assert(wd_object_number(unpacked(BYTES("\xd3\x80\0\0\0\0\0\0\x01")), &number));
    cr_assert_eq((int64_t)number, INT64_MIN + 1);
}

Test(object, only_a_whole_float_in_range_is_an_unsigned_integer) {
    uint64_t number;
    cr_assert(float_is_uint(3, &number) && number == 3);
    const double others[] = {3.5, -1, 0x1p64, NAN, INFINITY};
    for (size_t i = 0; i < WD_COUNT(others); i++) {
        cr_assert_not(float_is_uint(others[i], &number), "%g", others[i]);
    }
}

Test(object, a_nil_value_is_as_good_as_left_out) {
    const msgpack_object *map = unpacked(BYTES("\x82\xa1x\xc0\xc4\x01y\x02"));
    cr_assert_null(wd_object_get(map, "x"));
    cr_assert_null(wd_object_get(map, "z"));
    cr_assert_null(wd_object_get(NULL, "y"));
    cr_assert_eq(wd_object_get(map, "y")->via.u64, 2);
}

static bool check_options(wd_bytes packed) {
    return wd_object_check_keys(unpacked(packed), "limit order", "the options", &error);
}

Test(object, options_may_be_nil_empty_or_known) {
    cr_assert(check_options(BYTES("\xc0")));
    cr_assert(check_options(BYTES("\x90")));
    cr_assert(check_options(BYTES("\x82\xa5order\x01\xa5limit\x01")));
}

Test(object, an_unknown_key_is_named_with_a_hint) {
    cr_assert_not(check_options(BYTES("\x81\xa4limi\x01")));
    assert_error(WD_BAD_REQUEST, "'limi'");
    assert_error(WD_BAD_REQUEST, "did you mean limit?");
}

Test(object, a_key_given_twice_is_refused) {
    cr_assert_not(check_options(BYTES("\x82\xa5limit\x01\xc4\x05limit\x02")));
    assert_error(WD_BAD_REQUEST, "twice");
}

Test(object, options_are_a_map_with_text_keys) {
    cr_assert_not(check_options(BYTES("\x91\x01")));
    assert_error(WD_BAD_REQUEST, "not a list");
    cr_assert_not(check_options(BYTES("\x81\x01\x01")));
    assert_error(WD_BAD_REQUEST, "not an integer");
}
