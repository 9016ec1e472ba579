#include "worlds/used_ids.h"

#include "methods/rows.h"
#include "requests/call.h"
#include "requests/session.h"
#include "worlds/replacement.h"

static bool tells_of_no_entity(wd_method_id method) {
    switch (method) {
    case WD_METHOD_join:
    case WD_METHOD_ping:
    case WD_METHOD_pause:
    case WD_METHOD_resume:
    case WD_METHOD_step:
    case WD_METHOD_define_type:
    case WD_METHOD_register:
    case WD_METHOD_schema:
    case WD_METHOD_stats:
    case WD_METHOD_count:
    case WD_METHOD_hash:
    case WD_METHOD_history:
    case WD_METHOD_worlds:
    case WD_METHOD_import: return true;
    default: return false;
    }
}

void wd_used_ids_note(const wd_call *call) {
    call->engine->has_shown_ids |=
        call->session->role != WD_ADMIN || !tells_of_no_entity(call->method->id);
}

static void pack_entity(wd_engine *engine, wd_entity entity, wd_component_list *list,
                        wd_buffer *out) {
    wd_call call = wd_call_from(engine, NULL, out, NULL);
    wd_terms held = wd_entity_list(engine->state.world, entity, list);
    out->size = 0;
    wd_pack_components(&call, entity, &held);
}

/* The lowest imported id that this world has used, and not for the very same values; or zero. */
static wd_entity find_clash(wd_engine *engine, wd_engine *side) {
    wd_ids imported = {0};
    wd_component_list list = {0};
    wd_buffer ours = {0}, theirs = {0};
    wd_view_select(&side->state, NULL, &(wd_prepared_query){0}, 0, SIZE_MAX, &imported);
    wd_entity clash = 0, first_unused = wd_world_next_id(engine->state.world);
    for (size_t i = 0; !clash && i < imported.count && imported.items[i] < first_unused; i++) {
        wd_entity entity = imported.items[i];
        bool is_same = wd_entity_alive(engine->state.world, entity);
        if (is_same) {
            pack_entity(engine, entity, &list, &ours);
            pack_entity(side, entity, &list, &theirs);
            is_same = wd_bytes_equal(wd_buffer_bytes(&ours), wd_buffer_bytes(&theirs));
        }
        clash = is_same ? 0 : entity;
    }
    wd_vector_free(&imported);
    wd_vector_free(&list);
    wd_buffer_free(&ours);
    wd_buffer_free(&theirs);
    return clash;
}

bool wd_used_ids_check(wd_call *call, const wd_transfer *import, bool *reuses) {
    wd_engine *engine = call->engine;
    bool is_unseen = !engine->saver.restored && !engine->has_shown_ids;
    bool is_own = import->source_uid == wd_transfer_uid(engine) &&
                  import->source_tick + 1 >= wd_replacement_reused_ids_at(engine);
    wd_entity clash = is_own ? 0 : find_clash(engine, import->side);
    *reuses = clash != 0;
    return !clash || is_unseen ||
           wd_fail(call->error, WD_CONFLICT,
                   "the world %s has used the id %" PRIu64 ", which this export of "
                   "another world gives to another entity: import it into a new world, "
                   "or use the option force",
                   engine->state.name, clash);
}
