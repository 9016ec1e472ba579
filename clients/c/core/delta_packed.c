/* The format is laid out in docs/packed-deltas.md. */
#include <math.h>

#include "base/reader.h"
#include "core/delta.h"
#include "protocol/frame.h"

enum { COMPLETE = 1, RESET = 2, HAS_SEQ = 4, HAS_LAYOUT = 8 };
enum { GONE = 1, LEAVE, ENTER, UNSET, VALUE, MOVE };

/* Elements of a tag's type take no bytes, so a delta's size alone does not bound its values. */
enum { MOST_ELEMENTS = 1 << 24 };

typedef struct decoder {
    wd_reader in;
    msgpack_zone *zone;
    wd_arena scratch;
    double precision;     /* of the component being read */
    size_t elements_left; /* in the value being read */
    size_t depth;
} decoder;

static msgpack_object read_value(decoder *self, const wd_shape *shape, const msgpack_object *base);

static uint8_t read_byte(wd_reader *in) {
    uint8_t byte = 0;
    wd_read_into(in, &byte, 1);
    return byte;
}

static uint64_t read_uint(wd_reader *in) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_byte(in);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
    in->failed = true;
    return 0;
}

static int64_t signed_of(uint64_t number) {
    return (int64_t)((number >> 1) ^ -(number & 1));
}

static msgpack_object refuse(decoder *self) {
    self->in.failed = true;
    return *wd_data_object(NULL);
}

static msgpack_object read_message_pack(decoder *self) {
    wd_bytes packed = wd_read_bytes(&self->in, read_uint(&self->in));
    wd_frame_limits limits = {packed.size, WD_DEEPEST_MESSAGE, packed.size};
    size_t size_bytes;
    bool whole = packed.size == 0 || wd_frame_scan(&(wd_scanner){0}, packed, &limits, &size_bytes,
                                                   NULL) == WD_SCAN_WHOLE;
    msgpack_object object;
    return whole && wd_object_unpack(packed, self->zone, &object) ? object : refuse(self);
}

static msgpack_object read_float(decoder *self, wd_shape_kind kind, const msgpack_object *base) {
    if (base) {
        if (base->type != MSGPACK_OBJECT_FLOAT64 || self->precision == 0) {
            return refuse(self);
        }
        double moved = (double)signed_of(read_uint(&self->in));
        return wd_object_of_double((round(base->via.f64 / self->precision) + moved) *
                                   self->precision);
    }
    uint64_t steps = self->precision != 0 ? read_uint(&self->in) : 0;
    if (steps) {
        return wd_object_of_double((double)signed_of(steps - 1) * self->precision);
    }
    if (kind == WD_SHAPE_F32) {
        float single = 0;
        wd_read_into(&self->in, &single, sizeof single);
        return (msgpack_object){MSGPACK_OBJECT_FLOAT32, .via.f64 = single};
    }
    double exact = 0;
    wd_read_into(&self->in, &exact, sizeof exact);
    return wd_object_of_double(exact);
}

static bool may_descend(decoder *self, uint64_t count, const msgpack_object *base,
                        msgpack_object_type type) {
    if (count > self->elements_left || self->depth >= WD_DEEPEST_MESSAGE ||
        (base && (base->type != type || wd_data_count(wd_data_of(base)) != count))) {
        return false;
    }
    self->elements_left -= count;
    self->depth++;
    return true;
}

static msgpack_object read_elements(decoder *self, const wd_shape *element, uint64_t count,
                                    const msgpack_object *base) {
    if (!may_descend(self, count, base, MSGPACK_OBJECT_ARRAY)) {
        return refuse(self);
    }
    msgpack_object *items = WD_ARENA_NEW(&self->scratch, msgpack_object, count);
    for (size_t i = 0; i < count && !self->in.failed; i++) {
        items[i] = read_value(self, element, base ? &base->via.array.ptr[i] : NULL);
    }
    self->depth--;
    return (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {(uint32_t)count, items}};
}

static msgpack_object read_struct(decoder *self, const wd_shape *shape,
                                  const msgpack_object *base) {
    if (shape->count == 0) {
        return wd_object_of_bool(true);
    }
    if (!may_descend(self, shape->count, base, MSGPACK_OBJECT_MAP)) {
        return refuse(self);
    }
    msgpack_object_kv *pairs = WD_ARENA_NEW(&self->scratch, msgpack_object_kv, shape->count);
    for (size_t i = 0; i < shape->count && !self->in.failed; i++) {
        pairs[i].key = wd_object_of_text(shape->fields[i].name);
        pairs[i].val =
            read_value(self, shape->fields[i].shape, base ? &base->via.map.ptr[i].val : NULL);
    }
    self->depth--;
    return (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {(uint32_t)shape->count, pairs}};
}

/* `base` is the copy's value if the floats are moves, and otherwise NULL. */
static msgpack_object read_value(decoder *self, const wd_shape *shape, const msgpack_object *base) {
    wd_reader *in = &self->in;
    switch (shape->kind) {
    case WD_SHAPE_BOOL: return wd_object_of_bool(read_byte(in) != 0);
    case WD_SHAPE_INT: return wd_object_of_int(signed_of(read_uint(in)));
    case WD_SHAPE_UINT: return wd_object_of_uint(read_uint(in));
    case WD_SHAPE_ENTITY: {
        uint64_t entity = read_uint(in);
        return entity ? wd_object_of_uint(entity) : *wd_data_object(NULL);
    }
    case WD_SHAPE_F32:
    case WD_SHAPE_F64: return read_float(self, shape->kind, base);
    case WD_SHAPE_STRING:
    case WD_SHAPE_BYTES: {
        msgpack_object text = wd_object_of_text(wd_read_bytes(in, read_uint(in)));
        text.type = shape->kind == WD_SHAPE_BYTES ? MSGPACK_OBJECT_BIN : MSGPACK_OBJECT_STR;
        return text;
    }
    case WD_SHAPE_ANY: return read_message_pack(self);
    case WD_SHAPE_ARRAY: return read_elements(self, shape->element, shape->count, base);
    case WD_SHAPE_LIST: return read_elements(self, shape->element, read_uint(in), NULL);
    default: return read_struct(self, shape, base);
    }
}

static bool apply_component(decoder *self, int kind, const wd_layout_component *component,
                            wd_rows *rows, wd_row *row) {
    if (kind == UNSET) {
        wd_rows_unset(rows, row, component->name);
        return true;
    }
    const msgpack_object *base = kind == MOVE ? wd_row_value(row, component->name) : NULL;
    if (kind == MOVE && !base) {
        return false;
    }
    self->precision = component->precision;
    self->elements_left = MOST_ELEMENTS;
    msgpack_object value = read_value(self, component->shape, base);
    if (!self->in.failed) {
        wd_rows_set(rows, row, component->name, &value);
    }
    wd_arena_rewind(&self->scratch, (wd_arena_mark){0});
    return !self->in.failed;
}

static bool apply_section(decoder *self, const wd_layout *layout, wd_rows *rows) {
    int kind = read_byte(&self->in);
    const wd_layout_component *component =
        kind >= UNSET ? wd_layout_find(layout, read_uint(&self->in)) : NULL;
    if (kind < GONE || kind > MOVE || (kind >= UNSET && !component)) {
        return false;
    }
    uint64_t entity = 0;
    for (uint64_t left = read_uint(&self->in); left > 0; left--) {
        entity += read_uint(&self->in);
        if (self->in.failed || entity == 0) {
            return false;
        }
        if (component) {
            wd_row *row = wd_rows_find(rows, entity);
            if (!row || !apply_component(self, kind, component, rows, row)) {
                return false;
            }
        } else if (kind == ENTER) {
            wd_rows_enter(rows, entity);
        } else if (!wd_rows_leave(rows, entity, kind == GONE)) {
            return false;
        }
    }
    return !self->in.failed;
}

/* Returns the flags. */
static uint8_t read_status(wd_reader *in, wd_copy_status *status) {
    read_uint(in);
    uint8_t flags = read_byte(in);
    status->complete = flags & COMPLETE;
    status->tick = read_uint(in);
    wd_read_into(in, &status->time_seconds, sizeof status->time_seconds);
    if (flags & HAS_SEQ) {
        status->seq = read_uint(in);
    }
    return flags;
}

bool wd_packed_status(wd_bytes delta, wd_copy_status *status) {
    wd_reader in = wd_reader_of(delta);
    read_status(&in, status);
    return !in.failed;
}

static bool apply_head(decoder *self, wd_layout *layout, wd_rows *rows, wd_copy_status *status) {
    uint8_t flags = read_status(&self->in, status);
    if (flags & HAS_LAYOUT) {
        msgpack_object sent = read_message_pack(self);
        if (!wd_layout_read(layout, &sent, rows)) {
            return false;
        }
        status->epoch = layout->epoch;
    }
    if (flags & RESET) {
        wd_rows_begin_first_set(rows);
    }
    return !self->in.failed;
}

bool wd_packed_subscription(wd_bytes delta, uint64_t *id) {
    wd_reader in = wd_reader_of(delta);
    *id = read_uint(&in);
    return !in.failed;
}

bool wd_packed_apply(wd_bytes delta, wd_layout *layout, msgpack_zone *zone, wd_rows *rows,
                     wd_copy_status *status) {
    decoder self = {.in = wd_reader_of(delta), .zone = zone};
    bool applied = apply_head(&self, layout, rows, status);
    while (applied && self.in.left) {
        applied = apply_section(&self, layout, rows);
    }
    wd_arena_free(&self.scratch);
    return applied;
}
