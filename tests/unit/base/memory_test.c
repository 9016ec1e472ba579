#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <signal.h>
#include <stdalign.h>

#include "base/arena.h"
#include "base/reader.h"
#include "base/slab.h"

TestSuite(arena, .timeout = 60);
TestSuite(buffer, .timeout = 60);
TestSuite(reader, .timeout = 60);
TestSuite(memory, .timeout = 60);

Test(arena, memory_is_aligned_and_never_overlaps) {
    wd_arena arena = {0};
    uint8_t *blocks[300];
    for (size_t i = 0; i < WD_COUNT(blocks); i++) {
        blocks[i] = memset(wd_arena_alloc(&arena, i * 97 + 1), (uint8_t)i, i * 97 + 1);
        cr_assert_eq((uintptr_t)blocks[i] % alignof(max_align_t), 0);
    }
    for (size_t i = 0; i < WD_COUNT(blocks); i++) {
        cr_assert(blocks[i][0] == (uint8_t)i && blocks[i][i * 97] == (uint8_t)i);
    }
    wd_arena_free(&arena);
    cr_assert_eq(arena.total_bytes, 0);
}

Test(arena, rewinding_keeps_what_came_before_and_zeroes_what_is_reused) {
    wd_arena arena = {0};
    const char *kept = wd_arena_strdup(&arena, "kept");
    wd_arena_mark mark = wd_arena_now(&arena);
    size_t total_bytes = arena.total_bytes;
    uint8_t *first = memset(wd_arena_alloc(&arena, 64), 0xff, 64);
    wd_arena_alloc(&arena, 1 << 20);
    wd_arena_rewind(&arena, mark);
    cr_assert_eq(arena.total_bytes, total_bytes);
    cr_assert_eq(wd_arena_alloc(&arena, 64), first);
    cr_assert_arr_eq(first, (uint8_t[64]){0}, 64);
    cr_assert_str_eq(kept, "kept");
    wd_arena_free(&arena);
}

Test(arena, a_copy_ends_in_a_zero_byte) {
    wd_arena arena = {0};
    cr_assert_str_eq(wd_arena_copy(&arena, "0123456789abcdefXYZ", 16), "0123456789abcdef");
    cr_assert_str_eq(wd_arena_copy(&arena, NULL, 0), "");
    wd_arena_free(&arena);
}

Test(buffer, printf_appends_text_of_any_length) {
    wd_buffer buffer = {0};
    wd_buffer_printf(&buffer, "%d", 12);
    wd_buffer_printf(&buffer, "%1000s", "end");
    cr_assert_eq(buffer.size, 1002);
    cr_assert_arr_eq(buffer.data, "12 ", 3);
    cr_assert_str_eq((char *)buffer.data + 999, "end");
    wd_buffer_free(&buffer);
}

Test(buffer, consuming_removes_from_the_front) {
    wd_buffer buffer = {0};
    wd_buffer_append(&buffer, "abcdef", 6);
    wd_buffer_consume(&buffer, 2);
    cr_assert(wd_bytes_equal(wd_buffer_bytes(&buffer), wd_bytes_of("cdef")));
    wd_buffer_free(&buffer);
}

Test(buffer, reset_gives_back_only_a_large_one) {
    wd_buffer buffer = {0};
    wd_buffer_extend(&buffer, 1000);
    wd_buffer_reset(&buffer, 4096);
    cr_assert(buffer.size == 0 && buffer.capacity >= 1000);
    wd_buffer_reset(&buffer, 100);
    cr_assert(buffer.data == NULL && buffer.capacity == 0);
}

Test(buffer, bytes_order_as_unsigned_with_a_prefix_first) {
    cr_assert_lt(wd_bytes_compare(wd_bytes_of("ab"), wd_bytes_of("abc")), 0);
    cr_assert_gt(wd_bytes_compare(wd_bytes_of("\xff"), wd_bytes_of("ab")), 0);
    cr_assert_eq(wd_bytes_compare((wd_bytes){0}, wd_bytes_of("")), 0);
}

Test(reader, reads_what_was_written_and_fails_when_cut_anywhere) {
    wd_buffer out = {0};
    wd_write_u32(&out, 7);
    wd_write_sized(&out, wd_bytes_of("text"));
    wd_write_u64(&out, UINT64_MAX);
    for (size_t size = 0; size <= out.size; size++) {
        wd_reader in = wd_reader_of((wd_bytes){out.data, size});
        uint32_t small = wd_read_u32(&in);
        wd_bytes text = wd_read_sized(&in);
        uint64_t large = wd_read_u64(&in);
        cr_assert_eq(in.failed, size < out.size);
        cr_assert_eq(small, size >= 4 ? 7 : 0);
        cr_assert(wd_bytes_equal(text, wd_bytes_of(size >= 12 ? "text" : "")));
        cr_assert_eq(large, in.failed ? 0 : UINT64_MAX);
    }
    wd_buffer_free(&out);
}

Test(reader, a_failure_sticks) {
    wd_reader in = wd_reader_of(wd_bytes_of("12345"));
    wd_read_u64(&in);
    cr_assert_eq(wd_read_u32(&in), 0);
    cr_assert(in.failed);
}

Test(memory, a_vector_keeps_its_items_as_it_grows) {
    WD_VECTOR(int) numbers = {0};
    for (int i = 0; i < 1000; i++) {
        wd_vector_push(&numbers, i);
    }
    cr_assert_eq(numbers.count, 1000);
    for (int i = 0; i < 1000; i++) {
        cr_assert_eq(numbers.items[i], i);
    }
    wd_vector_free(&numbers);
}

Test(memory, a_broken_invariant_aborts, .signal = SIGABRT, .init = cr_redirect_stderr) {
    wd_buffer empty = {0};
    wd_buffer_consume(&empty, 1);
}

Test(memory, a_slab_keeps_its_bytes_as_it_grows_and_shrinks_across_the_size_for_mapping) {
    const size_t sizes[] = {10, 5000, 2 << 20, (2 << 20) + 8, 9 << 20, 4 << 20, 100, 0, 3 << 20};
    uint8_t *slab = NULL;
    for (size_t i = 0; i < WD_COUNT(sizes); i++) {
        slab = wd_slab_resize(slab, sizes[i]);
        size_t kept = i ? WD_MIN(sizes[i], sizes[i - 1]) : 0;
        cr_assert_eq((uintptr_t)slab % alignof(max_align_t), 0);
        cr_assert(!kept || (slab[0] == i && slab[kept - 1] == i), "size %zu", sizes[i]);
        memset(slab, (int)i + 1, sizes[i]);
    }
    wd_slab_free(slab);
}

Test(memory, a_zeroed_slab_is_zero_at_any_size) {
    for (size_t size = 1; size < 16 << 20; size *= 8) {
        wd_slab_free(memset(wd_slab_resize(NULL, size), 0xff, size));
        uint8_t *slab = wd_slab_zeroed(size);
        cr_assert(slab[0] == 0 && slab[size - 1] == 0);
        wd_slab_free(slab);
    }
}
