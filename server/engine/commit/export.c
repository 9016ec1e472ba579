/* A world as a run of records that a person can read. docs/protocol.md lists them. */
#include "commit/parts.h"
#include "commit/transfer.h"
#include "methods/declaring.h"
#include "methods/rows.h"
#include "state/backlog.h"
#include "state/failures.h"
#include "state/waits.h"

enum { PAGE_BYTES = 1 << 20 };

static wd_buffer *begin_record(wd_transfer *transfer, wd_buffer *out, const char *kind,
                               size_t keys) {
    transfer->records++;
    wd_pack_map(out, 1 + keys);
    wd_pack_text(wd_pack_key(out, "kind"), kind);
    return out;
}

static void pack_text_or_nil(wd_buffer *out, wd_bytes text) {
    text.size ? wd_pack_str(out, text) : wd_pack_nil(out);
}

static void pack_world(wd_transfer *transfer, const wd_state *original, wd_buffer *out) {
    begin_record(transfer, out, "world", 11);
    wd_pack_uint(wd_pack_key(out, "format"), WD_EXPORT_FORMAT);
    wd_pack_text(wd_pack_key(out, "name"), original->name);
    wd_pack_uint(wd_pack_key(out, "uid"), wd_transfer_uid(original));
    wd_pack_text(wd_pack_key(out, "game"), original->game_name);
    wd_pack_uint(wd_pack_key(out, "tick"), original->moment.tick);
    wd_pack_uint(wd_pack_key(out, "full_ticks"), original->clock.full_ticks);
    wd_pack_f64(wd_pack_key(out, "time"), original->moment.time_seconds);
    wd_pack_uint(wd_pack_key(out, "tick_rate"), original->clock.rate_hz);
    wd_pack_uint(wd_pack_key(out, "random"), original->random);
    wd_pack_uint(wd_pack_key(out, "next_id"), wd_world_next_id(original->world));
    wd_pack_uint(wd_pack_key(out, "entities"), wd_world_entity_count(original->world));
}

static void pack_schema(wd_transfer *transfer, wd_buffer *out) {
    const wd_schema *schema = transfer->side.schema;
    size_t count;
    const wd_type **types = wd_schema_sorted_types(schema, &count);
    for (size_t i = 0; i < count; i++) {
        if (types[i]->name[0] != '@') {
            wd_pack_text(wd_pack_key(begin_record(transfer, out, "type", 2), "name"),
                         types[i]->name);
            wd_encode_fields(wd_pack_key(out, "fields"), types[i]);
        }
    }
    free(types);
    /* An offset comes before the component that names it. */
    for (int has_offset = 0; has_offset <= 1; has_offset++) {
        for (size_t id = WD_MACHINE + 1; id < schema->by_id.count; id++) {
            if (schema->by_id.items[id] &&
                (schema->by_id.items[id]->policy.offset != 0) == has_offset) {
                transfer->records++;
                wd_pack_registration(out, schema, schema->by_id.items[id], "component");
            }
        }
    }
}

static void pack_entity(wd_transfer *transfer, wd_call *on_side, wd_entity entity,
                        wd_component_list *list) {
    const wd_parent *link = wd_entity_get(on_side->world, entity, WD_PARENT);
    wd_buffer *out = begin_record(transfer, on_side->out, "entity", link ? 3 : 2);
    wd_pack_uint(wd_pack_key(out, "id"), entity);
    wd_terms held = wd_entity_list(on_side->world, entity, list);
    wd_pack_key(out, "values");
    wd_pack_components(on_side, entity, &held);
    if (link) {
        wd_pack_uint(wd_pack_key(out, "sibling_order"), link->order);
    }
}

static void pack_due(const wd_state *side, const wd_entry_def *entry, wd_buffer *out) {
    if (entry->queue == WD_MESSAGES_BY_CLOCK) {
        wd_pack_f64(wd_pack_key(out, "at"), entry->due);
    } else if (entry->queue == WD_MACHINES_BY_TICK) {
        wd_pack_uint(
            wd_pack_key(out, "ticks"),
            (uint64_t)WD_MIN(WD_MAX(entry->due - (double)side->clock.full_ticks, 1), 0x1p62));
    } else if (entry->queue == WD_MESSAGES_BY_TIME || entry->queue == WD_MACHINES_BY_TIME) {
        wd_pack_f64(wd_pack_key(out, "seconds"), wd_seconds_until(side, entry->due));
    } else {
        wd_pack_nil(wd_pack_key(out, "seconds"));
    }
}

static void pack_message(wd_transfer *transfer, const wd_entry *entry, wd_buffer *out) {
    wd_sending message = wd_message_of(entry);
    wd_pack_uint(wd_pack_key(begin_record(transfer, out, "message", 6), "entity"), message.entity);
    wd_pack_str(wd_pack_key(out, "name"), message.name);
    wd_pack_packed(wd_pack_key(out, "payload"), message.payload);
    pack_text_or_nil(wd_pack_key(out, "timer"), message.timer);
    wd_pack_bool(wd_pack_key(out, "had_no_handler"), message.had_no_handler);
    pack_due(&transfer->side, &entry->is, out);
}

static void pack_wait(wd_transfer *transfer, const wd_entry *entry, wd_buffer *out) {
    wd_machine_wait wait = wd_machine_wait_of(entry);
    wd_pack_uint(wd_pack_key(begin_record(transfer, out, "wait", 9), "entity"),
                 wd_machine_entity_of(entry));
    wd_pack_str(wd_pack_key(out, "status"), wd_word_at(WD_MACHINE_STATUSES, wait.status));
    pack_text_or_nil(wd_pack_key(out, "next"), wait.next);
    pack_text_or_nil(wd_pack_key(out, "message"), wait.message);
    wd_pack_entity(wd_pack_key(out, "on"), wait.on);
    wd_pack_packed(wd_pack_key(out, "payload"), wait.payload);
    wd_pack_key(out, "record");
    wait.record.size ? wd_pack_bin(out, wait.record) : wd_pack_nil(out);
    wd_pack_packed(wd_pack_key(out, "woken_by"), wait.woken_by);
    pack_due(&transfer->side, &entry->is, out);
}

static void pack_list(wd_transfer *transfer, const wd_entry_def *entry, wd_buffer *out) {
    bool is_sight = entry->space == WD_NAMESPACE_SIGHT;
    wd_pack_str(
        wd_pack_key(begin_record(transfer, out, is_sight ? "sight" : "groups", 2), "identity"),
        entry->key);
    size_t head = wd_pack_open(wd_pack_key(out, is_sight ? "queries" : "names")), count = 0;
    for (wd_reader in = wd_reader_of(entry->value); in.left && !in.failed; count++) {
        (is_sight ? wd_pack_packed : wd_pack_str)(out, wd_read_sized(&in));
    }
    wd_pack_close_array(out, head, count);
}

static void pack_letter(const wd_letter *letter, wd_buffer *out) {
    const wd_postmark *postmark = &letter->postmark;
    wd_pack_map(out, 6);
    wd_pack_str(wd_pack_key(out, "from"), letter->world);
    pack_text_or_nil(wd_pack_key(out, "to"), letter->addressee);
    wd_pack_packed(wd_pack_key(out, "refusal"), letter->refusal);
    pack_text_or_nil(wd_pack_key(out, "game"), postmark->game);
    wd_pack_f64(wd_pack_key(out, "written"), postmark->unix_seconds);
    size_t count = postmark->migrations.size / sizeof(uint32_t);
    wd_pack_array(wd_pack_key(out, "migrations"), count);
    for (wd_reader in = wd_reader_of(postmark->migrations); count--;) {
        wd_pack_uint(out, wd_read_u32(&in));
    }
}

static void pack_failure(wd_transfer *transfer, const wd_entry *entry, wd_buffer *out) {
    wd_failure failure = wd_failure_of(entry);
    begin_record(transfer, out, "failure", WD_FAILURE_KEYS + 3);
    wd_pack_str(wd_pack_key(out, "of"), wd_word_at(WD_FAILURE_KINDS, failure.kind));
    wd_failure_pack_keys(out, &failure);
    wd_pack_array(wd_pack_key(out, "handled"), failure.handled.size);
    for (size_t i = 0; i < failure.handled.size; i++) {
        wd_pack_uint(out, ((const uint8_t *)failure.handled.data)[i] != 0);
    }
    wd_pack_key(out, "letter");
    wd_failure_is_mail(&failure) ? pack_letter(&failure.letter, out) : wd_pack_nil(out);
}

static void pack_backlog(wd_transfer *transfer, const wd_entry *entry, wd_buffer *out) {
    wd_ids changes = {0};
    wd_backlog_changes_of(entry, &changes);
    begin_record(transfer, out, "unheard", 1 + WD_NEWS_KINDS);
    wd_pack_str(wd_pack_key(out, "listener"), wd_backlog_listener_of(entry));
    for (wd_news news = 0; news < WD_NEWS_KINDS; news++) {
        size_t head = wd_pack_open(wd_pack_key(out, wd_news_key(news))), count = 0;
        for (size_t i = 0; i < changes.count; i++) {
            if (wd_change_news(changes.items[i]) == news) {
                wd_pack_uint(out, wd_change_entity(changes.items[i]));
                count++;
            }
        }
        wd_pack_close_array(out, head, count);
    }
    wd_vector_free(&changes);
}

static void pack_entry(wd_transfer *transfer, const wd_entry *entry, wd_buffer *out) {
    switch (entry->is.space) {
    case WD_NAMESPACE_MESSAGES: pack_message(transfer, entry, out); break;
    case WD_NAMESPACE_MACHINES: pack_wait(transfer, entry, out); break;
    case WD_NAMESPACE_PRESENCE:
        wd_pack_str(wd_pack_key(begin_record(transfer, out, "player", 1), "identity"),
                    entry->is.key);
        break;
    case WD_NAMESPACE_MIGRATIONS:
        wd_pack_str(wd_pack_key(begin_record(transfer, out, "migration", 1), "name"),
                    entry->is.key);
        break;
    case WD_NAMESPACE_DISABLED_SYSTEMS:
        wd_pack_str(wd_pack_key(begin_record(transfer, out, "disabled", 1), "name"), entry->is.key);
        break;
    case WD_NAMESPACE_FAILURES: pack_failure(transfer, entry, out); break;
    case WD_NAMESPACE_BACKLOG: pack_backlog(transfer, entry, out); break;
    default: pack_list(transfer, &entry->is, out); break;
    }
}

static void take_copy(wd_transfer *transfer, wd_state *state) {
    static const wd_namespace spaces[] = {WD_NAMESPACE_MESSAGES,         WD_NAMESPACE_MACHINES,
                                          WD_NAMESPACE_PRESENCE,         WD_NAMESPACE_SIGHT,
                                          WD_NAMESPACE_GROUPS,           WD_NAMESPACE_MIGRATIONS,
                                          WD_NAMESPACE_DISABLED_SYSTEMS, WD_NAMESPACE_FAILURES,
                                          WD_NAMESPACE_BACKLOG};
    wd_state *side = &transfer->side;
    wd_side_image image = {0};
    wd_loader loader = {.state = side};
    wd_side_image_make(&image, state);
    for (size_t i = 0; i < image.parts.count; i++) {
        WD_CHECK(wd_loader_read(&loader, image.parts.items[i], NULL));
    }
    wd_side_image_free(&image);
    wd_loader_free(&loader);
    side->moment.time_seconds = state->moment.time_seconds;
    wd_view_select(side, NULL, &(wd_prepared_query){0}, 0, SIZE_MAX, &transfer->entities);
    for (size_t i = 0; i < WD_COUNT(spaces); i++) {
        wd_entries entries = wd_records_list(&side->records, spaces[i]);
        for (size_t k = 0; k < entries.count; k++) {
            wd_vector_push(&transfer->entries, entries.items[k]);
        }
        wd_vector_free(&entries);
    }
}

/* Returns whether that was the last. */
static bool pack_next(wd_transfer *transfer, wd_call *on_side, wd_component_list *list) {
    if (transfer->next_entity < transfer->entities.count) {
        pack_entity(transfer, on_side, transfer->entities.items[transfer->next_entity++], list);
    } else if (transfer->next_entry < transfer->entries.count) {
        pack_entry(transfer, transfer->entries.items[transfer->next_entry++], on_side->out);
    } else {
        begin_record(transfer, on_side->out, "end", 0);
        return true;
    }
    return false;
}

bool wd_export_page(wd_transfer *transfer, wd_call *call) {
    wd_buffer *out = call->out;
    wd_pack_map(out, 2);
    uint64_t first = transfer->records;
    size_t head = wd_pack_open(wd_pack_key(out, "records")),
           page_bytes = WD_MIN(PAGE_BYTES, call->state->limits.reply_bytes / 4);
    if (first == 0) {
        take_copy(transfer, call->state);
        pack_world(transfer, call->state, out);
        pack_schema(transfer, out);
    }
    wd_call on_side = wd_call_of_game(&transfer->ops, out, call->error);
    wd_component_list list = {0};
    bool has_ended = false;
    while (!has_ended && out->size - head < page_bytes) {
        has_ended = pack_next(transfer, &on_side, &list);
    }
    wd_vector_free(&list);
    wd_pack_close_array(out, head, transfer->records - first);
    has_ended ? wd_pack_nil(wd_pack_key(out, "next"))
              : wd_pack_uint(wd_pack_key(out, "next"), transfer->records);
    return has_ended;
}
