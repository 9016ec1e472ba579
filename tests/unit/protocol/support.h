#ifndef PROTOCOL_TEST_SUPPORT_H
#define PROTOCOL_TEST_SUPPORT_H

#include <criterion/criterion.h>

#include "protocol/object.h"

/* A string literal, zero bytes and all. */
#define BYTES(literal) ((wd_bytes){literal, sizeof(literal) - 1})

#define assert_error(expected_code, words)                                                         \
    cr_assert(error.code == (expected_code) && strstr(error.message, words), "%s: %s",             \
              wd_code_name(error.code), error.message)

#define assert_bytes(buffer, literal)                                                              \
    cr_assert(wd_bytes_equal(wd_buffer_bytes(buffer), BYTES(literal)))

/* Each test is a process of its own. */
extern wd_error error;
extern wd_buffer out;

void set_up(void);
void tear_down(void);

/* It lasts for the test. */
const msgpack_object *unpacked(wd_bytes packed);

#endif
