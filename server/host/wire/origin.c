#include "wire/origin.h"

#include <arpa/inet.h>
#include <ctype.h>

/* In lower case. A port of zero was not stated, and has no default. */
typedef struct site {
    char scheme[32];
    char name[256];
    unsigned long port;
} site;

static bool copy_lower(char *to, size_t room, const char *from, size_t length) {
    if (length == 0 || length >= room) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        to[i] = (char)tolower((unsigned char)from[i]);
    }
    to[length] = '\0';
    return true;
}

/* Reads host[:port], and returns what follows it; NULL if it is malformed. */
static const char *read_authority(const char *text, site *found) {
    bool bracketed = text[0] == '[';
    const char *name = text + bracketed;
    size_t length = strcspn(name, bracketed ? "]" : ":/@?#*, \t");
    if (!copy_lower(found->name, sizeof found->name, name, length) ||
        (bracketed && name[length] != ']')) {
        return NULL;
    }
    const char *rest = name + length + bracketed;
    if (rest[0] == ':' && isdigit((unsigned char)rest[1])) {
        char *end;
        found->port = strtoul(rest + 1, &end, 10);
        return found->port <= UINT16_MAX ? end : NULL;
    }
    return rest;
}

static unsigned long default_port(const site *origin) {
    if (strcmp(origin->scheme, "https") == 0) {
        return 443;
    }
    return strcmp(origin->scheme, "http") == 0 ? 80 : 0;
}

static bool read_origin(const char *text, site *found) {
    const char *divider = strstr(text, "://");
    if (!divider ||
        !copy_lower(found->scheme, sizeof found->scheme, text, (size_t)(divider - text))) {
        return false;
    }
    found->port = default_port(found);
    const char *rest = read_authority(divider + 3, found);
    return rest && (rest[0] == '\0' || strcmp(rest, "/") == 0);
}

static bool read_host(const char *text, site *found) {
    const char *rest = text ? read_authority(text, found) : NULL;
    return rest && rest[0] == '\0';
}

static bool same_place(const site *a, const site *b) {
    return a->port == b->port && strcmp(a->name, b->name) == 0;
}

bool wd_origin_is_valid(const char *origin) {
    return read_origin(origin, &(site){0});
}

bool wd_origin_allowed(wd_origins origins, const char *origin, const char *host) {
    if (!origin) {
        return true;
    }
    site page = {0}, listed;
    bool well_formed = read_origin(origin, &page);
    for (size_t i = 0; i < origins.count; i++) {
        if (strcmp(origins.allowed[i], "*") == 0 ||
            (well_formed && read_origin(origins.allowed[i], &listed) &&
             strcmp(listed.scheme, page.scheme) == 0 && same_place(&listed, &page))) {
            return true;
        }
    }
    /* Our own scheme is not compared, since a proxy in front may have taken TLS off. */
    site server = {.port = default_port(&page)};
    return well_formed && read_host(host, &server) && same_place(&server, &page);
}

static bool is_loopback(const char *name) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, name, &v4) == 1) {
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    }
    if (inet_pton(AF_INET6, name, &v6) == 1) {
        return IN6_IS_ADDR_LOOPBACK(&v6);
    }
    const char *dot = strrchr(name, '.');
    return strcmp(dot ? dot + 1 : name, "localhost") == 0;
}

bool wd_origin_is_at(const char *origin, const char *address) {
    site page = {0}, server = {0};
    return read_origin(origin, &page) && read_host(address, &server) &&
           (same_place(&page, &server) ||
            (page.port == server.port && is_loopback(page.name) && is_loopback(server.name)));
}

bool wd_host_allowed(wd_origins origins, const char *host) {
    site server = {0}, listed;
    if (!read_host(host, &server)) {
        return false;
    }
    for (size_t i = 0; i < origins.count; i++) {
        if (read_origin(origins.allowed[i], &listed) && strcmp(listed.name, server.name) == 0) {
            return true;
        }
    }
    return is_loopback(server.name);
}
