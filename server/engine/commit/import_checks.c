/* Whether an import may take the place of a world that clients and other worlds have known. */
#include "commit/carried_over.h"
#include "commit/transfer.h"
#include "methods/rows.h"
#include "state/contacts.h"

static void pack_entity(wd_state *state, wd_entity entity, wd_component_list *list,
                        wd_buffer *out) {
    wd_call call = wd_call_to_read(state, NULL);
    call.out = out;
    wd_terms held = wd_entity_list(state->world, entity, list);
    out->size = 0;
    wd_pack_components(&call, entity, &held);
}

/* The lowest imported id that this world has used, and not for the very same values; or zero. */
static wd_entity find_clash(wd_state *state, wd_state *side) {
    wd_ids imported = {0};
    wd_component_list list = {0};
    wd_buffer ours = {0}, theirs = {0};
    wd_view_select(side, NULL, &(wd_prepared_query){0}, 0, SIZE_MAX, &imported);
    wd_entity clash = 0, first_unused = wd_world_next_id(state->world);
    for (size_t i = 0; !clash && i < imported.count && imported.items[i] < first_unused; i++) {
        wd_entity entity = imported.items[i];
        bool is_same = wd_entity_alive(state->world, entity);
        if (is_same) {
            pack_entity(state, entity, &list, &ours);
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

static bool check_ids(wd_transfer *transfer, wd_call *call, bool is_unseen, bool *reuses) {
    wd_state *state = call->state;
    bool is_own = transfer->source_uid == wd_transfer_uid(state) &&
                  transfer->source_tick + 1 >= wd_carried_reused_ids_at(state);
    wd_entity clash = is_own ? 0 : find_clash(state, &transfer->side);
    *reuses = clash != 0;
    return !clash || is_unseen ||
           wd_fail(call->error, WD_CONFLICT,
                   "the world %s has used the id %" PRIu64 ", which this export of "
                   "another world gives to another entity: import it into a new world, "
                   "or use the option force",
                   state->name, clash);
}

bool wd_import_check(wd_transfer *transfer, wd_call *call, bool ids_are_unseen, bool *reuses_ids) {
    wd_since since = {.words = ""};
    if (transfer->source_uid == wd_transfer_uid(call->state)) {
        since = (wd_since){.tick = transfer->source_tick, .words = " since that export"};
    }
    return check_ids(transfer, call, ids_are_unseen, reuses_ids) &&
           wd_contacts_check(call->state, since, call->error);
}
