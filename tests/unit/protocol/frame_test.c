#include "protocol/frame.h"
#include "protocol/pack.h"
#include "support.h"

TestSuite(frame, .init = set_up, .fini = tear_down, .timeout = 60);

static const wd_frame_limits roomy = {1 << 20, 32, 1000};

/* One value in each format of MessagePack. */
/* clang-format off */
#define F(literal) {literal, sizeof(literal) - 1}
static const wd_bytes formats[] = {
    F("\x00"), F("\x7f"), F("\xe0"), F("\xff"), F("\xc0"), F("\xc2"), F("\xc3"), F("\x80"),
    F("\x81\x01\x02"), F("\x90"), F("\x92\x01\x91\x90"), F("\xa0"), F("\xa2hi"), F("\xc4\x01\xc1"),
    F("\xc5\0\x01\xc1"), F("\xc6\0\0\0\x01\xc1"), F("\xc7\x01\x05z"), F("\xc8\0\x01\x05z"),
    F("\xc9\0\0\0\x01\x05z"), F("\xcawxyz"), F("\xcbstuvwxyz"), F("\xccz"), F("\xcdyz"),
    F("\xcewxyz"), F("\xcfstuvwxyz"), F("\xd0z"), F("\xd1yz"), F("\xd2wxyz"), F("\xd3stuvwxyz"),
    F("\xd4\x05z"), F("\xd5\x05yz"), F("\xd6\x05wxyz"), F("\xd7\x05stuvwxyz"),
    F("\xd8\x05klmnopqrstuvwxyz"), F("\xd9\x01z"), F("\xda\0\x01z"), F("\xdb\0\0\0\x01z"),
    F("\xdc\0\x01z"), F("\xdd\0\0\0\x01z"), F("\xde\0\x01yz"), F("\xdf\0\0\0\x01yz"),
};
/* clang-format on */

static wd_bytes all_formats_in_a_list(void) {
    wd_pack_array(&out, WD_COUNT(formats));
    for (size_t i = 0; i < WD_COUNT(formats); i++) {
        wd_pack_packed(&out, formats[i]);
    }
    return wd_buffer_bytes(&out);
}

/* Scans a copy of the first bytes, so that AddressSanitizer sees a read past them. */
static wd_scan scan_first(wd_scanner *scanner, wd_bytes input, size_t arrived, size_t *size_bytes) {
    void *copy = memcpy(wd_alloc(arrived), input.data, arrived);
    wd_scan result = wd_frame_scan(scanner, (wd_bytes){copy, arrived}, &roomy, size_bytes, &error);
    free(copy);
    return result;
}

static wd_scan scan(wd_bytes input, wd_frame_limits limits) {
    size_t size_bytes;
    return wd_frame_scan(&(wd_scanner){0}, input, &limits, &size_bytes, &error);
}

static void cut_at_each_byte(wd_bytes value) {
    for (size_t cut = 0; cut < value.size; cut++) {
        wd_scanner scanner = {0};
        size_t size_bytes = 0;
        cr_assert_eq(scan_first(&scanner, value, cut, &size_bytes), WD_SCAN_MORE);
        cr_assert_eq(scan_first(&scanner, value, value.size, &size_bytes), WD_SCAN_WHOLE);
        cr_assert_eq(size_bytes, value.size);
    }
    cr_assert(unpacked(value));
}

Test(frame, each_format_cut_at_each_byte_waits_and_resumes) {
    for (size_t i = 0; i < WD_COUNT(formats); i++) {
        cut_at_each_byte(formats[i]);
    }
}

Test(frame, a_list_of_them_cut_at_each_byte_waits_and_resumes) {
    cut_at_each_byte(all_formats_in_a_list());
}

Test(frame, a_message_may_arrive_a_byte_at_a_time) {
    wd_bytes message = all_formats_in_a_list();
    wd_scanner scanner = {0};
    size_t size_bytes = 0;
    for (size_t arrived = 0; arrived <= message.size; arrived++) {
        cr_assert_eq(scan_first(&scanner, message, arrived, &size_bytes),
                     arrived < message.size ? WD_SCAN_MORE : WD_SCAN_WHOLE);
    }
    cr_assert_eq(size_bytes, message.size);
}

Test(frame, one_scanner_splits_a_run_of_messages) {
    wd_bytes rest = all_formats_in_a_list();
    rest = (wd_bytes){(const char *)rest.data + 3, rest.size - 3};
    wd_scanner scanner = {0};
    for (size_t i = 0; i < WD_COUNT(formats); i++) {
        size_t size_bytes = 0;
        cr_assert_eq(wd_frame_scan(&scanner, rest, &(wd_frame_limits){18, 3, 3}, &size_bytes, NULL),
                     WD_SCAN_WHOLE);
        cr_assert_eq(size_bytes, formats[i].size);
        rest = (wd_bytes){(const char *)rest.data + size_bytes, rest.size - size_bytes};
    }
}

Test(frame, the_unused_byte_is_refused) {
    cr_assert_eq(scan(BYTES("\x92\x01\xc1"), roomy), WD_SCAN_FAILED);
    assert_error(WD_BAD_REQUEST, "0xc1");
}

Test(frame, a_huge_string_is_refused_from_its_head_alone) {
    cr_assert_eq(scan(BYTES("\xdb\xff\xff\xff\xff"), roomy), WD_SCAN_FAILED);
    assert_error(WD_TOO_LARGE, "message_bytes");
}

Test(frame, a_huge_map_is_refused_from_its_head_alone) {
    cr_assert_eq(scan(BYTES("\xdf\x80\0\0\0"), roomy), WD_SCAN_FAILED);
    assert_error(WD_TOO_LARGE, "message_elements");
}

Test(frame, each_limit_is_inclusive) {
    wd_bytes message = BYTES("\x92\x91\x01\xa2hi");
    cr_assert_eq(scan(message, (wd_frame_limits){6, 2, 3}), WD_SCAN_WHOLE);
    cr_assert_eq(scan(message, (wd_frame_limits){5, 2, 3}), WD_SCAN_FAILED);
    assert_error(WD_TOO_LARGE, "message_bytes");
    cr_assert_eq(scan(message, (wd_frame_limits){6, 1, 3}), WD_SCAN_FAILED);
    assert_error(WD_TOO_LARGE, "message_depth");
    cr_assert_eq(scan(message, (wd_frame_limits){6, 2, 2}), WD_SCAN_FAILED);
    assert_error(WD_TOO_LARGE, "message_elements");
}

Test(frame, the_deepest_message_that_passes_can_be_unpacked) {
    uint8_t nested[WD_DEEPEST_MESSAGE + 2];
    memset(nested, 0x91, sizeof nested);
    nested[sizeof nested - 1] = 0;
    wd_bytes deepest = {nested + 1, sizeof nested - 1};
    wd_frame_limits lax = {1000, 1000, 1000};
    cr_assert_eq(scan(deepest, lax), WD_SCAN_WHOLE);
    cr_assert(unpacked(deepest));
    cr_assert_eq(scan((wd_bytes){nested, sizeof nested}, lax), WD_SCAN_FAILED);
    assert_error(WD_TOO_LARGE, "message_depth");
}
