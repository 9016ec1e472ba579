#include "worlds/errands.h"

#include "methods/sending.h"
#include "requests/requests.h"
#include "worlds/mail.h"

void wd_side_image_make(wd_side_image *side, wd_engine *engine) {
    side->image.keeps_unsaved = true;
    wd_record_write_snapshot(&side->image, engine, wd_world_next_id(engine->state.world) - 1);
    for (size_t i = 0; i < wd_image_part_count(&side->image); i++) {
        wd_vector_push(&side->parts, wd_image_part(&side->image, i));
    }
    side->commit = (wd_commit){engine->state.moment.tick, true, NULL, side->parts.items,
                               side->parts.count,         NULL};
}

void wd_side_image_free(wd_side_image *side) {
    wd_image_free(&side->image);
    wd_vector_free(&side->parts);
}

wd_task *wd_task_add(wd_engine *engine, wd_host_request_kind kind) {
    wd_task *task = WD_NEW(wd_task);
    task->errand.kind = kind;
    wd_vector_push(&engine->tasks, task);
    return task;
}

static void free_task(wd_task *task) {
    wd_buffer_free(&task->bytes);
    wd_buffer_free(&task->world);
    wd_buffer_free(&task->legacy);
    wd_buffer_free(&task->label);
    wd_buffer_free(&task->claims);
    wd_side_image_free(&task->image);
    wd_side_image_free(&task->present);
    free(task);
}

void wd_errands_free(wd_engine *engine) {
    for (size_t i = 0; i < engine->tasks.count; i++) {
        free_task(engine->tasks.items[i]);
    }
    wd_vector_free(&engine->tasks);
}

bool wd_errands_are_replacing(const wd_engine *engine) {
    bool any = false;
    for (size_t i = 0; i < engine->tasks.count; i++) {
        any |= engine->tasks.items[i]->is_taken && engine->tasks.items[i]->errand.present;
    }
    return any;
}

void wd_errands_disown(wd_session *session) {
    if (session->task) {
        session->task->session = NULL;
        session->task = NULL;
    }
}

wd_task *wd_task_add_for_call(wd_call *call, bool with_args) {
    wd_task *task = wd_task_add(call->engine, WD_HOST_REQUEST_METHOD);
    wd_pack_object(&task->bytes, &(msgpack_object){.type = MSGPACK_OBJECT_ARRAY,
                                                   .via.array = {with_args ? call->args.size : 0,
                                                                 call->args.ptr}});
    wd_buffer_append(&task->claims, call->session->claims.data, call->session->claims.size);
    task->errand.claims = wd_buffer_bytes(&task->claims);
    task->errand.method = call->method->id;
    task->errand.bytes = wd_buffer_bytes(&task->bytes);
    task->after_version = call->engine->read_only ? 0 : call->engine->saver.awaited_version;
    task->session = call->session;
    return call->session->task = task;
}

bool wd_errand_hand_on(wd_call *call) {
    return wd_task_add_for_call(call, true) != NULL;
}

#define HANDED_ON(name)                                                                            \
    bool wd_method_##name(wd_call *call) {                                                         \
        return wd_errand_hand_on(call);                                                            \
    }
HANDED_ON(history)
HANDED_ON(backup)
HANDED_ON(worlds)
HANDED_ON(drop_world)
HANDED_ON(nodes)
HANDED_ON(move)
HANDED_ON(drain)

bool wd_errand_delete_point(wd_call *call, wd_bytes label) {
    wd_task *task = wd_task_add_for_call(call, false);
    wd_buffer_printf(&task->label, "%.*s", (int)label.size, (const char *)label.data);
    task->errand.label = (const char *)task->label.data;
    return true;
}

bool wd_method_create_world(wd_call *call) {
    return call->session ? wd_errand_hand_on(call) : wd_method_create_world_by_mail(call);
}

bool wd_method_fork(wd_call *call) {
    wd_task *task = wd_task_add_for_call(call, true);
    if (!wd_call_option(call, "label") && !wd_call_option(call, "tick")) {
        wd_side_image_make(&task->image, call->engine);
        task->errand.image = &task->image.commit;
    }
    return true;
}

bool wd_errand_create_from(wd_call *call, const msgpack_object *name, const msgpack_object *game,
                           wd_engine *source) {
    wd_task *task = wd_task_add_for_call(call, false);
    task->bytes.size = 0;
    wd_pack_array(&task->bytes, 2);
    wd_pack_object(&task->bytes, name);
    wd_pack_map(&task->bytes, game != NULL);
    if (game) {
        wd_pack_object(wd_pack_key(&task->bytes, "game"), game);
    }
    task->errand.method = WD_METHOD_create_world;
    task->errand.bytes = wd_buffer_bytes(&task->bytes);
    wd_side_image_make(&task->image, source);
    task->errand.image = &task->image.commit;
    return true;
}

const wd_host_request *wd_engine_take_host_request(wd_engine *engine) {
    if (engine->stopping) {
        return NULL;
    }

    for (size_t i = 0; i < engine->tasks.count; i++) {
        wd_task *task = engine->tasks.items[i];
        if (!task->is_taken && task->after_version <= engine->saver.durable_version &&
            (!task->errand.present || engine->saver.stage == WD_NO_COMMIT)) {
            task->is_taken = true;
            return &task->errand;
        }
    }
    return NULL;
}

static void go_on_or_give_way(wd_engine *engine, bool was_replaced) {
    engine->stands_still = engine->is_held;
    if (was_replaced) {
        wd_engine_halt(engine, "reopening", "the world was put back to another state");
        return;
    }
    /* The host may have got as far as storing the present, which the journal does not follow. */
    engine->saver.snapshot_wanted = true;
    wd_clock_restart(&engine->state.clock, engine->state.now.monotonic_ns);
    wd_requests_schedule_all(engine);
}

void wd_engine_finish_host_request(wd_engine *engine, const wd_host_request *errand,
                                   wd_bytes result, const wd_error *error) {
    wd_task *task = (wd_task *)errand;
    size_t kept = 0;
    for (size_t i = 0; i < engine->tasks.count; i++) {
        if (engine->tasks.items[i] != task) {
            engine->tasks.items[kept++] = engine->tasks.items[i];
        }
    }
    engine->tasks.count = kept;

    if (errand->label && !error) {
        wd_records_remove(&engine->state.records, WD_NAMESPACE_LABELS,
                          wd_buffer_bytes(&task->label));
        wd_engine_commit_now(engine);
    }
    wd_session *session = task->session;
    if (session) {
        wd_errands_disown(session);
        wd_reply_to_deferred(session, result, error, false);
        wd_reply_release(session);
        wd_requests_schedule(session);
    }
    if (task->last_order) {
        wd_mail_finish(engine, task, error);
    }
    if (errand->present) {
        go_on_or_give_way(engine, !error);
    }
    free_task(task);
}
