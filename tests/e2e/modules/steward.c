/* A native module whose commands each run one of the world's operations. With `fail`, a command is
 * refused after it has. An empty string stands for NULL. */
#include <stdio.h>
#include <string.h>

#include <worldd/module.h>

typedef struct order {
    wd_blob *verb, *a, *b, *c;
    wd_entity entity;
    double x, y;
    bool fail;
} order;

typedef struct blow {
    int32_t damage;
    wd_blob *by;
} blow;

typedef struct words {
    char room[3][512];
    const char *a, *b, *c;
} words;

static wd_module_call *kept_call;

static const char *text_of(const wd_blob *blob, char room[512]) {
    int size = (int)wd_blob_size_bytes(blob);
    (void)snprintf(room, 512, "%.*s", size, size ? (const char *)wd_blob_data(blob) : "");
    return size ? room : NULL;
}

static bool answer(wd_module_call *call, wd_entity entity, wd_error *error) {
    return wd_module_result(call, "entity", &entity, error);
}

static bool create(wd_module_call *call, const order *told, const words *w, wd_error *error) {
    wd_create_def def = {w->a, w->b, told->entity, w->c};
    wd_value stamina = {wd_component_find(call->world, "Stamina"), &(float){(float)told->x}};
    wd_value name = {wd_component_find(call->world, "Name"), &told->verb};
    wd_entity made = wd_module_create(call, &def, WD_VALUES(stamina, name), error);
    return made && answer(call, made, error);
}

static bool search(wd_module_call *call, const char *verb, const order *told, const words *w,
                   wd_error *error) {
    wd_search query = {
        .none = WD_NAMES("KnockedOut"),
        .where = WD_WHERE({w->a, w->b, told->x, w->c}),
        .near = {"Position", told->y, told->entity, told->entity ? NULL : (double[]){0, 0}}};
    wd_entity found[3] = {0};
    size_t count = 0;
    if (strcmp(verb, "count") == 0) {
        return wd_module_count(call, &query, &count, error) &&
               wd_module_result(call, "u64", &(uint64_t){count}, error);
    }
    if (strcmp(verb, "list") == 0) {
        bool ok = wd_module_list(call, &query, found, 2, &count, error);
        found[2] += count;
        return ok && wd_module_result(call, "u64[3]", found, error);
    }
    if (strcmp(verb, "sight") == 0) {
        wd_search sight[] = {query, {.all = WD_NAMES("Goblin")}};
        return wd_module_set_sight(call, "alice", sight, 2, error);
    }
    return wd_module_nearest(call, &query, found, error) && answer(call, *found, error);
}

static bool obey(wd_module_call *call, const char *verb, const order *told, const words *w,
                 wd_error *error) {
    wd_payload payload = WD_PAYLOAD("Blow", (&(blow){7, told->verb}));
    wd_entity found = 0;
    bool was_pending = false;
    if (strcmp(verb, "create") == 0) {
        return create(call, told, w, error);
    }
    if (strcmp(verb, "send") == 0) {
        return wd_module_send(call, told->entity, w->a, payload,
                              &(wd_send_def){told->x, told->y, w->b}, error);
    }
    if (strcmp(verb, "cancel") == 0) {
        return wd_module_cancel(call, told->entity, w->a, &was_pending, error) &&
               wd_module_result(call, "bool", &was_pending, error);
    }
    if (strcmp(verb, "emit") == 0) {
        return wd_module_emit(call, "news", payload, &(wd_emit_def){w->a, w->b, told->entity},
                              error);
    }
    if (strcmp(verb, "shout") == 0) {
        return wd_module_emit(call, "news", WD_PAYLOAD("string", &told->a), NULL, error);
    }
    if (strcmp(verb, "post") == 0) {
        return wd_module_post(call, w->a, w->b, payload, error);
    }
    if (strcmp(verb, "groups") == 0) {
        return wd_module_set_groups(call, w->a, WD_NAMES(w->b), error);
    }
    if (strcmp(verb, "forget") == 0) {
        return wd_module_forget_player(call, w->a, error);
    }
    if (strcmp(verb, "kick") == 0) {
        return wd_module_kick(call, w->a, w->b, error);
    }
    if (strcmp(verb, "only") == 0) {
        return wd_module_only(call, w->a, &found, error) && answer(call, found, error);
    }
    if (strcmp(verb, "owned") == 0) {
        return wd_module_owned(call, w->a, w->b, &found, error) && answer(call, found, error);
    }
    return search(call, verb, told, w, error);
}

static bool act(wd_module_call *call, const void *args, wd_error *error) {
    const order *told = args;
    char verb[512];
    words w;
    w.a = text_of(told->a, w.room[0]);
    w.b = text_of(told->b, w.room[1]);
    w.c = text_of(told->c, w.room[2]);
    kept_call = call;
    text_of(told->verb, verb);
    return obey(call, verb, told, &w, error) &&
           (!told->fail || wd_fail(error, WD_REJECTED, "on second thoughts"));
}

static bool take_blow(wd_module_call *call, wd_entity entity, const void *payload,
                      wd_error *error) {
    const blow *taken = payload;
    float stamina = (float)taken->damage;
    return wd_entity_set(call->world, entity,
                         WD_VALUES({wd_component_find(call->world, "Stamina"), &stamina},
                                   {wd_component_find(call->world, "Name"), &taken->by}),
                         error);
}

/* Each moth flies to (50, 50), makes another, dies, and tells how many it then finds there. */
static bool flutter(wd_module_call *call, wd_iter *iter, const wd_batch *batch, wd_error *error) {
    wd_component position = wd_component_find(call->world, "Position");
    float(*places)[2] = wd_iter_write(iter, position);
    wd_search there = {.near = {"Position", 1, .at = (double[]){50, 50}}};
    WD_EACH_ROW (row, batch) {
        places[row][0] = places[row][1] = 50;
        wd_entity young = wd_module_create(call, &(wd_create_def){.prefab = "Scout"},
                                           WD_VALUES({position, places[row]}), error);
        size_t count;
        if (!young || !wd_module_send(call, young, "Born", WD_NO_PAYLOAD, NULL, error) ||
            !wd_entity_destroy(call->world, batch->entities[row], error) ||
            !wd_module_count(call, &there, &count, error) ||
            !wd_module_emit(call, "found", WD_PAYLOAD("u64", &(uint64_t){count}), NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool meddle(wd_chunk *chunk, wd_error *error) {
    (void)chunk;
    return wd_module_emit(kept_call, "news", WD_NO_PAYLOAD, NULL, error);
}

WD_MODULE(module, error) {
    wd_type_def blow_type = {
        "Blow",
        WD_ARRAY_(wd_field_def, WD_FIELD(blow, damage, "i32"), WD_FIELD(blow, by, "string")),
        .size_bytes = sizeof(blow)};
    wd_type_def order_type = {
        NULL,
        WD_ARRAY_(wd_field_def, WD_FIELD(order, verb, "string"), WD_FIELD(order, a, "string"),
                  WD_FIELD(order, b, "string"), WD_FIELD(order, c, "string"),
                  WD_FIELD(order, entity, "entity"), WD_FIELD(order, x, "f64"),
                  WD_FIELD(order, y, "f64"), WD_FIELD(order, fail, "bool")),
        .size_bytes = sizeof(order)};
    wd_module_command_def acting = {.name = "act", .args = &order_type, .run = act};
    wd_module_message_def taking = {.name = "Blow", .payload_type = "Blow", .run = take_blow};
    wd_module_system_def fluttering = {"flutter", .all = WD_NAMES("Moth"), .each = flutter};
    wd_module_system_def meddling = {"meddle", .all = WD_NAMES("Meddler"), .parallel = meddle};
    return wd_module_type(module, &blow_type, error) && wd_module_command(module, &acting, error) &&
           wd_module_on_message(module, &taking, error) &&
           wd_module_system(module, &fluttering, error) &&
           wd_module_system(module, &meddling, error);
}
