#include "protocol/codec.h"
#include "support.h"
#include "worldd/world.h"

static wd_schema schema;
static wd_limits limits;
static wd_decoder decoder = {.schema = &schema, .limits = &limits};
static uint8_t mask[16];

static void set_up_schema(void) {
    static const wd_world_limits roomy = {
        .schema_types = 9, .type_fields = 9, .type_bytes = 99, .type_depth = 9, .name_bytes = 99};
    set_up();
    limits = wd_limits_default();
    wd_schema_init(&schema, &roomy);
    wd_field_def fields[] = {{"x", "u8", 0, NULL}, {"y", "u8", 1, NULL}};
    cr_assert(wd_schema_define(&schema, &(wd_type_def){"Pair", fields, 2, .size_bytes = 2}, NULL));
}

static void tear_down_schema(void) {
    wd_schema_free(&schema);
    tear_down();
}

TestSuite(codec, .init = set_up_schema, .fini = tear_down_schema, .timeout = 60);

/* Decodes over a zeroed value, and encodes that to `out`. */
static bool recode(const char *type_text, wd_bytes packed) {
    const wd_type *type = wd_schema_type(&schema, &schema.arena, wd_bytes_of(type_text), &error);
    uint64_t value[2] = {0};
    cr_assert(type && type->size <= sizeof value);
    memset(mask, 0, sizeof mask);
    bool ok = wd_decode_value(&decoder, type, unpacked(packed), "It", value, mask, &error);
    out.size = 0;
    wd_encode_value(&out, type, value);
    wd_value_release(type, value, 1);
    return ok;
}

#define assert_recodes(type, from, to)                                                             \
    do {                                                                                           \
        cr_assert(recode(type, BYTES(from)), "%s", error.message);                                 \
        assert_bytes(&out, to);                                                                    \
    } while (0)

#define assert_refuses(type, from, code, words)                                                    \
    do {                                                                                           \
        cr_assert_not(recode(type, BYTES(from)));                                                  \
        assert_error(code, words);                                                                 \
    } while (0)

Test(codec, an_integer_is_exact_to_the_edge_of_its_range) {
    assert_recodes("i8", "\xd1\xff\x80", "\xd0\x80");
    assert_recodes("u64", "\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
                   "\xcf\xff\xff\xff\xff\xff\xff\xff\xff");
    assert_refuses("i8", "\xcc\x80", WD_BAD_VALUE, "It");
    assert_refuses("u64", "\xff", WD_BAD_VALUE, "It");
}

Test(codec, only_a_whole_float_is_an_integer) {
    assert_recodes("u8", "\xca\x40\0\0\0", "\x02");
    assert_refuses("u8", "\xca\x40\x20\0\0", WD_BAD_VALUE, "It");
}

Test(codec, only_a_script_may_give_infinity) {
    assert_refuses("f32", "\xca\x7f\x80\0\0", WD_BAD_VALUE, "It");
    decoder.from_script = true;
    assert_recodes("f32", "\xca\x7f\x80\0\0", "\xca\x7f\x80\0\0");
}

Test(codec, a_string_is_utf8_and_may_hold_a_zero) {
    assert_recodes("string", "\xa3x\0y", "\xa3x\0y");
    assert_refuses("string", "\xa1\xff", WD_BAD_VALUE, "UTF-8");
}

Test(codec, the_mask_marks_only_the_fields_given) {
    assert_recodes("Pair", "\x82\xa1y\x05\xa1x\xc0", "\x82\xa1x\0\xa1y\x05");
    cr_assert(mask[0] == 0 && mask[1] == 0xff);
}

Test(codec, an_error_names_the_path_to_its_field) {
    assert_refuses("Pair[]", "\x92\x80\x81\xa1y\xc3", WD_BAD_VALUE, "It[1].y");
    assert_refuses("Pair", "\x81\xa1z\x01", WD_BAD_VALUE, "'z'");
}

Test(codec, an_array_has_its_exact_length) {
    assert_recodes("u8[2]", "\x92\x01\x02", "\x92\x01\x02");
    assert_refuses("u8[2]", "\x91\x01", WD_BAD_VALUE, "It");
}

Test(codec, a_list_that_fails_part_way_leaves_nothing_behind) {
    assert_refuses("string[]", "\x93\xa1x\xa1y\x01", WD_BAD_VALUE, "It[2]");
    cr_assert_eq(schema.heap.bytes, 0);
}

Test(codec, equal_values_of_any_share_one_form) {
    assert_recodes("any", "\xde\0\x02\xa1y\xcd\0\x01\xd9\x01x\x90", "\x82\xa1x\x90\xa1y\x01");
}

Test(codec, a_stand_in_names_an_entity_that_its_batch_has_made) {
    assert_refuses("entity", "\xff", WD_BAD_VALUE, "It");
    decoder.created = (wd_entity[]){7, 9};
    decoder.created_count = 2;
    assert_recodes("entity", "\xfe", "\x09");
    cr_assert_not(recode("entity", BYTES("\xfd")));
}

Test(codec, a_player_has_a_lower_limit_on_size) {
    limits.player_value_bytes = 2;
    assert_recodes("string", "\xa3xyz", "\xa3xyz");
    decoder.from_player = true;
    assert_refuses("string", "\xa3xyz", WD_TOO_LARGE, "player_value_bytes");
}
