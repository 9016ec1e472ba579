/* A delta as docs/packed-deltas.md lays it out. */
#include <math.h>

#include "replication/delta.h"

enum { COMPLETE = 1, RESET = 2, HAS_SEQ = 4, HAS_LAYOUT = 8 };
enum { GONE = 1, LEAVE, ENTER, UNSET, WHOLE, MOVED };

/* In place of a float's steps, when it has to go exactly. */
#define EXACT INT64_MIN

static inline void write_uint(wd_buffer *out, uint64_t number) {
    uint8_t *at = wd_buffer_reserve(out, 10);
    for (; number >= 0x80; number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at++ = (uint8_t)number;
    out->size = (size_t)(at - out->data);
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

static int64_t *gather_steps(const wd_type *type, const uint8_t *value, double precision,
                             int64_t *steps) {
    if (wd_kind_is_float(type->kind)) {
        *steps++ = steps_of(type->kind, value, precision);
    }
    for (uint32_t i = 0; i < type->field_count + type->length; i++) {
        const wd_field *field = type->fields ? &type->fields[i] : NULL;
        steps = gather_steps(field ? field->type : type->element,
                             value + (field ? field->offset : i * type->element->size), precision,
                             steps);
    }
    return steps;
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
static bool find_moves(const wd_shown *shown, const void *value, uint64_t *member, int64_t *moves,
                       bool *has_moved) {
    int64_t steps[WD_MOST_MOVED_FLOATS] = {0}, *baseline = (int64_t *)member + shown->steps_at;
    gather_steps(shown->component->type, value, shown->component->policy.precision, steps);
    bool can_move = true;
    *has_moved = false;
    for (size_t i = 0; i < shown->step_count; i++) {
        can_move &= steps[i] != EXACT && baseline[i] != EXACT;
        moves[i] = can_move ? steps[i] - baseline[i] : 0;
        *has_moved |= moves[i] != 0;
        baseline[i] = steps[i];
    }
    return can_move;
}

static void write_values(wd_delta *delta, const wd_delta_edit *edits, size_t count,
                         wd_buffer *out) {
    const wd_shown *shown = &delta->subscription->shown.items[edits->shown];
    const wd_registration *component = shown->component;
    section whole = open_section(&delta->whole_rows), moved = open_section(&delta->moved_rows);
    for (const wd_delta_edit *edit = edits; edit < edits + count; edit++) {
        if (edit->kind == WD_LOST) {
            continue;
        }
        uint64_t *member = wd_member_at(delta->subscription, edit->member);
        const void *value = wd_entity_get(delta->engine->world, *member, component->id);
        int64_t moves[WD_MOST_MOVED_FLOATS];
        bool has_moved = false,
             goes_as_moves = shown->step_count &&
                             find_moves(shown, value, member, moves, &has_moved) &&
                             edit->kind == WD_CHANGED;
        if (!goes_as_moves || has_moved || !shown->is_all_floats) {
            value_writer writer = {add_row(goes_as_moves ? &moved : &whole, *member),
                                   component->policy.precision, goes_as_moves ? moves : NULL};
            write_value(&writer, component->type, value);
        }
    }
    close_section(&whole, WHOLE, component->id, out);
    close_section(&moved, MOVED, component->id, out);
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

static void pack_types(const wd_type *type, wd_names *packed, wd_buffer *out) {
    type = wd_type_innermost(type);
    if (type->kind == WD_STRUCT && !wd_names_put(packed, wd_bytes_of(type->name), (void *)type)) {
        wd_encode_fields(wd_key(out, type->name), type);
        for (uint32_t i = 0; i < type->field_count; i++) {
            pack_types(type->fields[i].type, packed, out);
        }
    }
}

static void write_layout(wd_delta *delta, wd_buffer *out) {
    const wd_subscription *subscription = delta->subscription;
    wd_buffer *layout = open_section(&delta->whole_rows).rows;
    wd_pack_map(layout, 3);
    wd_pack_uint(wd_key(layout, "epoch"), delta->engine->epoch);
    wd_names types = {0};
    size_t head = wd_pack_open(wd_key(layout, "types"));
    for (size_t i = 0; i < subscription->shown.count; i++) {
        pack_types(subscription->shown.items[i].component->type, &types, layout);
    }
    wd_pack_close_map(layout, head, types.count);
    wd_names_free(&types);
    wd_pack_array(wd_key(layout, "components"), subscription->shown.count);
    for (size_t i = 0; i < subscription->shown.count; i++) {
        const wd_registration *component = subscription->shown.items[i].component;
        wd_pack_map(layout, 4);
        wd_pack_uint(wd_key(layout, "id"), component->id);
        wd_pack_text(wd_key(layout, "name"), component->name);
        wd_pack_text(wd_key(layout, "type"), component->type->name);
        wd_key(layout, "precision");
        component->policy.precision > 0 ? wd_pack_f64(layout, component->policy.precision)
                                        : wd_pack_nil(layout);
    }
    write_uint(out, layout->size);
    wd_buffer_append(out, layout->data, layout->size);
}

static void write_head(wd_delta *delta, wd_buffer *out) {
    const wd_subscription *subscription = delta->subscription;
    const wd_session *session = subscription->session;
    const wd_moment *moment = &delta->engine->moment;
    bool has_layout = subscription->is_first || subscription->is_reset;
    write_uint(out, subscription->id);
    write_uint(out, (wd_subscription_is_complete(subscription) ? COMPLETE : 0U) |
                        (subscription->is_reset ? RESET : 0U) |
                        (session->seq_count ? HAS_SEQ : 0U) | (has_layout ? HAS_LAYOUT : 0U));
    write_uint(out, moment->tick);
    wd_buffer_append(out, &moment->time_seconds, sizeof moment->time_seconds);
    if (session->seq_count) {
        write_uint(out, session->seq);
    }
    if (has_layout) {
        write_layout(delta, out);
    }
}

bool wd_delta_pack_packed(wd_delta *delta, wd_buffer *out) {
    wd_buffer *body = &delta->body;
    body->size = 0;
    write_head(delta, body);
    size_t head_bytes = body->size;
    write_ids(delta, &delta->gone, GONE, body);
    write_ids(delta, &delta->left, LEAVE, body);
    write_ids(delta, &delta->entered, ENTER, body);
    for_each_component(delta, write_losses, body);
    for_each_component(delta, write_values, body);
    wd_pack_notification_head(out, "packed");
    wd_pack_array(out, 1);
    wd_pack_bin(out, wd_buffer_bytes(body));
    return body->size > head_bytes;
}
