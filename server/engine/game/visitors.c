#include "game/visitors.h"

#include <math.h>

#include "base/text.h"
#include "methods/declaring.h"

static bool describe(void *context, wd_game_visit *visit, wd_error *error) {
    (void)error;
    wd_pack_registration(visit->result, ((wd_call *)context)->state->schema, visit->component,
                         NULL);
    return true;
}

typedef struct tally {
    wd_field field;
    wd_tally is;
} tally;

typedef struct tallies {
    wd_buffer *result;
    size_t entities, count;
    tally items[];
} tallies;

static bool begin_stats(void *context, wd_game_visit *visit, wd_error *error) {
    (void)error;
    const wd_type *type = visit->component->type;
    const wd_field *fields =
        type->kind == WD_STRUCT ? type->fields : &(const wd_field){.name = "value", .type = type};
    size_t count = type->kind == WD_STRUCT ? type->field_count : 1;
    tallies *all =
        wd_arena_alloc(&((wd_call *)context)->state->scratch, sizeof *all + count * sizeof(tally));
    for (size_t i = 0; i < count; i++) {
        if (wd_kind_is_number(fields[i].type->kind)) {
            all->items[all->count++] = (tally){fields[i], {INFINITY, -INFINITY, 0}};
        }
    }
    all->result = visit->result;
    visit->handler = all;
    return true;
}

static void add_to_stats(void *handler, const void *const *values, size_t count) {
    tallies *all = handler;
    all->entities += count;
    for (tally *each = all->items; each < all->items + all->count; each++) {
        wd_value_tally(each->field.type->kind, values, count, each->field.offset, &each->is);
    }
}

static void pack_figure(wd_buffer *out, const tally *of, long double number) {
    if (wd_kind_is_float(of->field.type->kind) || number < INT64_MIN || number > UINT64_MAX) {
        wd_pack_f64(out, (double)number);
    } else {
        number < 0 ? wd_pack_int(out, (int64_t)number) : wd_pack_uint(out, (uint64_t)number);
    }
}

static void end_stats(void *context, void *handler) {
    (void)context;
    const tallies *all = handler;
    wd_buffer *out = all->result;
    wd_pack_map(out, all->count);
    for (const tally *each = all->items; each < all->items + all->count; each++) {
        wd_pack_map(wd_pack_key(out, each->field.name), 3);
        all->entities ? pack_figure(wd_pack_key(out, "min"), each, each->is.lowest)
                      : wd_pack_nil(wd_pack_key(out, "min"));
        all->entities ? pack_figure(wd_pack_key(out, "max"), each, each->is.highest)
                      : wd_pack_nil(wd_pack_key(out, "max"));
        pack_figure(wd_pack_key(out, "sum"), each, each->is.sum);
    }
}

static bool begin_reset(void *context, wd_game_visit *visit, wd_error *error) {
    visit->handler = context;
    wd_component id = visit->component->id;
    return (id != WD_PARENT && id != WD_MACHINE) ||
           wd_fail(error, WD_BAD_REQUEST, "%s has no default: remove it instead",
                   visit->component->name);
}

static bool reset(void *context, const wd_game_visit *visit, wd_entity entity, wd_error *error) {
    return wd_entity_set(((wd_call *)context)->world, entity,
                         &(wd_value){visit->component->id, NULL}, 1, error);
}

static const wd_game_visitor builtins[] = {
    {.name = "describe", .callbacks = 1U << WD_ROUTE_UNCONSTRAINED, .visit = describe},
    {.name = "stats",
     .callbacks = 1U << WD_ROUTE_UNMANAGED,
     .visit = begin_stats,
     .read = add_to_stats,
     .release = end_stats},
    {.name = "reset", .callbacks = 1U << WD_ROUTE_NEW, .visit = begin_reset, .handle = reset},
};

bool wd_builtin_visitor(wd_bytes name, wd_call *call, wd_game_visitor *visitor) {
    for (size_t i = 0; i < WD_COUNT(builtins); i++) {
        if (wd_bytes_equal(name, wd_bytes_of(builtins[i].name))) {
            *visitor = builtins[i];
            visitor->context = call;
            return true;
        }
    }
    return false;
}

void wd_builtin_visitors_hint(wd_hint *hint) {
    for (size_t i = 0; i < WD_COUNT(builtins); i++) {
        wd_hint_offer(hint, builtins[i].name);
    }
}
