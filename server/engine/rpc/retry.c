#include "rpc/retry.h"

#include <math.h>
#include <xxhash.h>

#include "state/retry_keys.h"

enum { USUAL_SECONDS = 600 };

static uint64_t hash_word(uint64_t word, uint64_t seed) {
    return XXH3_64bits_withSeed(&word, sizeof word, seed);
}

/* It is stored, so it must not change. A retry may have been encoded afresh, so neither the order
 * of a map's keys nor the encoding of a number counts. */
static uint64_t hash_value(const msgpack_object *value, uint64_t seed) {
    if (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64) {
        double number = value->via.f64;
        if (number != trunc(number) || fabs(number) >= 0x1p63) {
            return XXH3_64bits_withSeed(&number, sizeof number, hash_word('f', seed));
        }
        return hash_word((uint64_t)(int64_t)number, hash_word(number < 0 ? '-' : '+', seed));
    }
    uint64_t hash = 0;
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN: return hash_word(value->via.boolean ? 'T' : 'F', seed);
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return hash_word(value->via.u64, hash_word('+', seed));
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return hash_word(value->via.u64, hash_word('-', seed));
    case MSGPACK_OBJECT_STR:
        return XXH3_64bits_withSeed(value->via.str.ptr, value->via.str.size, hash_word('s', seed));
    case MSGPACK_OBJECT_BIN:
        return XXH3_64bits_withSeed(value->via.bin.ptr, value->via.bin.size, hash_word('b', seed));
    case MSGPACK_OBJECT_EXT:
        return XXH3_64bits_withSeed(value->via.ext.ptr, value->via.ext.size,
                                    hash_word(256U + (uint8_t)value->via.ext.type, seed));
    case MSGPACK_OBJECT_ARRAY:
        for (uint32_t i = 0; i < value->via.array.size; i++) {
            hash = hash_value(&value->via.array.ptr[i], hash);
        }
        return hash_word(hash, hash_word('[', seed));
    case MSGPACK_OBJECT_MAP:
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            hash +=
                hash_value(&value->via.map.ptr[i].val, hash_value(&value->via.map.ptr[i].key, 0));
        }
        return hash_word(hash, hash_word('{', seed));
    default: return hash_word('n', seed);
    }
}

/* Of a batch's ops, or a call's command and arguments. Nil, {} and [] all mean no arguments. */
static uint64_t fingerprint_of(const wd_call *call) {
    const msgpack_object *args = call->method->id == WD_METHOD_call ? wd_call_arg(call, 1) : NULL;
    bool has_none = !args || (args->type == MSGPACK_OBJECT_MAP && args->via.map.size == 0) ||
                    (args->type == MSGPACK_OBJECT_ARRAY && args->via.array.size == 0);
    uint64_t hash = hash_value(&call->args.ptr[0], call->method->id == WD_METHOD_call);
    return has_none ? hash : hash_value(args, hash);
}

static bool repeat(wd_call *call, wd_bytes key, wd_bytes stored,
                   const uint8_t head[WD_RETRY_HEAD_BYTES]) {
    wd_bytes result = wd_retry_result(stored);
    if (memcmp(stored.data, head, stored.size - result.size) != 0) {
        return wd_fail(call->error, WD_CONFLICT,
                       "the retry key '%.*s' was used for another request: give each its own key",
                       WD_SHOW(key));
    }
    wd_pack_packed(call->out, result);
    return true;
}

static wd_bytes entry_key(wd_call *call, wd_bytes identity, wd_bytes key) {
    wd_buffer joined = {0};
    wd_write_sized(&joined, identity);
    wd_buffer_append(&joined, key.data, key.size);
    wd_bytes kept = {wd_arena_copy(&call->state->scratch, joined.data, joined.size), joined.size};
    wd_buffer_free(&joined);
    return kept;
}

bool wd_retry_run(wd_request *request, bool (*body)(wd_request *request)) {
    wd_call *call = &request->call;
    wd_rpc *rpc = request->rpc;
    wd_records *records = &rpc->state->records;
    const msgpack_object *given = wd_call_option(call, "key");
    wd_bytes key = {0}, identity = wd_buffer_bytes(&request->session->identity);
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
        return body(request);
    }
    wd_entry_def entry = {.space = WD_NAMESPACE_RETRY_KEYS,
                          .key = entry_key(call, identity, key),
                          .queue = WD_RETRY_KEYS_BY_CLOCK,
                          .due = rpc->state->now.unix_seconds + seconds,
                          .group = wd_records_group_of(identity, 0)};
    const wd_entry *earlier = wd_records_get(records, entry.space, entry.key);
    uint64_t fingerprint = fingerprint_of(call);
    uint8_t head[WD_RETRY_HEAD_BYTES] = {WD_RETRY_MARK};
    memcpy(head + 1, &fingerprint, sizeof fingerprint);
    if (earlier) {
        return repeat(call, key, earlier->is.value, head);
    }
    size_t start = call->out->size,
           held = call->viewer ? wd_records_group_size(records, entry.space, entry.group) + 1 : 0;
    if (!WD_WITHIN(&rpc->state->limits, player_retry_keys, held, WD_OVERLOADED,
                   "the number of a player's retry keys", call->error) ||
        !body(request)) {
        return false;
    }
    wd_buffer value = {0};
    wd_buffer_append(&value, head, sizeof head);
    wd_buffer_append(&value, call->out->data + start, call->out->size - start);
    entry.value = wd_buffer_bytes(&value);
    wd_records_put(records, &entry);
    wd_buffer_free(&value);
    size_t bytes = records->spaces[entry.space].bytes;
    return WD_WITHIN(&rpc->state->limits, retry_key_bytes, bytes, WD_OVERLOADED,
                     "the memory that retry keys take", call->error) &&
           wd_pool_admits(records->payer,
                          WD_POOL_USE(&rpc->state->limits, retry_key_bytes, .used = bytes,
                                      .held = &records->held_keys.bytes, .is_first = held == 1),
                          call->error);
}
