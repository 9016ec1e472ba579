/* Lets the end-to-end tests drive the C SDK. Each line of input is [command, argument...] in JSON.
 * Each callback prints a line, and then the command prints ["done", result] or ["failed", ...]. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worldd/client.h"

enum { MOST_COPIES = 16 };

typedef struct driver {
    wd_client *client;
    wd_copy *copies[MOST_COPIES];
    size_t copy_count;
} driver;

static driver self;

static void print(wd_data *line) {
    char *json = wd_data_json(line);
    puts(json);
    free(json);
    wd_data_free(line);
}

#define PRINT(...) print(wd_data_make(NULL, __VA_ARGS__))

static size_t number_of(void *slot) {
    return (size_t)((wd_copy **)slot - self.copies);
}

static void on_enter(void *user, uint64_t entity, const wd_data *values) {
    PRINT("['enter', %zu, %" PRIu64 ", %p]", number_of(user), entity, (const void *)values);
}

static void on_change(void *user, uint64_t entity, const char *component, const wd_data *value) {
    PRINT("[%s, %zu, %" PRIu64 ", %s, %p]", value ? "change" : "lose", number_of(user), entity,
          component, (const void *)value);
}

static void on_leave(void *user, uint64_t entity, const wd_data *values, bool destroyed) {
    PRINT("['leave', %zu, %" PRIu64 ", %p, bool(%d)]", number_of(user), entity,
          (const void *)values, destroyed);
}

static void on_refused(void *user, const wd_error *error) {
    PRINT("['refused', %zu, %s]", number_of(user), wd_code_name(error->code));
}

static void on_state(void *user, wd_client *client, wd_client_state state, const wd_error *why) {
    (void)user, (void)client;
    PRINT("[%s, %s, %s]", (const char *[]){"connecting", "ready", "closed"}[state],
          wd_code_name(why ? why->code : WD_OK), why ? why->message : "");
}

static void on_event(void *user, const char *name, const wd_data *payload, uint64_t tick) {
    (void)user;
    PRINT("['event', %s, %p, %" PRIu64 "]", name, (const void *)payload, tick);
}

static void on_notify_failed(void *user, const char *method, const wd_error *error) {
    (void)user;
    PRINT("['notify_failed', %s, %s]", method, wd_code_name(error->code));
}

static void on_reply(void *user, const wd_data *result, const wd_error *error) {
    (void)user;
    PRINT("['reply', %s, %p]", wd_code_name(error ? error->code : WD_OK), (const void *)result);
}

static const char *text_or_null(const wd_data *map, const char *key) {
    return wd_data_get(map, key) ? wd_data_text(wd_data_get(map, key)) : NULL;
}

static wd_data *connect_client(const wd_data *settings, wd_error *error) {
    wd_client_def def = {
        .server = text_or_null(settings, "server"),
        .token = text_or_null(settings, "token"),
        .identity = text_or_null(settings, "identity"),
        .join_args = wd_data_get(settings, "join_args"),
        .tls = wd_data_bool(wd_data_get(settings, "tls")),
        .ca_file = text_or_null(settings, "ca_file"),
        .longest_backoff_seconds = 0.01,
        .timeout_seconds = 600,
        .on_state = on_state,
        .on_event = on_event,
        .on_notify_failed = on_notify_failed,
    };
    self.client = wd_client_connect(&def, error);
    return self.client ? wd_data_copy(wd_client_joined(self.client)) : NULL;
}

static wd_data *subscribe(bool plain, const wd_data *args, wd_error *error) {
    wd_copy **slot = &self.copies[self.copy_count];
    wd_copy_def def = {plain, slot, on_enter, on_change, on_leave, NULL, on_refused};
    *slot = wd_client_subscribe(self.client, &def, error, "...%p", (const void *)args);
    return *slot ? wd_data_make(error, "%zu", self.copy_count++) : NULL;
}

static wd_data *describe(const wd_copy *copy) {
    for (size_t i = 0; i < wd_copy_count(copy); i++) {
        uint64_t entity = wd_copy_entity(copy, i);
        PRINT("['row', %" PRIu64 ", %p]", entity, (const void *)wd_copy_get(copy, entity));
    }
    wd_copy_status status = wd_copy_status_of(copy);
    return wd_data_make(NULL, "{complete: bool(%d), epoch: %" PRIu64 ", seq: %" PRIu64 "}",
                        status.complete, status.epoch, status.seq);
}

static wd_data *request(const char *how, const char *method, const void *args, wd_error *error) {
    if (strcmp(how, "call") == 0) {
        return wd_client_call(self.client, error, "%s(...%p)", method, args);
    }
    bool sent = strcmp(how, "notify") == 0
                    ? wd_client_notify(self.client, error, "%s(...%p)", method, args)
                    : wd_client_send(self.client, on_reply, NULL, error, "%s(...%p)", method, args);
    return sent ? wd_data_copy(NULL) : NULL;
}

static wd_data *run(const char *name, const wd_data *first, const wd_data *second,
                    wd_error *error) {
    if (strcmp(name, "connect") == 0) {
        return connect_client(first, error);
    }
    if (strcmp(name, "poll") == 0) {
        wd_client_poll(self.client, (int)wd_data_int(first));
        return wd_data_copy(wd_client_joined(self.client));
    }
    if (strcmp(name, "subscribe") == 0) {
        return subscribe(wd_data_bool(first), second, error);
    }
    if (strcmp(name, "describe") == 0) {
        return describe(self.copies[wd_data_uint(first)]);
    }
    return request(name, wd_data_text(first), second, error);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;) {
        wd_error error;
        wd_data *command = wd_data_parse(line, (size_t)size, &error);
        wd_data *result = command ? run(wd_data_text(wd_data_at(command, 0)),
                                        wd_data_at(command, 1), wd_data_at(command, 2), &error)
                                  : NULL;
        if (result) {
            PRINT("['done', %p]", (void *)result);
        } else {
            PRINT("['failed', %s, %s]", wd_code_name(error.code), error.message);
        }
        wd_data_free(result);
        wd_data_free(command);
        (void)fflush(stdout);
    }
    free(line);
    wd_client_close(self.client);
    return 0;
}
