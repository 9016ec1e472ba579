#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "worldd/client.h"

TestSuite(data, .timeout = 60);

static wd_data *parse(const char *json) {
    wd_error error = {0};
    wd_data *data = wd_data_parse(json, strlen(json), &error);
    cr_assert(data, "%s: %s", json, error.message);
    return data;
}

/* Frees the data. */
static void expect_json(wd_data *data, const char *expected) {
    cr_assert(data, "%s", expected);
    char *json = wd_data_json(data);
    cr_expect_str_eq(json, expected);
    free(json);
    wd_data_free(data);
}

static void expect_refused(const char *json, const char *words) {
    wd_error error = {0};
    cr_expect_null(wd_data_parse(json, strlen(json), &error), "%s", json);
    cr_expect_eq(error.code, WD_BAD_REQUEST);
    cr_expect(strstr(error.message, words), "%s: %s", json, error.message);
}

Test(data, every_kind_of_value_survives_json) {
    static const char *const texts[] = {
        "[null,true,false,[],{},\"\"]",
        "[0,9007199254740993,18446744073709551615,-9223372036854775808]",
        "[1.0,-0.0,0.1,0.30000000000000004,1e+300,4.94065645841247e-324]",
        "[{\"$float\":\"nan\"},{\"$float\":\"inf\"},{\"$float\":\"-inf\"}]",
        "[{\"$bytes\":\"\"},{\"$bytes\":\"AA==\"},{\"$bytes\":\"AP8=\"},{\"$bytes\":\"AP8B\"}]",
        "{\"$ext\":[-1,\"AAAAAQ==\"]}",
        "{\"$map\":[[1,\"one\"],[[2],null]]}",
        "{\"$map\":[[\"$bytes\",\"no bytes at all\"]]}",
        "{\"$bytes\":1,\"other\":2}",
        "\"\\u0000\\u001b[2J\\n\\\"\\\\\\u007f\\u009b\\u202e é 日本 😀\"",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        expect_json(parse(texts[i]), texts[i]);
    }
}

Test(data, a_float_of_few_places_is_written_as_printf_would) {
    for (int i = 1; i < 20000; i++) {
        char text[40], expected[40];
        (void)snprintf(text, sizeof text, "%de%d", (i % 2 ? i : -i) * (i % 3 ? 1 : 7919),
                       i % 19 - 11);
        int length = snprintf(expected, sizeof expected, "%.15g", strtod(text, NULL));
        (void)snprintf(expected + length, 3, "%s", strpbrk(expected, ".e") ? "" : ".0");
        expect_json(parse(text), expected);
    }
}

Test(data, json_may_be_written_loosely) {
    expect_json(parse("\xef\xbb\xbf{ a: 'it\\'s',\r\n @owner: [1, 2,], }\r\n"),
                "{\"a\":\"it's\",\"@owner\":[1,2]}");
    expect_json(parse("\"\\u0041\\u00e9\\u65e5\\ud83d\\ude00\\/\""), "\"Aé日😀/\"");
}

Test(data, bad_json_is_refused_with_its_place) {
    expect_refused("{\"a\": 1,\n \"é\" 2}", "expected ':' at line 2, column 6");
    expect_refused("", "the text ends");
    expect_refused("[1 2]", "',' or ']'");
    expect_refused("[,]", "a value");
    expect_refused("1 2", "nothing more");
    expect_refused("{a: Bob}", "needs quotes");
    expect_refused("{a: 1, b: 2, a: 3}", "'a' is given twice");
    expect_refused("[%d]", "a value");
    expect_refused("01", "a number");
    expect_refused("1.", "a number");
    expect_refused("18446744073709551616", "fits 64 bits");
    expect_refused("-9223372036854775809", "fits 64 bits");
    expect_refused("1e999", "fits 64 bits");
    expect_refused("\"\\ud83d\"", "surrogate");
    expect_refused("\"\\u12\"", "an escape");
    expect_refused("\"\xff\"", "UTF-8");
    expect_refused("\"open\\", "closing quote");
    expect_refused("{\"$bytes\": \"A=A=\"}", "base64");
    expect_refused("{\"$float\": \"big\"}", "nan");
    expect_refused("{\"$ext\": [200, \"\"]}", "$ext");
    expect_refused("{\"$map\": [[1]]}", "$map");
    char deep[10000] = {0};
    expect_refused(memset(deep, '[', sizeof deep - 1), "less nesting");
}

Test(data, json_that_is_cut_anywhere_is_refused) {
    const char *json = "{\"a\": [1.5e3, \"\\ud83d\\ude00\", {\"$bytes\": \"AA==\"}], b: null}";
    for (size_t size = 0; size < strlen(json); size++) {
        cr_expect_null(wd_data_parse(json, size, NULL), "%zu", size);
    }
    cr_expect_null(wd_data_parse("1\0 2", 4, NULL));
}

Test(data, a_format_takes_each_conversion) {
    wd_data *inner = parse("[1,[2]]");
    expect_json(wd_data_make(NULL, "[%d, %u, %" PRId64 ", %" PRIu64 ", %lld, %zu, %f, bool(%d)]",
                             -1, 4000000000U, INT64_MIN, UINT64_MAX, -5LL, (size_t)6, 0.5, 7),
                "[-1,4000000000,-9223372036854775808,18446744073709551615,-5,6,0.5,true]");
    expect_json(wd_data_make(NULL, "{%s: %.*s, %d: bytes(%.*s)}", "k", 3, "a\0b", 2, 2, "\0\xff"),
                "{\"$map\":[[\"k\",\"a\\u0000b\"],[2,{\"$bytes\":\"AP8=\"}]]}");
    expect_json(wd_data_make(NULL, "[%p, ...%p, %p]", (void *)inner, (void *)inner, NULL),
                "[[1,[2]],1,[2],null]");
    wd_data_free(inner);
}

Test(data, an_argument_is_never_read_as_format) {
    expect_json(wd_data_make(NULL, "{say: %s}", "'}, %s"), "{\"say\":\"'}, %s\"}");
    expect_json(wd_data_make(NULL, "{%s: %s}", "$float", "nan"),
                "{\"$map\":[[\"$float\",\"nan\"]]}");
}

Test(data, paths_reach_parts_and_anything_missing_reads_as_zero) {
    wd_data *page = parse("{rows: [[7, {Position: {x: 1.75}, Name: 'Ann', Target: null}]]}");
    cr_expect_eq(wd_data_uint(wd_data_get(page, "rows.0.0")), 7);
    cr_expect_eq(wd_data_float(wd_data_get(page, "rows.0.1.Position.x")), 1.75);
    cr_expect_eq(wd_data_int(wd_data_get(page, "rows.0.1.Position.x")), 1);
    cr_expect_str_eq(wd_data_text(wd_data_get(page, "rows.0.1.Name")), "Ann");
    cr_expect_str_eq(wd_data_text(wd_data_key(page, 0)), "rows");
    cr_expect_not_null(wd_data_get(page, "rows.0.1.Target"));
    cr_expect_null(wd_data_get(page, "rows.1"));
    cr_expect_null(wd_data_get(page, "rows.first"));
    cr_expect_null(wd_data_get(page, "rows.0.0.deeper"));
    cr_expect_str_eq(wd_data_text(NULL), "");
    cr_expect_eq(wd_data_count(NULL) + wd_data_uint(page) + wd_data_bool(page), 0);
    wd_data_free(page);
}

Test(data, numbers_out_of_range_give_the_nearest) {
    wd_data *numbers = wd_data_make(NULL, "[-1, 18446744073709551615, 1e300, %f]", NAN);
    cr_expect_eq(wd_data_uint(wd_data_at(numbers, 0)), 0);
    cr_expect_eq(wd_data_int(wd_data_at(numbers, 1)), INT64_MAX);
    cr_expect_eq(wd_data_uint(wd_data_at(numbers, 2)), UINT64_MAX);
    cr_expect_eq(wd_data_int(wd_data_at(numbers, 3)), 0);
    wd_data_free(numbers);
}

Test(data, equality_is_by_value) {
    wd_data *values = parse("[{a: 1, b: {$float: 'nan'}}, {b: {$float: 'nan'}, a: 1.0}, {a: 1},"
                            " 9007199254740993, 9007199254740992.0, 'A', {$bytes: 'QQ=='}]");
    for (size_t i = 0; i < wd_data_count(values); i++) {
        for (size_t j = 0; j < wd_data_count(values); j++) {
            cr_expect_eq(wd_data_equal(wd_data_at(values, i), wd_data_at(values, j)),
                         i == j || i + j == 1, "%zu %zu", i, j);
        }
    }
    wd_data_free(values);
}

Test(data, lists_and_maps_own_their_parts) {
    wd_data *parts[] = {parse("{a: ['b']}"), NULL};
    wd_data *list = wd_data_list(parts, 2),
            *map = wd_data_map((const char *[]){"x", "y"}, parts, 2);
    wd_data_free(parts[0]);
    expect_json(list, "[{\"a\":[\"b\"]},null]");
    expect_json(map, "{\"x\":{\"a\":[\"b\"]},\"y\":null}");
}
