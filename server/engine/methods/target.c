#include "methods/target.h"

#include "methods/preparing.h"

static bool read_list(wd_call *call, msgpack_object_array list, wd_ids *entities) {
    bool ok = WD_WITHIN(&call->state->limits, target_entities, list.size, WD_TOO_LARGE,
                        "the length of a list of targets", call->error);
    wd_map seen = {0};
    for (size_t i = 0; ok && i < list.size; i++) {
        wd_entity entity = 0;
        ok = wd_decode_entity(&call->decoder, &list.ptr[i], "a target", WD_BAD_REQUEST, &entity,
                              call->error);
        if (ok && wd_entity_exists(call->world, entity) && wd_can_see(call->viewer, entity) &&
            (*wd_map_insert(&seen, entity))++ == 0) {
            wd_vector_push(entities, entity);
        }
    }
    wd_map_free(&seen);
    return ok;
}

static bool read_query(wd_call *call, const msgpack_object *query, wd_ids *entities) {
    wd_prepared_query prepared;
    bool ok = wd_prepared_query_read(call, query, &call->state->scratch, &prepared) &&
              wd_op_list(call->ops, call->viewer, &prepared, WD_EVERY_MATCH, entities, call->error);
    wd_prepared_query_release(&prepared);
    return ok;
}

bool wd_target_read(wd_call *call, const msgpack_object *object, wd_target *target) {
    *target = (wd_target){.entities = {&target->only, 1}};
    msgpack_object_array list;
    bool is_list = wd_decode_list(&call->decoder, object, &list), ok;
    if (is_list || wd_object_is(object, MSGPACK_OBJECT_MAP)) {
        ok = is_list ? read_list(call, list, &target->many)
                     : read_query(call, object, &target->many);
        target->entities = (wd_entities){target->many.items, target->many.count};
    } else {
        ok = wd_call_entity(call, object, "the target", &target->only);
    }
    return ok;
}
