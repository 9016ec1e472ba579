#include "cluster/sync_batch.h"

#include "cluster/placement.h"
#include "gate/lobby.h"
#include "log.h"

static bool evict_expired_nodes(wd_sync_batch *batch, wd_registry *registry) {
    bool any = false;
    if (!wd_registry_nodes(registry, false, &batch->nodes, &batch->error)) {
        return false;
    }
    for (size_t i = 0; i < batch->nodes.count; i++) {
        const wd_node *node = &batch->nodes.items[i];
        if (node->has_expired) {
            wd_log(WD_LOG_WARN, NULL, "the lease of the node %s has ended", node->address);
            any = true;
        }
    }
    return !any || wd_registry_evict(registry, &batch->error);
}

static bool read_nodes(wd_sync_batch *batch, wd_registry *registry, bool counts_worlds) {
    for (size_t i = 0; i < batch->lookups.count; i++) {
        counts_worlds |= batch->lookups.items[i]->needs_counts;
    }
    if (!counts_worlds && batch->nodes.count) {
        return true;
    }
    if (!wd_registry_nodes(registry, counts_worlds, &batch->nodes, &batch->error)) {
        return false;
    }
    for (size_t i = 0; i < batch->reserved_nodes.count; i++) {
        wd_node *node = wd_nodes_with_id(&batch->nodes, batch->reserved_nodes.items[i]);
        if (node) {
            node->world_count++;
        }
    }
    return true;
}

static bool pass_to(wd_sync_batch *batch, wd_registry *registry, uint64_t lease, wd_node *node,
                    bool *was_passed) {
    bool asked = wd_registry_pass(registry, lease, node ? node->id : 0, was_passed, &batch->error);
    if (node && *was_passed) {
        node->world_count++;
    }
    return asked;
}

static bool depart(wd_sync_batch *batch, wd_registry *registry, wd_departure *departure) {
    wd_node *node = wd_nodes_with_id(&batch->nodes, departure->to_node);
    node = node ? node : wd_nodes_choose(&batch->nodes, departure->game, batch->node);
    bool was_passed;
    departure->is_done =
        (departure->is_main || wd_registry_forget(registry, departure->lease, &batch->error)) &&
        pass_to(batch, registry, departure->lease, node, &was_passed);
    return departure->is_done;
}

/* Every node may do this at once, since each change holds only for the lease that was read. One
 * that is overtaken leaves the rest to the other, as its own counts of worlds are then out of date.
 */
static bool place_unhosted(wd_sync_batch *batch, wd_registry *registry) {
    bool asked = true, is_ahead = true;
    for (size_t i = 0; asked && is_ahead && i < batch->unhosted.count; i++) {
        const wd_world_record *record = &batch->unhosted.items[i];
        wd_node *node = wd_nodes_choose_or_draining(&batch->nodes, record->game);
        if (!record->is_stored && strcmp(record->name, WD_MAIN_WORLD) != 0) {
            asked = wd_registry_forget(registry, record->lease, &batch->error);
        } else if (node) {
            asked = pass_to(batch, registry, record->lease, node, &is_ahead);
        }
    }
    return asked;
}

static bool survey(wd_sync_batch *batch, wd_registry *registry, const wd_lease *lease) {
    wd_world_records *unhosted = &batch->unhosted;
    bool done =
        wd_registry_set_draining(registry, batch->node, batch->is_draining, &batch->error) &&
        (!wd_lease_may_evict(lease) || evict_expired_nodes(batch, registry)) &&
        wd_registry_worlds_of(registry, 0, unhosted, &batch->error) &&
        read_nodes(batch, registry, unhosted->count || batch->departures.count);
    for (size_t i = 0; done && i < batch->departures.count; i++) {
        done = depart(batch, registry, &batch->departures.items[i]);
    }
    return done && (batch->is_stopping || place_unhosted(batch, registry));
}

/* For a write that failed: it may yet take effect, so it is not tried again. */
static bool leave_unknown(const wd_sync_batch *batch, wd_registry_lookup *lookup) {
    lookup->outcome = WD_REFUSED;
    lookup->error = batch->error;
    return false;
}

static bool go_to(wd_sync_batch *batch, wd_registry *registry, wd_registry_lookup *lookup,
                  const wd_node *node) {
    lookup->node = node->id;
    if (node->id == batch->node) {
        lookup->outcome = WD_HERE;
    } else if (node->is_late) {
        wd_fail(&lookup->error, WD_STORAGE_ERROR, "the node %s does not renew its lease",
                node->address);
    } else if (lookup->message.size) {
        bool was_sent;
        if (!wd_registry_send(registry, batch->node, lookup->lease,
                              &(wd_node_message){node->id, lookup->message}, &was_sent,
                              &batch->error)) {
            return leave_unknown(batch, lookup);
        }
        lookup->outcome = was_sent ? WD_SENT_THERE : WD_NOT_YET;
    } else {
        lookup->outcome = WD_THERE;
    }
    return true;
}

static size_t count_with_game(const wd_nodes *nodes, const char *game, bool counts_draining) {
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        count += wd_node_has_game(&nodes->items[i], game) &&
                 (counts_draining || !nodes->items[i].is_draining);
    }
    return count;
}

/* `seen` saves asking again for each of many clients that come for one world. */
static bool read_record(wd_sync_batch *batch, wd_registry *registry, const char *name,
                        wd_world_records *seen, const wd_world_record **record) {
    size_t at = 0;
    while (at < seen->count && strcmp(seen->items[at].name, name) != 0) {
        at++;
    }
    bool read = at < seen->count || wd_registry_world_named(registry, name, seen, &batch->error);
    *record = at < seen->count ? &seen->items[at] : NULL;
    return read;
}

static bool find_world(wd_sync_batch *batch, wd_registry *registry, wd_registry_lookup *lookup,
                       const wd_world_record *record) {
    const wd_node *node = record ? wd_nodes_with_id(&batch->nodes, record->node) : NULL;
    if (lookup->timeline && lookup->timeline != wd_registry_timeline(registry)) {
        lookup->outcome = WD_REFUSED;
        wd_fail(&lookup->error, WD_STORAGE_ERROR, "the database has failed over");
        return true;
    }
    if (node) {
        lookup->lease = record->lease;
        return go_to(batch, registry, lookup, node);
    }
    if (!record) {
        lookup->outcome = WD_REFUSED;
        wd_fail_named(&lookup->error, WD_NOT_FOUND, "world", wd_bytes_of(lookup->name),
                      "there is no world '%s'", lookup->name);
    } else if (!record->node && !count_with_game(&batch->nodes, record->game, true)) {
        lookup->outcome = WD_REFUSED;
        wd_fail(&lookup->error, WD_STORAGE_ERROR,
                "no node can host the world %s: it needs one that has the game %s", record->name,
                record->game ? record->game : "");
    } else {
        wd_fail(&lookup->error, WD_STORAGE_ERROR, "no node hosts the world %s yet", record->name);
    }
    return true;
}

static bool find_node(wd_sync_batch *batch, wd_registry *registry, wd_registry_lookup *lookup) {
    const wd_node *node = wd_nodes_at(&batch->nodes, lookup->name);
    if (!node) {
        lookup->outcome = WD_REFUSED;
        wd_fail_named(&lookup->error, WD_NOT_FOUND, "node", wd_bytes_of(lookup->name),
                      "there is no node '%s'", lookup->name);
    }
    return !node || go_to(batch, registry, lookup, node);
}

static bool claim(wd_sync_batch *batch, wd_registry *registry, wd_registry_lookup *lookup) {
    wd_world_record record = {.name = lookup->name,
                              .game = lookup->game,
                              .node = batch->node,
                              .is_temporary = lookup->is_temporary};
    if (!wd_registry_claim(registry, &record, &batch->error)) {
        return leave_unknown(batch, lookup);
    }
    lookup->lease = record.lease;
    lookup->outcome = record.lease ? WD_HERE : WD_NOT_YET;
    return true;
}

static bool find_room(wd_sync_batch *batch, wd_registry *registry, wd_registry_lookup *lookup,
                      const wd_world_record *same_name) {
    wd_node *node = wd_nodes_choose(&batch->nodes, lookup->game, 0);
    wd_fail(&lookup->error, WD_STORAGE_ERROR, "no node has made the world %s yet", lookup->name);
    if (same_name && !same_name->is_stored && !same_name->is_temporary) {
        return true; /* it may still fail, and leave its name free */
    }
    if (same_name) {
        wd_fail(&lookup->error, WD_CONFLICT, "there is already a world '%s'", lookup->name);
    } else if (lookup->kind == WD_CLAIM_HERE) {
        return claim(batch, registry, lookup);
    } else if (node) {
        node->world_count++;
        return node->id == batch->node ? claim(batch, registry, lookup)
                                       : go_to(batch, registry, lookup, node);
    } else if (count_with_game(&batch->nodes, lookup->game, false)) {
        return true; /* they are late */
    } else if (lookup->game && !count_with_game(&batch->nodes, lookup->game, true)) {
        wd_fail_named(&lookup->error, WD_NOT_FOUND, "game", wd_bytes_of(lookup->game),
                      "there is no game '%s': no node has it among its --game folders",
                      lookup->game);
    } else {
        wd_fail(&lookup->error, WD_OVERLOADED, "every node that could host %s is draining",
                lookup->name);
    }
    lookup->outcome = WD_REFUSED;
    return true;
}

static bool look_up(wd_sync_batch *batch, wd_registry *registry, wd_registry_lookup *lookup,
                    wd_world_records *seen) {
    const wd_world_record *record;
    switch (lookup->kind) {
    case WD_FIND_WORLD:
        return read_record(batch, registry, lookup->name, seen, &record) &&
               find_world(batch, registry, lookup, record);
    case WD_FIND_ROOM:
    case WD_CLAIM_HERE:
        return read_record(batch, registry, lookup->name, seen, &record) &&
               find_room(batch, registry, lookup, record);
    case WD_FIND_NODE: return find_node(batch, registry, lookup);
    case WD_LIST_WORLDS:
        if (!batch->all_worlds.count &&
            !wd_registry_all_worlds(registry, &batch->all_worlds, &batch->error)) {
            return false;
        }
        break;
    case WD_READ_NODES: break;
    }
    lookup->outcome = WD_HERE;
    return true;
}

static bool answer_lookups(wd_sync_batch *batch, wd_registry *registry) {
    wd_world_records seen = {0};
    bool done = batch->is_survey || !batch->lookups.count || read_nodes(batch, registry, false);
    for (size_t i = 0; done && i < batch->lookups.count; i++) {
        done = look_up(batch, registry, batch->lookups.items[i], &seen);
    }
    wd_world_records_free(&seen);
    return done;
}

/* Assigned worlds are read after the claims, and the messages after the nodes, so that a world just
 * made is not taken for lost, nor a node's last answer. */
void wd_sync_batch_run(wd_sync_batch *batch, wd_registry *registry, const wd_lease *lease) {
    batch->node = wd_lease_node(lease);
    batch->is_survey |= batch->departures.count > 0;
    bool going = (wd_lease_is_held(lease) || wd_lease_refuse(&batch->error)) &&
                 (!batch->is_survey || survey(batch, registry, lease));
    while (going && batch->sent_count < batch->outgoing.count) {
        going =
            wd_registry_send(registry, batch->node, 0, &batch->outgoing.items[batch->sent_count],
                             &(bool){false}, &batch->error);
        batch->sent_count += going;
    }
    going = going && answer_lookups(batch, registry);
    if (going && batch->is_survey) {
        going = batch->has_assigned =
            wd_registry_worlds_of(registry, batch->node, &batch->assigned, &batch->error);
    }
    if (going) {
        wd_registry_receive(registry, batch->node, &batch->incoming, &batch->error);
    }
}

void wd_sync_batch_free(wd_sync_batch *batch) {
    wd_vector_free(&batch->departures);
    wd_vector_free(&batch->lookups);
    wd_vector_free(&batch->reserved_nodes);
    wd_node_messages_free(&batch->outgoing);
    wd_nodes_free(&batch->nodes);
    wd_world_records_free(&batch->assigned);
    wd_world_records_free(&batch->unhosted);
    wd_world_records_free(&batch->all_worlds);
    wd_node_messages_free(&batch->incoming);
    free(batch);
}
