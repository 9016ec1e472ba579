/* A delta as ordinary MessagePack. */
#include "protocol/message.h"
#include "replication/delta.h"

/* Lists the edits by member, and then by component. */
static void order_edits(wd_delta *delta) {
    delta->indexes.count = 0;
    for (size_t i = 0; i < delta->edits.count; i++) {
        wd_vector_push(&delta->indexes, (uint64_t)delta->edits.items[i].member << 32 | i);
    }
    wd_ids_sort(&delta->indexes);
}

/* Packs the run of one member's edits that are, or are not, losses. Returns how many there were. */
static size_t pack_edits(const wd_delta *delta, const uint64_t *keys, size_t count, bool losses,
                         wd_buffer *out) {
    size_t head = wd_pack_open(out), packed = 0;
    for (size_t i = 0; i < count; i++) {
        wd_delta_edit edit = delta->edits.items[(uint32_t)keys[i]];
        const wd_registration *component = delta->subscription->shown.items[edit.shown].component;
        if ((edit.kind == WD_LOST) == losses) {
            wd_pack_str(out, (wd_bytes){component->name, component->name_bytes});
            if (!losses) {
                wd_encode_value(out, component->type, edit.value);
            }
            packed++;
        }
    }
    (losses ? wd_pack_close_array : wd_pack_close_map)(out, head, packed);
    return packed;
}

static wd_entity entity_of(const wd_delta *delta, size_t key_index) {
    return *wd_member_at(delta->subscription, delta->indexes.items[key_index] >> 32);
}

static size_t run_length(const wd_delta *delta, size_t first, wd_entity entity) {
    size_t end = first;
    while (end < delta->indexes.count && entity_of(delta, end) == entity) {
        end++;
    }
    return end - first;
}

static bool pack_enter(const wd_delta *delta, wd_buffer *out) {
    if (delta->entered.count) {
        wd_pack_array(wd_pack_key(out, "enter"), delta->entered.count);
    }
    for (size_t i = 0, at = 0; i < delta->entered.count; i++) {
        wd_entity entity = delta->entered.items[i];
        while (at < delta->indexes.count && entity_of(delta, at) < entity) {
            at++;
        }
        size_t count = run_length(delta, at, entity);
        wd_pack_array(out, 2);
        wd_pack_uint(out, entity);
        pack_edits(delta, count ? delta->indexes.items + at : NULL, count, false, out);
    }
    return delta->entered.count > 0;
}

static bool pack_rows(const wd_delta *delta, const char *key, bool losses, wd_buffer *out) {
    size_t start = out->size, head = wd_pack_open(wd_pack_key(out, key)), rows = 0;
    for (size_t at = 0, newcomer = 0, count; at < delta->indexes.count; at += count) {
        wd_entity entity = entity_of(delta, at);
        count = run_length(delta, at, entity);
        while (newcomer < delta->entered.count && delta->entered.items[newcomer] < entity) {
            newcomer++;
        }
        if (newcomer < delta->entered.count && delta->entered.items[newcomer] == entity) {
            continue;
        }
        size_t row_start = out->size;
        wd_pack_array(out, 2);
        wd_pack_uint(out, entity);
        bool has_any = pack_edits(delta, delta->indexes.items + at, count, losses, out) > 0;
        out->size = has_any ? out->size : row_start;
        rows += has_any;
    }
    wd_pack_close_array(out, head, rows);
    out->size = rows ? out->size : start;
    return rows > 0;
}

static bool pack_ids(const wd_ids *ids, const char *key, wd_buffer *out) {
    if (ids->count) {
        wd_pack_array(wd_pack_key(out, key), ids->count);
    }
    for (size_t i = 0; i < ids->count; i++) {
        wd_pack_uint(out, ids->items[i]);
    }
    return ids->count > 0;
}

static wd_delta_body write_body(wd_delta *delta) {
    bool has_losses = false;
    for (size_t i = 0; i < delta->edits.count; i++) {
        has_losses |= delta->edits.items[i].kind == WD_LOST;
    }
    order_edits(delta);
    wd_buffer *out = &delta->body;
    out->size = 0;
    size_t lists = pack_enter(delta, out);
    lists += pack_rows(delta, "update", false, out);
    lists += has_losses && pack_rows(delta, "unset", true, out);
    lists += pack_ids(&delta->left, "leave", out);
    lists += pack_ids(&delta->gone, "gone", out);
    return (wd_delta_body){.bytes = wd_buffer_bytes(out), .list_count = lists};
}

static void pack_head(wd_delta *delta, wd_delta_body body, wd_buffer *out) {
    const wd_subscription *subscription = delta->subscription;
    const wd_subscriber *subscriber = subscription->subscriber;
    wd_pack_notification_head(out, "delta");
    wd_pack_array(out, 1);
    wd_pack_map(out, 7 + body.list_count);
    wd_pack_uint(wd_pack_key(out, "sub"), subscription->id);
    wd_pack_uint(wd_pack_key(out, "epoch"), delta->state->epoch);
    wd_pack_uint(wd_pack_key(out, "tick"), delta->state->moment.tick);
    wd_pack_f64(wd_pack_key(out, "time"), delta->state->moment.time_seconds);
    subscriber->seq_count ? wd_pack_uint(wd_pack_key(out, "seq"), subscriber->seq)
                          : wd_pack_nil(wd_pack_key(out, "seq"));
    wd_pack_bool(wd_pack_key(out, "complete"), wd_subscription_is_complete(subscription));
    wd_pack_bool(wd_pack_key(out, "reset"), subscription->is_reset);
}

const wd_delta_format wd_plain_format = {write_body, pack_head};
