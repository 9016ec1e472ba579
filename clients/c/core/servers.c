#include "core/servers.h"

#include <stdio.h>

enum { DEFAULT_PORT = 7460, MOST_LEARNT = 16 };

bool wd_server_address_parse(const char *text, wd_server_address *address, wd_error *error) {
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t host_bytes = strcspn(host, bracketed ? "]" : ":/ ");
    bool closed = bracketed && host[host_bytes] == ']';
    const char *rest = host + host_bytes + closed;
    unsigned long port = DEFAULT_PORT;
    if (*rest == ':') {
        size_t digits = strspn(++rest, "0123456789");
        port = digits ? strtoul(rest, NULL, 10) : 0;
        rest += digits;
    }
    if (*rest || bracketed != closed || host_bytes == 0 || host_bytes >= sizeof address->host ||
        port == 0 || port > UINT16_MAX) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "'%.255s' is no address: write HOST:PORT, such as 127.0.0.1:%d or [::1]:%d",
                       text, DEFAULT_PORT, DEFAULT_PORT);
    }
    (void)snprintf(address->host, sizeof address->host, "%.*s", (int)host_bytes, host);
    (void)snprintf(address->port, sizeof address->port, "%lu", port);
    (void)snprintf(address->text, sizeof address->text, bracketed ? "[%.*s]:%lu" : "%.*s:%lu",
                   (int)host_bytes, host, port);
    return true;
}

static void add(wd_servers *servers, const wd_server_address *address) {
    for (size_t i = 0; i < servers->all.count; i++) {
        if (strcmp(servers->all.items[i].text, address->text) == 0) {
            return;
        }
    }
    wd_vector_push(&servers->all, *address);
}

bool wd_servers_parse(wd_servers *servers, const char *list, wd_error *error) {
    char *copy = wd_strdup(list), *rest = copy;
    bool parsed = true;
    for (char *item; parsed && (item = strsep(&rest, ","));) {
        wd_server_address address;
        parsed =
            wd_server_address_parse(item + (item > copy ? strspn(item, " ") : 0), &address, error);
        if (parsed) {
            add(servers, &address);
        }
    }
    free(copy);
    servers->given_count = servers->all.count;
    return parsed;
}

void wd_servers_free(wd_servers *servers) {
    wd_vector_free(&servers->all);
}

void wd_servers_learn(wd_servers *servers, const wd_data *nodes) {
    servers->all.count = servers->given_count;
    for (size_t i = 0; i < WD_MIN(wd_data_count(nodes), MOST_LEARNT); i++) {
        wd_server_address address;
        if (wd_server_address_parse(wd_data_text(wd_data_at(nodes, i)), &address, NULL)) {
            add(servers, &address);
        }
    }
    servers->at %= servers->all.count;
    servers->tried_count = 0;
}

bool wd_servers_rotate(wd_servers *servers, const wd_server_address *failed) {
    size_t count = servers->all.count;
    size_t steps = strcmp(servers->all.items[(servers->at + 1) % count].text, failed->text) ? 1 : 2;
    servers->at = (servers->at + steps) % count;
    servers->tried_count += steps;
    return servers->tried_count < count;
}
