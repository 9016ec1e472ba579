#include "schema/value.h"

void wd_value_put_blob(void *value, wd_blob *blob) {
    wd_blob *old = wd_value_blob(value);
    memcpy(value, &blob, sizeof(wd_blob *));
    wd_blob_release(old);
}

void wd_value_retain_blobs(const wd_type *type, const void *values, size_t count) {
    for (const uint8_t *value = values; count--; value += type->size) {
        for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
            if (span->blob) {
                wd_blob_retain(wd_value_blob(value + span->offset));
            }
        }
    }
}

void wd_value_release_blobs(const wd_type *type, const void *values, size_t count) {
    for (const uint8_t *value = values; count--; value += type->size) {
        for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
            if (span->blob) {
                wd_blob_release(wd_value_blob(value + span->offset));
            }
        }
    }
}

static bool blobs_equal(const wd_type *type, const wd_blob *a, const wd_blob *b) {
    wd_bytes x = wd_blob_bytes(a), y = wd_blob_bytes(b);
    if (a == b || x.size != y.size || type->kind != WD_LIST) {
        return a == b || wd_bytes_equal(x, y);
    }
    for (size_t at = 0; at < x.size; at += type->element->size) {
        if (!wd_value_equal(type->element, (const char *)x.data + at, (const char *)y.data + at)) {
            return false;
        }
    }
    return true;
}

bool wd_value_equal(const wd_type *type, const void *a, const void *b) {
    for (const wd_span *span = type->spans; span < type->spans + type->span_count; span++) {
        const char *x = (const char *)a + span->offset, *y = (const char *)b + span->offset;
        if (span->blob ? !blobs_equal(span->blob, wd_value_blob(x), wd_value_blob(y))
                       : memcmp(x, y, span->size) != 0) {
            return false;
        }
    }
    return true;
}

#define NUMBERS(X)                                                                                 \
    X(WD_BOOL, uint8_t)                                                                            \
    X(WD_I8, int8_t)                                                                               \
    X(WD_I16, int16_t)                                                                             \
    X(WD_I32, int32_t)                                                                             \
    X(WD_I64, int64_t)                                                                             \
    X(WD_U8, uint8_t)                                                                              \
    X(WD_U16, uint16_t)                                                                            \
    X(WD_U32, uint32_t)                                                                            \
    X(WD_U64, uint64_t)                                                                            \
    X(WD_F32, float)                                                                               \
    X(WD_F64, double)                                                                              \
    X(WD_ENTITY, wd_entity)

long double wd_value_number(wd_kind kind, const void *value) {
#define READ(id, type)                                                                             \
    if (kind == (id)) {                                                                            \
        return *(const type *)value;                                                               \
    }
    NUMBERS(READ)
#undef READ
    wd_abort(__FILE__, __LINE__, "not a number");
}

void wd_value_put_number(wd_kind kind, void *value, long double number) {
#define WRITE(id, type)                                                                            \
    if (kind == (id)) {                                                                            \
        *(type *)value = (type)number;                                                             \
        return;                                                                                    \
    }
    NUMBERS(WRITE)
#undef WRITE
    wd_abort(__FILE__, __LINE__, "not a number");
}

void wd_value_tally(wd_kind kind, const void *const *values, size_t count, size_t offset,
                    wd_tally *tally) {
    /* A loop for each kind, with no call in it, keeps these in registers. */
    wd_tally so_far = *tally;
#define TALLY(id, type)                                                                            \
    for (size_t i = 0; kind == (id) && i < count; i++) {                                           \
        long double number = *(const type *)((const uint8_t *)values[i] + offset);                 \
        so_far.lowest = number < so_far.lowest ? number : so_far.lowest;                           \
        so_far.highest = number > so_far.highest ? number : so_far.highest;                        \
        so_far.sum += number;                                                                      \
    }
    NUMBERS(TALLY)
#undef TALLY
    *tally = so_far;
}

void wd_kind_range(wd_kind kind, long double *lowest, long double *highest) {
    uint64_t all_bits = UINT64_MAX >> (64 - 8 * wd_type_builtin(kind)->size);
    bool is_signed = kind >= WD_I8 && kind <= WD_I64;
    uint64_t most = kind == WD_BOOL     ? 1
                    : kind == WD_ENTITY ? (UINT64_C(1) << 53) - 1
                                        : all_bits >> is_signed;
    *highest = most;
    *lowest = is_signed ? -*highest - 1 : 0;
}
