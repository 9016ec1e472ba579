/* What a value on the wire means for a type. The model stores values as they are read back. */
#include <float.h>
#include <math.h>

#include "model.h"

const char *const kind_names[ARRAY] = {"bool", "i8",     "i16",   "i32",    "i64",
                                       "u8",   "u16",    "u32",   "u64",    "f32",
                                       "f64",  "string", "bytes", "entity", "any"};

bool lists(value list, value wanted) {
    for (size_t i = 0; i < size_of(list); i++) {
        if (same(wanted, item(list, i))) {
            return true;
        }
    }
    return false;
}

bool is_tag(const schema *self, const shape *of) {
    return of->kind == STRUCT && self->types[of->type].field_count == 0;
}

bool is_whole_kind(kind of) {
    return of >= I8 && of <= U64;
}

long double highest_of(kind of) {
    static const uint64_t highest[] = {INT8_MAX,  INT16_MAX,  INT32_MAX,  INT64_MAX,
                                       UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX};
    return (long double)highest[of - I8];
}

long double lowest_of(kind of) {
    return of >= U8 ? 0 : -highest_of(of) - 1;
}

value zero_of(const schema *self, const shape *of) {
    value zero = of->kind == STRUCT ? NO_PAIRS : NO_ITEMS;
    switch (of->kind) {
    case BOOL: return truth(false);
    case F32:
    case F64: return real(0);
    case STRING: return text("");
    case BYTES: return (value){MSGPACK_OBJECT_BIN, .via.bin = {0, ""}};
    case ENTITY:
    case ANY: return NIL;
    case ARRAY:
        for (size_t i = 0; i < of->length; i++) {
            push(&zero, zero_of(self, of->element));
        }
        return zero;
    case STRUCT:
        for (size_t i = 0; i < self->types[of->type].field_count; i++) {
            const field *one = &self->types[of->type].fields[i];
            put(&zero, one->name, zero_of(self, one->shape));
        }
        return is_tag(self, of) ? truth(true) : zero;
    default: return natural(0);
    }
}

static value bad(request *self, value base) {
    refuse(self, WD_BAD_VALUE);
    return base;
}

static value read_number(request *self, kind of, value given, value base) {
    long double number;
    if (!wd_object_number(&given, &number) || !isfinite(number)) {
        return bad(self, base);
    }
    if (of == F32) {
        return fabsl(number) <= FLT_MAX ? real((float)number) : bad(self, base);
    }
    if (of == F64) {
        return real((double)number);
    }
    if (number < lowest_of(of) || number > highest_of(of) ||
        (is_real(given) && given.via.f64 != floor(given.via.f64))) {
        return bad(self, base);
    }
    return number < 0 ? integer((int64_t)number) : natural((uint64_t)number);
}

/* The generator's only way to spoil a string. */
static bool is_utf8(value string) {
    return !memchr(string.via.str.ptr, 0xff, string.via.str.size);
}

/* Zero if it is none, or is the -n of no create so far. */
uint64_t read_entity(request *self, value given) {
    if (given.type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        given = item(self->made, (size_t)(-given.via.i64 - 1));
    }
    return natural_of(given);
}

static value read_struct(request *self, const shape *of, value given, value base) {
    const type *layout = &self->model->schema->types[of->type];
    if (layout->field_count == 0) {
        return is_true(given) || (is_map(given) && size_of(given) == 0) ? base : bad(self, base);
    }
    value merged = NO_PAIRS;
    size_t known = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        const field *one = &layout->fields[i];
        const value *part = find(given, one->name);
        value old = get(base, one->name);
        put(&merged, one->name, part ? read_value(self, one->shape, *part, old) : old);
        known += part != NULL;
    }
    return is_map(given) && known == size_of(given) ? merged : bad(self, base);
}

value read_value(request *self, const shape *of, value given, value base) {
    if (is_nil(given)) {
        return of->kind == ENTITY || of->kind == ANY ? NIL : base;
    }
    value items = NO_ITEMS;
    switch (of->kind) {
    case BOOL: return given.type == MSGPACK_OBJECT_BOOLEAN ? given : bad(self, base);
    case STRING: return is_text(given) && is_utf8(given) ? given : bad(self, base);
    case BYTES: return given.type == MSGPACK_OBJECT_BIN ? given : bad(self, base);
    case ANY: return given;
    case ENTITY:
        if (read_entity(self, given) && read_entity(self, given) < UINT64_C(1) << 53) {
            return natural(read_entity(self, given));
        }
        return same(natural(0), given) ? NIL : bad(self, base);
    case ARRAY:
        for (size_t i = 0; is_list(given) && i < size_of(given); i++) {
            push(&items, read_value(self, of->element, item(given, i),
                                    zero_of(self->model->schema, of->element)));
        }
        return is_list(given) && (!of->length || of->length == size_of(given)) ? items
                                                                               : bad(self, base);
    case STRUCT: return read_struct(self, of, given, base);
    default: return read_number(self, of->kind, given, base);
    }
}
