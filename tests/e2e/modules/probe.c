/* A native module that shows what it is told, and fails on request. */
#include <stdio.h>
#include <stdlib.h>

#include <worldd/module.h>

#ifndef VERSION
#define VERSION 1
#endif

static wd_component find(const wd_module_call *call, const char *name) {
    return wd_component_find(call->world, name);
}

static bool tell_version(wd_module_call *call, const void *args, wd_error *error) {
    (void)args;
    return wd_module_result(call, "i32", &(int32_t){VERSION}, error);
}

static bool tell_moment(wd_module_call *call, const void *args, wd_error *error) {
    (void)args;
    char text[128];
    int length = snprintf(text, sizeof text, "%s %g %g %llu %d", call->caller ? call->caller : "-",
                          call->dt_seconds, call->time_seconds, (unsigned long long)call->tick,
                          call->unix_seconds > 1e9);
    wd_blob *blob = wd_blob_make(call->world, text, (size_t)length);
    bool ok = wd_module_result(call, "string", &blob, error);
    wd_blob_release(blob);
    return ok;
}

static bool draw(wd_module_call *call, const void *args, wd_error *error) {
    (void)args;
    return wd_module_result(call, "f64", &(double){wd_module_random(call)}, error);
}

static bool create_and_fail(wd_module_call *call, const void *args, wd_error *error) {
    wd_entity_create(call->world, NULL, 0, error);
    switch (*(const uint8_t *)args) {
    case 1: return wd_fail(error, WD_REJECTED, "not today");
    case 2: return wd_entity_destroy(call->world, 999, error);
    case 3: return wd_iter_begin(wd_query_create(call->world)) != NULL;
    case 4: return wd_module_result(call, "f33", args, error);
    default: return false;
    }
}

static void drop(void *object) {
    (void)fprintf(stderr, "dropped by version %d\n", VERSION);
    free(object);
}

static bool hold(wd_module_call *call, const void *args, wd_error *error) {
    (void)args;
    wd_blob *blob = wd_blob_make_object(call->world, malloc(1), drop);
    wd_entity holder = wd_entity_create(call->world, WD_VALUES({find(call, "Held"), &blob}), error);
    wd_blob_release(blob);
    return holder && wd_module_result(call, "entity", &holder, error);
}

static bool tire(wd_module_call *call, wd_iter *iter, const wd_batch *batch, wd_error *error) {
    float *stamina = wd_iter_write(iter, find(call, "Stamina"));
    WD_EACH_ROW (row, batch) {
        if (stamina[row] < 0) {
            call->culprit = batch->entities[row];
            return wd_fail(error, WD_BAD_VALUE, "too tired");
        }
        stamina[row] -= (float)call->dt_seconds;
    }
    return true;
}

static bool announce(wd_module_call *call, wd_error *error) {
    (void)error;
    (void)fprintf(stderr, "%s of version %d\n", (const char *)call->context, VERSION);
    return true;
}

typedef struct scalable {
    void (*scale)(void *value, float factor);
} scalable;

static void scale_f32(void *value, float factor) {
    *(float *)value *= factor;
}

static bool scale_one(wd_module_call *call, const wd_module_visit *visit, wd_entity entity,
                      void *value, wd_error *error) {
    (void)call, (void)entity, (void)error;
    ((const scalable *)visit->methods)->scale(value, *(const float *)visit->args);
    return true;
}

static bool scale(wd_module_call *call, wd_module_visit *visit, wd_error *error) {
    visit->handler = scale_one;
    return wd_module_result(call, "u32", &visit->component, error);
}

WD_MODULE(module, error) {
    static const scalable methods = {scale_f32};
    const wd_field_def field = {.name = "how", .type = "u8"};
    const wd_type_def how = {.fields = &field, .field_count = 1, .size_bytes = 1};
    const wd_module_command_def commands[] = {
        {.name = "version", .roles = WD_NAMES("service"), .run = tell_version},
        {.name = "moment", .run = tell_moment},
        {.name = "draw", .run = draw},
        {.name = "fail", .args = &how, .run = create_and_fail},
        {.name = "hold", .run = hold},
    };
    const wd_module_system_def systems[] = {
        {.name = "tire",
         .all = WD_NAMES("Stamina"),
         .none = WD_NAMES("KnockedOut"),
         .every_ticks = 5,
         .each = tire},
        {.name = "opening", .context = "load", .load = announce},
        {.name = "closing", .context = "destroy", .destroy = announce},
    };
    const wd_module_visitor_def visitor = {
        .name = "scale", .interface = "Scalable", .args_type = "f32", .on_unconstrained = scale};
    bool ok = wd_module_command_with(
                  module,
                  &(wd_module_command_def){.name = "refuse", .args = &how, .run = create_and_fail},
                  &(wd_module_command_options){.defaults = "{\"how\": 1}"}, error) &&
              wd_module_command_with(module, &(wd_module_command_def){.name = "peek", .run = hold},
                                     &(wd_module_command_options){.read_only = true}, error);
    for (size_t i = 0; ok && i < sizeof commands / sizeof *commands; i++) {
        ok = wd_module_command(module, &commands[i], error);
    }
    for (size_t i = 0; ok && i < sizeof systems / sizeof *systems; i++) {
        ok = wd_module_system(module, &systems[i], error);
    }
    return ok && wd_module_visitor(module, &visitor, error) &&
           wd_module_bind(module, "f32", "Scalable", &methods, error) &&
           wd_module_component(module, &(wd_component_def){.name = "Held", .type = "object"}, 0,
                               error);
}
