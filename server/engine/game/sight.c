/* A player's sight and groups: saved as lists of sized items, and compiled when they are needed. */
#include "game/players.h"
#include "methods/selection.h"

void wd_sight_clear(wd_sight *sight) {
    for (size_t i = 0; i < sight->parts.count; i++) {
        wd_selection_free(sight->parts.items[i]);
    }
    wd_vector_free(&sight->parts);
}

void wd_sight_refresh(wd_player *player) {
    wd_engine *engine = player->engine;
    wd_sight *sight = &player->sight;
    const wd_entry *entry = wd_ledger_get(&engine->ledger, WD_BOOK_SIGHT, player->identity);
    sight->book_version = engine->ledger.books[WD_BOOK_SIGHT].version;
    if (sight->serial == (entry ? entry->serial : 0) &&
        sight->schema_version == engine->schema->version) {
        return;
    }
    wd_sight_clear(sight);
    sight->serial = entry ? entry->serial : 0;
    sight->schema_version = engine->schema->version;
    for (wd_reader in = wd_reader_of(entry ? entry->is.value : (wd_bytes){0});
         in.left && !in.failed;) {
        wd_error error;
        wd_selection *part = wd_selection_unpack(engine, NULL, wd_read_sized(&in), &error);
        if (part) {
            wd_vector_push(&sight->parts, part);
        } else {
            wd_log_printf(engine, WD_LOG_WARN,
                          "a part of the sight of %.*s shows nothing until it is set again: %s",
                          WD_SHOW(player->identity), error.message);
        }
    }
}

wd_reader wd_player_groups(const wd_player *player) {
    const wd_entry *entry =
        wd_ledger_get(&player->engine->ledger, WD_BOOK_GROUPS, player->identity);
    return wd_reader_of(entry ? entry->is.value : (wd_bytes){0});
}

bool wd_player_is_in_group(const wd_player *player, wd_bytes group) {
    if (group.size == 0) {
        return false;
    }
    for (wd_reader in = wd_player_groups(player); in.left && !in.failed;) {
        if (wd_bytes_equal(wd_read_sized(&in), group)) {
            return true;
        }
    }
    return false;
}

static bool keep(wd_call *call, wd_book book, wd_bytes identity, wd_bytes value) {
    wd_engine *engine = call->engine;
    const wd_entry *old = wd_ledger_get(&engine->ledger, book, identity);
    if (!old || !wd_bytes_equal(old->is.value, value)) {
        wd_ledger_put(&engine->ledger,
                      &(wd_entry_def){.book = book, .key = identity, .value = value});
    }
    size_t world_bytes = old ? 0 : wd_world_bytes(call->world) + wd_ledger_bytes(&engine->ledger);
    return WD_WITHIN(&engine->limits, payload_bytes, value.size, WD_TOO_LARGE,
                     "the size of a sight or a list of groups", call->error) &&
           WD_WITHIN(&engine->limits, world_bytes, world_bytes, WD_OVERLOADED, "the world's memory",
                     call->error) &&
           wd_call_done(call);
}

static bool add_part(wd_call *call, const msgpack_object *query, wd_buffer *value) {
    wd_selection selection;
    bool ok = wd_selection_read(call, query, &call->engine->scratch, &selection);
    wd_selection_release(&selection);
    wd_buffer packed = {0};
    wd_pack_object(&packed, query);
    wd_write_sized(value, wd_buffer_bytes(&packed));
    wd_buffer_free(&packed);
    return ok;
}

bool wd_method_set_sight(wd_call *call) {
    const msgpack_object *given = &call->args.ptr[1];
    wd_bytes identity;
    msgpack_object_array queries;
    if (!wd_decode_list(&call->decoder, given, &queries)) {
        queries = (msgpack_object_array){1, (msgpack_object *)given};
    }
    wd_buffer value = {0};
    bool ok = wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity) &&
              WD_WITHIN(&call->engine->limits, query_terms, queries.size, WD_TOO_LARGE,
                        "the number of queries in a sight", call->error);
    for (size_t i = 0; ok && i < queries.size; i++) {
        ok = add_part(call, &queries.ptr[i], &value);
    }
    ok = ok && keep(call, WD_BOOK_SIGHT, identity, wd_buffer_bytes(&value));
    wd_buffer_free(&value);
    return ok;
}

bool wd_method_set_groups(wd_call *call) {
    wd_bytes identity, name;
    msgpack_object_array names = {0};
    wd_buffer value = {0};
    bool ok = wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity) &&
              (wd_decode_list(&call->decoder, wd_call_arg(call, 1), &names) ||
               wd_fail(call->error, WD_BAD_REQUEST, "names must be a list of groups"));
    for (size_t i = 0; ok && i < names.size; i++) {
        ok = wd_call_name(call, &names.ptr[i], "a group", &name);
        wd_write_sized(&value, name);
    }
    ok = ok && keep(call, WD_BOOK_GROUPS, identity, wd_buffer_bytes(&value));
    wd_buffer_free(&value);
    return ok;
}

bool wd_method_forget_player(wd_call *call) {
    wd_bytes identity;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the identity", &identity)) {
        return false;
    }
    wd_ledger_remove(&call->engine->ledger, WD_BOOK_SIGHT, identity);
    wd_ledger_remove(&call->engine->ledger, WD_BOOK_GROUPS, identity);
    return wd_call_done(call);
}
