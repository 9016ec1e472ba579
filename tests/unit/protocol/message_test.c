#include "protocol/message.h"
#include "support.h"

TestSuite(message, .init = set_up, .fini = tear_down, .timeout = 60);

static wd_message message;

static bool read_out(void) {
    return wd_message_read(unpacked(wd_buffer_bytes(&out)), &message, &error);
}

Test(message, a_request_round_trips) {
    wd_pack_request_head(&out, UINT64_MAX, "ping");
    wd_pack_array(&out, 0);
    cr_assert(read_out());
    cr_assert(message.kind == WD_REQUEST && message.has_id && message.id == UINT64_MAX);
    cr_assert(wd_bytes_equal(message.method, BYTES("ping")));
    cr_assert_eq(message.args->via.array.size, 0);
}

Test(message, a_result_has_a_nil_error) {
    wd_pack_result_head(&out, 7);
    wd_pack_uint(&out, 9);
    assert_bytes(&out, "\x94\x01\x07\xc0\x09");
    cr_assert(read_out());
    cr_assert(message.kind == WD_RESPONSE && wd_object_is_nil(message.error));
    cr_assert_eq(message.result->via.u64, 9);
}

Test(message, an_error_response_has_a_code_and_a_message) {
    wd_pack_error_response(&out, 7, &(wd_error){WD_CONFLICT, "taken"});
    cr_assert(read_out());
    cr_assert(wd_object_equals_text(wd_object_get(message.error, "code"), "conflict"));
    cr_assert(wd_object_equals_text(wd_object_get(message.error, "message"), "taken"));
    cr_assert(message.id == 7 && wd_object_is_nil(message.result));
}

Test(message, closing_is_a_notification) {
    wd_pack_closing(&out, "kicked", "bye");
    cr_assert(read_out());
    cr_assert(message.kind == WD_NOTIFICATION && !message.has_id);
    cr_assert(wd_bytes_equal(message.method, BYTES("closing")));
    cr_assert(wd_object_equals_text(wd_object_get(message.args->via.array.ptr, "code"), "kicked"));
}

Test(message, a_method_may_be_bin) {
    cr_assert(wd_message_read(unpacked(BYTES("\x94\0\x01\xc4\x04ping\x90")), &message, &error));
    cr_assert(wd_bytes_equal(message.method, BYTES("ping")));
}

Test(message, a_malformed_one_is_refused_and_keeps_its_id_if_it_has_one) {
    const struct {
        wd_bytes packed;
        bool has_id;
    } cases[] = {
        {BYTES("\x05"), false},
        {BYTES("\x90"), false},
        {BYTES("\x94\x03\x01\xa1m\x90"), false},
        {BYTES("\x94\0\xff\xa1m\x90"), false},
        {BYTES("\x92\x02\xa1m"), false},
        {BYTES("\x93\0\x01\xa1m"), true},
        {BYTES("\x94\0\x01\x05\x90"), true},
        {BYTES("\x94\0\x01\xa1m\x80"), true},
    };
    for (size_t i = 0; i < WD_COUNT(cases); i++) {
        cr_assert_not(wd_message_read(unpacked(cases[i].packed), &message, &error), "case %zu", i);
        assert_error(WD_BAD_REQUEST, "must be");
        cr_assert_eq(message.has_id, cases[i].has_id, "case %zu", i);
    }
}

Test(message, peeking_agrees_with_reading_in_every_encoding_and_at_every_cut) {
    const wd_bytes requests[] = {
        BYTES("\x94\0\x05\xa3set\x90"),
        BYTES("\xdc\0\x04\xcc\0\xcd\x01\x02\xd9\x03set\x90"),
        BYTES("\xdd\0\0\0\x04\xd0\0\xd2\0\x01\0\0\xc5\0\x03set\x90"),
        BYTES("\x94\0\xcf\xff\0\0\0\0\0\0\x01\xdb\0\0\0\x03set\x90"),
        BYTES("\x93\x02\xa3set\x90"),
    };
    for (size_t i = 0; i < WD_COUNT(requests); i++) {
        wd_message peeked;
        for (size_t size = 0; size <= requests[i].size; size++) {
            cr_assert_eq(wd_message_peek((wd_bytes){requests[i].data, size}, &peeked),
                         size >= requests[i].size - 1, "case %zu at %zu", i, size);
        }
        cr_assert(wd_message_read(unpacked(requests[i]), &message, &error));
        cr_assert(peeked.kind == message.kind && peeked.id == message.id, "case %zu", i);
        cr_assert(wd_bytes_equal(peeked.method, message.method));
    }
}

Test(message, peeking_takes_no_negative_id) {
    cr_assert_not(wd_message_peek(BYTES("\x94\0\xd0\xff\xa3set\x90"), &message));
    cr_assert_not(message.has_id);
}

Test(message, a_list_closed_later_equals_one_whose_length_was_known) {
    const size_t counts[] = {0, 15, 16, 65535, 65536};
    for (size_t i = 0; i < WD_COUNT(counts); i++) {
        wd_buffer known = {0};
        out.size = 0;
        wd_pack_nil(&known);
        wd_pack_nil(&out);
        wd_pack_array(&known, counts[i]);
        size_t head = wd_pack_open(&out);
        for (size_t item = 0; item < counts[i]; item++) {
            wd_pack_uint(&known, item);
            wd_pack_uint(&out, item);
        }
        wd_pack_close_array(&out, head, counts[i]);
        cr_assert(wd_bytes_equal(wd_buffer_bytes(&out), wd_buffer_bytes(&known)));
        wd_buffer_free(&known);
    }
}
