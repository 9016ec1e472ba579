/* The method hash. */
#include <xxhash.h>

#include "methods/call.h"

static void add_digest(XXH128_hash_t *sum, const wd_buffer *bytes, wd_entity entity) {
    XXH128_hash_t digest = XXH3_128bits_withSeed(bytes->data, bytes->size, entity);
    sum->low64 += digest.low64;
    sum->high64 += digest.high64;
}

/* A sum over names and wire values, so that no order, layout or component id can change it. */
bool wd_method_hash(wd_call *call) {
    XXH128_hash_t sum = {0, 0};
    wd_buffer bytes = {0};
    wd_component_list list = {0};
    const wd_filter everything = {0};
    wd_iter *iter = wd_iter_begin_filter(call->world, &everything);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        for (const wd_entity *entity = batch->entities; entity < batch->entities + batch->count;
             entity++) {
            wd_terms held = wd_entity_list(call->world, *entity, &list);
            bytes.size = 0;
            add_digest(&sum, &bytes, *entity);
            for (size_t i = 0; i < held.count; i++, bytes.size = 0) {
                const wd_registration *registration =
                    wd_schema_component(call->state->schema, held.ids[i]);
                wd_encode_value(wd_pack_key(&bytes, registration->name), registration->type,
                                wd_entity_get(call->world, *entity, held.ids[i]));
                add_digest(&sum, &bytes, *entity);
            }
        }
    }
    wd_iter_end(iter, NULL);
    call->state->work_ns += wd_world_entity_count(call->world) * WD_TOUCHED_ROW_NS;
    bytes.size = 0;
    wd_buffer_printf(&bytes, "%016" PRIx64 "%016" PRIx64, (uint64_t)sum.high64,
                     (uint64_t)sum.low64);
    wd_pack_str(call->out, wd_buffer_bytes(&bytes));
    wd_buffer_free(&bytes);
    wd_vector_free(&list);
    return true;
}
