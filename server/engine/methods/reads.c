/* get, has, expect and family. */
#include "methods/rows.h"
#include "methods/values.h"

void wd_pack_components(wd_call *call, wd_entity entity, const wd_terms *select) {
    size_t head = wd_pack_open(call->out), count = 0;
    for (size_t i = 0; i < select->count; i++) {
        const wd_registration *registration =
            wd_schema_component(call->state->schema, select->ids[i]);
        const void *value = wd_view_get(call->state, call->viewer, entity, registration);
        if (value) {
            wd_pack_str(call->out, (wd_bytes){registration->name, registration->name_bytes});
            wd_encode_value(call->out, registration->type, value);
            count++;
        }
    }
    wd_pack_close_map(call->out, head, count);
    call->state->work_ns += WD_TOUCHED_ROW_NS;
}

bool wd_call_select(wd_call *call, const msgpack_object *object, wd_terms *select) {
    const char *what = call->method->id == WD_METHOD_get ? "components" : "select";
    if (!wd_call_components(call, object, what, select)) {
        return false;
    }
    wd_component *ids = (wd_component *)select->ids;
    wd_components_sort(ids, select->count);
    size_t kept = 0;
    for (size_t i = 0; i < select->count; i++) {
        if (kept == 0 || ids[kept - 1] != ids[i]) {
            ids[kept++] = ids[i];
        }
    }
    select->count = kept;
    return true;
}

bool wd_method_get(wd_call *call) {
    wd_entity entity;
    wd_terms select;
    if (!wd_call_entity(call, wd_call_arg(call, 0), "the entity", &entity) ||
        (wd_call_arg(call, 1) && !wd_call_select(call, wd_call_arg(call, 1), &select))) {
        return false;
    }
    wd_component_list all = {0};
    if (!wd_call_arg(call, 1)) {
        select = wd_entity_list(call->world, entity, &all);
    }
    wd_pack_components(call, entity, &select);
    wd_vector_free(&all);
    return true;
}

bool wd_method_has(wd_call *call) {
    wd_entity entity = 0;
    wd_terms components;
    if (!wd_decode_entity(&call->decoder, wd_call_arg(call, 0), "the entity", WD_BAD_REQUEST,
                          &entity, call->error) ||
        !wd_call_components(call, wd_call_arg(call, 1), "components", &components)) {
        return false;
    }
    wd_pack_bool(call->out, wd_op_has(call->ops, call->viewer, entity, components));
    return true;
}

bool wd_method_expect(wd_call *call) {
    wd_entity entity;
    wd_values values = {.arena = &call->state->scratch};
    bool ok = wd_call_id(call, wd_call_arg(call, 0), "the entity", &entity) &&
              wd_values_read(call, wd_call_arg(call, 1), &values) &&
              wd_op_expect(call->ops, entity, &values, call->error);
    wd_values_release(&values);
    return ok && wd_call_done(call);
}

bool wd_method_family(wd_call *call) {
    wd_entity entity, parent;
    wd_ids children = {0};
    if (!wd_call_entity(call, wd_call_arg(call, 0), "the entity", &entity) ||
        !wd_op_family(call->ops, call->viewer, entity, &parent, &children, call->error)) {
        return false;
    }
    wd_pack_map(call->out, 2);
    wd_pack_entity(wd_pack_key(call->out, "parent"), parent);
    wd_pack_array(wd_pack_key(call->out, "children"), children.count);
    for (size_t i = 0; i < children.count; i++) {
        const wd_parent *link = wd_entity_get(call->world, children.items[i], WD_PARENT);
        wd_pack_array(call->out, 2);
        wd_pack_uint(call->out, children.items[i]);
        link->name ? wd_pack_str(call->out, wd_blob_bytes(link->name)) : wd_pack_nil(call->out);
    }
    wd_vector_free(&children);
    return true;
}
