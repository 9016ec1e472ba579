/* A networked workload's one real client. It keeps a copy with the C SDK until its standard input
 * ends, and then prints it as a JSON list of [entity, values]. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worldd/client.h"

static wd_error error;

static void require(bool ok) {
    if (!ok) {
        (void)fprintf(stderr, "the SDK failed: %s\n", error.message);
        exit(1);
    }
}

static void print_copy(const wd_copy *copy) {
    printf("[");
    for (size_t i = 0; i < wd_copy_count(copy); i++) {
        uint64_t entity = wd_copy_entity(copy, i);
        char *values = wd_data_json(wd_copy_get(copy, entity));
        printf("%s[%" PRIu64 ", %s]", i ? ", " : "", entity, values);
        free(values);
    }
    printf("]\n");
}

int main(int argc, char **argv) {
    if (argc != 4) {
        (void)fprintf(stderr, "Usage: bench_sdk_copy HOST:PORT QUERY_JSON OPTIONS_JSON\n");
        return 2;
    }
    wd_client_def def = {argv[1], .identity = "sdk", .role = "player", .no_reconnect = true};
    wd_client *client = wd_client_connect(&def, &error);
    require(client);
    wd_data *query = wd_data_parse(argv[2], strlen(argv[2]), &error);
    wd_data *options = wd_data_parse(argv[3], strlen(argv[3]), &error);
    require(query && options);
    wd_copy *copy =
        wd_client_subscribe(client, NULL, &error, "%p, %p", (void *)query, (void *)options);
    require(copy);
    printf("subscribed\n");
    (void)fflush(stdout);
    while (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 0) == 0) {
        require(wd_client_poll(client, 50) == WD_CLIENT_READY);
    }
    /* Its reply comes after every delta so far. */
    wd_data *pong = wd_client_call(client, &error, "ping()");
    require(pong && wd_copy_status_of(copy).complete);
    print_copy(copy);
    wd_data_free(pong);
    wd_data_free(options);
    wd_data_free(query);
    wd_client_close(client);
    return 0;
}
