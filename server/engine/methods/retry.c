#include "methods/retry.h"

#include "requests/session.h"

enum { USUAL_SECONDS = 600 };

static wd_bytes entry_key(wd_call *call, wd_bytes identity, wd_bytes key) {
    wd_buffer joined = {0};
    wd_write_sized(&joined, identity);
    wd_buffer_append(&joined, key.data, key.size);
    wd_bytes kept = {wd_arena_copy(&call->engine->scratch, joined.data, joined.size), joined.size};
    wd_buffer_free(&joined);
    return kept;
}

bool wd_retry_run(wd_call *call, bool (*body)(wd_call *call)) {
    wd_engine *engine = call->engine;
    wd_ledger *ledger = &engine->ledger;
    const msgpack_object *given = wd_call_option(call, "key");
    wd_bytes key = {0},
             identity = call->session ? wd_buffer_bytes(&call->session->identity) : wd_bytes_of("");
    double seconds = USUAL_SECONDS;
    if (!wd_call_text(call, given, "key", &key) ||
        !wd_call_amount(call, wd_call_option(call, "key_seconds"), "key_seconds", &seconds)) {
        return false;
    }
    if (call->viewer && seconds > USUAL_SECONDS) {
        return wd_fail(call->error, WD_FORBIDDEN, "a player may not raise key_seconds above %d",
                       USUAL_SECONDS);
    }
    if (!given) {
        return body(call);
    }
    wd_entry_def entry = {.book = WD_BOOK_RETRY_KEYS,
                          .key = entry_key(call, identity, key),
                          .queue = WD_RETRY_KEYS_BY_CLOCK,
                          .due = engine->now.unix_seconds + seconds,
                          .group = wd_ledger_group_of(identity, 0)};
    const wd_entry *earlier = wd_ledger_get(ledger, entry.book, entry.key);
    if (earlier) {
        wd_pack_packed(call->out, earlier->is.value);
        return true;
    }
    size_t start = call->out->size,
           held = call->viewer ? wd_ledger_group_size(ledger, entry.book, entry.group) + 1 : 0;
    if (!WD_WITHIN(&engine->limits, player_retry_keys, held, WD_OVERLOADED,
                   "the number of a player's retry keys", call->error) ||
        !body(call)) {
        return false;
    }
    entry.value = (wd_bytes){call->out->data + start, call->out->size - start};
    wd_ledger_put(ledger, &entry);
    return WD_WITHIN(&engine->limits, retry_key_bytes, ledger->books[entry.book].bytes,
                     WD_OVERLOADED, "the memory that retry keys take", call->error);
}

void wd_retry_expire(wd_engine *engine) {
    for (const wd_entry *entry; (entry = wd_ledger_due(&engine->ledger, WD_RETRY_KEYS_BY_CLOCK,
                                                       engine->now.unix_seconds));) {
        wd_ledger_remove(&engine->ledger, WD_BOOK_RETRY_KEYS, entry->is.key);
    }
}
