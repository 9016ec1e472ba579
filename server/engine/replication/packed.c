/* A delta as docs/packed-deltas.md lays it out. */
#include <math.h>

#include "protocol/message.h"
#include "replication/delta.h"

enum { COMPLETE = 1, RESET = 2, HAS_SEQ = 4, HAS_LAYOUT = 8 };
enum { GONE = 1, LEAVE, ENTER, UNSET, WHOLE, MOVED };

/* In place of a float's steps, when it has to go exactly. */
#define EXACT INT64_MIN

enum { LONGEST_UINT_BYTES = 10 };

static inline uint8_t *put_uint(uint8_t *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at++ = (uint8_t)number;
    return at;
}

static inline void write_uint(wd_buffer *out, uint64_t number) {
    uint8_t *end = put_uint(wd_buffer_reserve(out, LONGEST_UINT_BYTES), number);
    out->size = (size_t)(end - out->data);
}

static inline uint64_t zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

size_t wd_packed_count_floats(const wd_type *type, bool *is_all_floats) {
    *is_all_floats = wd_kind_is_float(type->kind) || type->kind >= WD_ARRAY;
    size_t floats = type->kind == WD_LIST ? WD_MOST_MOVED_FLOATS + 1 : wd_kind_is_float(type->kind);
    for (uint32_t i = 0; i < type->field_count + type->length && floats <= WD_MOST_MOVED_FLOATS;
         i++) {
        bool is_part_all_floats;
        floats += wd_packed_count_floats(type->fields ? type->fields[i].type : type->element,
                                         &is_part_all_floats);
        *is_all_floats &= is_part_all_floats;
    }
    return floats;
}

static inline int64_t steps_of(wd_kind kind, const void *value, double precision) {
    double steps = (kind == WD_F32 ? *(const float *)value : *(const double *)value) / precision;
    return fabs(steps) < 0x1p40 ? (int64_t)(steps + copysign(0.5, steps)) : EXACT;
}

/* Where a value's floats lie, in the order in which they are written. */
typedef struct float_list {
    uint32_t offsets[WD_MOST_MOVED_FLOATS];
    wd_kind kinds[WD_MOST_MOVED_FLOATS];
    size_t count;
} float_list;

static void list_floats(const wd_type *type, uint32_t offset, float_list *list) {
    if (wd_kind_is_float(type->kind)) {
        list->offsets[list->count] = offset;
        list->kinds[list->count++] = type->kind;
    }
    for (uint32_t i = 0; i < type->field_count + type->length; i++) {
        const wd_field *field = type->fields ? &type->fields[i] : NULL;
        list_floats(field ? field->type : type->element,
                    offset + (field ? field->offset : i * type->element->size), list);
    }
}

typedef struct value_writer {
    wd_buffer *out;
    double precision;
    const int64_t *moves; /* one for each float to come; NULL for a whole value */
} value_writer;

static void write_float(value_writer *self, const wd_type *type, const void *value) {
    if (self->moves) {
        write_uint(self->out, zigzag(*self->moves++));
        return;
    }
    int64_t steps = self->precision > 0 ? steps_of(type->kind, value, self->precision) : EXACT;
    if (self->precision > 0) {
        write_uint(self->out, steps == EXACT ? 0 : zigzag(steps) + 1);
    }
    if (steps == EXACT) {
        wd_value_move(wd_buffer_extend(self->out, type->size), value, type->size);
    }
}

static void write_value(value_writer *self, const wd_type *type, const uint8_t *value) {
    wd_buffer *out = self->out;
    if (type->kind == WD_STRUCT) {
        for (uint32_t i = 0; i < type->field_count; i++) {
            if (!type->fields[i].hidden) {
                write_value(self, type->fields[i].type, value + type->fields[i].offset);
            }
        }
    } else if (wd_kind_is_float(type->kind)) {
        write_float(self, type, value);
    } else if (type->kind <= WD_ENTITY) {
        long double number = wd_value_number(type->kind, value);
        write_uint(out, type->kind == WD_BOOL  ? number != 0
                        : type->kind <= WD_I64 ? zigzag((int64_t)number)
                                               : (uint64_t)number);
    } else if (type->element) {
        wd_bytes elements = type->kind == WD_LIST ? wd_blob_bytes(wd_value_blob(value))
                                                  : (wd_bytes){value, type->size};
        if (type->kind == WD_LIST) {
            write_uint(out, elements.size / type->element->size);
        }
        for (size_t at = 0; at < elements.size; at += type->element->size) {
            write_value(self, type->element, (const uint8_t *)elements.data + at);
        }
    } else {
        wd_bytes bytes = wd_blob_bytes(type->kind == WD_OBJECT ? NULL : wd_value_blob(value));
        write_uint(out, bytes.size);
        wd_buffer_append(out, bytes.data, bytes.size);
    }
}

typedef struct section {
    wd_buffer *rows;
    size_t count;
    wd_entity last;
} section;

static section open_section(wd_buffer *scratch) {
    scratch->size = 0;
    return (section){.rows = scratch};
}

static inline wd_buffer *add_row(section *self, wd_entity entity) {
    write_uint(self->rows, entity - self->last);
    self->last = entity;
    self->count++;
    return self->rows;
}

static void close_section(const section *self, uint8_t kind, wd_component component,
                          wd_buffer *out) {
    if (self->count) {
        wd_buffer_append(out, &kind, 1);
        if (component) {
            write_uint(out, component);
        }
        write_uint(out, self->count);
        wd_buffer_append(out, self->rows->data, self->rows->size);
    }
}

static void write_ids(wd_delta *delta, const wd_ids *ids, uint8_t kind, wd_buffer *out) {
    section rows = open_section(&delta->whole_rows);
    for (size_t i = 0; i < ids->count; i++) {
        add_row(&rows, ids->items[i]);
    }
    close_section(&rows, kind, 0, out);
}

/* Keeps the new steps as the baseline. False if the value cannot go as moves from the old. */
static inline bool find_moves(const float_list *floats, double precision, const uint8_t *value,
                              int64_t *baseline, int64_t *moves, bool *has_moved) {
    bool can_move = true;
    *has_moved = false;
    for (size_t i = 0; i < floats->count; i++) {
        int64_t steps = steps_of(floats->kinds[i], value + floats->offsets[i], precision);
        can_move &= steps != EXACT && baseline[i] != EXACT;
        moves[i] = can_move ? steps - baseline[i] : 0;
        *has_moved |= moves[i] != 0;
        baseline[i] = steps;
    }
    return can_move;
}

static void write_any_values(wd_delta *delta, const wd_delta_edit *edits, size_t count,
                             section *whole, section *moved) {
    const wd_shown *shown = &delta->subscription->shown.items[edits->shown];
    const wd_type *type = shown->component->type;
    double precision = shown->component->policy.precision;
    float_list floats;
    floats.count = 0;
    if (shown->step_count) {
        list_floats(type, 0, &floats);
    }
    for (const wd_delta_edit *edit = edits; edit < edits + count; edit++) {
        if (edit->kind == WD_LOST) {
            continue;
        }
        uint64_t *member = wd_member_at(delta->subscription, edit->member);
        int64_t moves[WD_MOST_MOVED_FLOATS], *baseline = (int64_t *)member + shown->steps_at;
        bool has_moved;
        if (!floats.count ||
            !find_moves(&floats, precision, edit->value, baseline, moves, &has_moved) ||
            edit->kind != WD_CHANGED) {
            write_value(&(value_writer){add_row(whole, *member), precision, NULL}, type,
                        edit->value);
        } else if (!shown->is_all_floats) {
            write_value(&(value_writer){add_row(moved, *member), precision, moves}, type,
                        edit->value);
        } else if (has_moved) {
            wd_buffer *row = add_row(moved, *member);
            for (size_t i = 0; i < floats.count; i++) {
                write_uint(row, zigzag(moves[i]));
            }
        }
    }
}

/* Exact floats that lie in memory as they do on the wire. */
static bool goes_verbatim(const wd_shown *shown) {
    const wd_type *type = shown->component->type;
    return shown->is_all_floats && shown->component->policy.precision == 0 &&
           type->span_count == 1 && type->spans[0].size == type->size;
}

static void write_verbatim(const wd_subscription *subscription, const wd_delta_edit *edits,
                           size_t count, section *whole) {
    size_t size = subscription->shown.items[edits->shown].component->type->size;
    uint8_t *at = wd_buffer_reserve(whole->rows, count * (LONGEST_UINT_BYTES + size));
    wd_entity last = 0;
    for (const wd_delta_edit *edit = edits; edit < edits + count; edit++) {
        if (edit->kind != WD_LOST) {
            wd_entity entity = *wd_member_at(subscription, edit->member);
            at = put_uint(at, entity - last);
            wd_value_move(at, edit->value, size);
            at += size;
            last = entity;
            whole->count++;
        }
    }
    whole->rows->size = (size_t)(at - whole->rows->data);
}

static void write_values(wd_delta *delta, const wd_delta_edit *edits, size_t count,
                         wd_buffer *out) {
    const wd_shown *shown = &delta->subscription->shown.items[edits->shown];
    section whole = open_section(&delta->whole_rows), moved = open_section(&delta->moved_rows);
    goes_verbatim(shown) ? write_verbatim(delta->subscription, edits, count, &whole)
                         : write_any_values(delta, edits, count, &whole, &moved);
    close_section(&whole, WHOLE, shown->component->id, out);
    close_section(&moved, MOVED, shown->component->id, out);
}

static void write_losses(wd_delta *delta, const wd_delta_edit *edits, size_t count,
                         wd_buffer *out) {
    section rows = open_section(&delta->whole_rows);
    for (size_t i = 0; i < count; i++) {
        if (edits[i].kind == WD_LOST) {
            add_row(&rows, *wd_member_at(delta->subscription, edits[i].member));
        }
    }
    close_section(&rows, UNSET, delta->subscription->shown.items[edits->shown].component->id, out);
}

static void for_each_component(wd_delta *delta,
                               void (*write)(wd_delta *, const wd_delta_edit *, size_t,
                                             wd_buffer *),
                               wd_buffer *out) {
    const wd_delta_edit *edits = delta->edits.items;
    for (size_t first = 0, end = 0; first < delta->edits.count; first = end) {
        while (end < delta->edits.count && edits[end].shown == edits[first].shown) {
            end++;
        }
        write(delta, edits + first, end - first, out);
    }
}

static void pack_types(const wd_type *type, wd_string_map *packed, wd_buffer *out) {
    type = wd_type_innermost(type);
    if (type->kind == WD_STRUCT &&
        !wd_string_map_put(packed, wd_bytes_of(type->name), (void *)type)) {
        wd_encode_fields(wd_pack_key(out, type->name), type);
        for (uint32_t i = 0; i < type->field_count; i++) {
            pack_types(type->fields[i].type, packed, out);
        }
    }
}

static void write_layout(wd_delta *delta, wd_buffer *out) {
    const wd_subscription *subscription = delta->subscription;
    wd_buffer *layout = open_section(&delta->whole_rows).rows;
    wd_pack_map(layout, 3);
    wd_pack_uint(wd_pack_key(layout, "epoch"), delta->state->epoch);
    wd_string_map types = {0};
    size_t head = wd_pack_open(wd_pack_key(layout, "types"));
    for (size_t i = 0; i < subscription->shown.count; i++) {
        pack_types(subscription->shown.items[i].component->type, &types, layout);
    }
    wd_pack_close_map(layout, head, types.count);
    wd_string_map_free(&types);
    wd_pack_array(wd_pack_key(layout, "components"), subscription->shown.count);
    for (size_t i = 0; i < subscription->shown.count; i++) {
        const wd_registration *component = subscription->shown.items[i].component;
        wd_pack_map(layout, 4);
        wd_pack_uint(wd_pack_key(layout, "id"), component->id);
        wd_pack_text(wd_pack_key(layout, "name"), component->name);
        wd_pack_text(wd_pack_key(layout, "type"), component->type->name);
        wd_pack_key(layout, "precision");
        component->policy.precision > 0 ? wd_pack_f64(layout, component->policy.precision)
                                        : wd_pack_nil(layout);
    }
    write_uint(out, layout->size);
    wd_buffer_append(out, layout->data, layout->size);
}

static void write_head(wd_delta *delta, wd_buffer *out) {
    const wd_subscription *subscription = delta->subscription;
    const wd_subscriber *subscriber = subscription->subscriber;
    const wd_moment *moment = &delta->state->moment;
    bool has_layout = subscription->is_first || subscription->is_reset;
    write_uint(out, subscription->id);
    write_uint(out, (wd_subscription_is_complete(subscription) ? COMPLETE : 0U) |
                        (subscription->is_reset ? RESET : 0U) |
                        (subscriber->seq_count ? HAS_SEQ : 0U) | (has_layout ? HAS_LAYOUT : 0U));
    write_uint(out, moment->tick);
    wd_buffer_append(out, &moment->time_seconds, sizeof moment->time_seconds);
    if (subscriber->seq_count) {
        write_uint(out, subscriber->seq);
    }
    if (has_layout) {
        write_layout(delta, out);
    }
}

static wd_delta_body write_body(wd_delta *delta) {
    wd_buffer *body = &delta->body;
    body->size = 0;
    write_ids(delta, &delta->gone, GONE, body);
    write_ids(delta, &delta->left, LEAVE, body);
    write_ids(delta, &delta->entered, ENTER, body);
    if (delta->reshaped.count) {
        for_each_component(delta, write_losses, body);
    }
    for_each_component(delta, write_values, body);
    return (wd_delta_body){.bytes = wd_buffer_bytes(body)};
}

static void pack_head(wd_delta *delta, wd_delta_body body, wd_buffer *out) {
    wd_buffer *head = open_section(&delta->moved_rows).rows;
    write_head(delta, head);
    wd_pack_notification_head(out, "packed");
    wd_pack_array(out, 1);
    msgpack_pack_bin(WD_PACKER(out), head->size + body.bytes.size);
    wd_buffer_append(out, head->data, head->size);
}

const wd_delta_format wd_packed_format = {write_body, pack_head};
