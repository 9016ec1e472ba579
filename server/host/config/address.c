#include "config/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>

static bool split(const char *text, char host[NI_MAXHOST], const char **port) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text) {
        return false;
    }
    size_t bracket = text[0] == '[' && colon[-1] == ']';
    size_t length = (size_t)(colon - text) - 2 * bracket;
    *port = colon + 1;
    size_t digits = strspn(*port, "0123456789");
    if (length == 0 || length >= NI_MAXHOST || (!bracket && memchr(text, ':', length)) ||
        digits == 0 || (*port)[digits] || strtoul(*port, NULL, 10) > UINT16_MAX) {
        return false;
    }
    memcpy(host, text + bracket, length);
    host[length] = '\0';
    return true;
}

bool wd_address_is_dialable(const char *text) {
    char host[NI_MAXHOST];
    const char *port;
    return split(text, host, &port) && strtoul(port, NULL, 10) > 0 && strlen(host) <= 255 &&
           strcmp(host, "0.0.0.0") != 0 && strcmp(host, "::") != 0 &&
           !host[strspn(host,
                        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:")];
}

bool wd_address_resolve(const char *text, wd_address *address, wd_error *error) {
    char host[NI_MAXHOST];
    const char *port;
    if (!split(text, host, &port)) {
        return wd_fail(error, WD_BAD_VALUE,
                       "'%s' is not HOST:PORT, such as 127.0.0.1:7460 or [::1]:7460", text);
    }
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int status = getaddrinfo(host, port, &hints, &found);
    if (status) {
        return wd_fail(error, WD_BAD_VALUE, "cannot find the host '%s': %s", host,
                       gai_strerror(status));
    }
    const struct addrinfo *best = found;
    while (best->ai_family != AF_INET && best->ai_next) {
        best = best->ai_next;
    }
    memcpy(address, best->ai_addr, WD_MIN(best->ai_addrlen, sizeof *address));
    freeaddrinfo(found);
    return true;
}

static bool is_v4(const wd_address *address) {
    return address->any.sa_family == AF_INET;
}

void wd_address_print(const wd_address *address, char text[WD_ADDRESS_TEXT_BYTES]) {
    char host[INET6_ADDRSTRLEN];
    const void *number =
        is_v4(address) ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr;
    WD_CHECK(inet_ntop(address->any.sa_family, number, host, sizeof host));
    (void)snprintf(text, WD_ADDRESS_TEXT_BYTES, is_v4(address) ? "%s:%u" : "[%s]:%u", host,
                   wd_address_port(address));
}

socklen_t wd_address_size(const wd_address *address) {
    return is_v4(address) ? sizeof address->v4 : sizeof address->v6;
}

uint16_t wd_address_port(const wd_address *address) {
    return ntohs(is_v4(address) ? address->v4.sin_port : address->v6.sin6_port);
}

bool wd_address_is_loopback(const wd_address *address) {
    return is_v4(address) ? ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                          : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool wd_address_is_wildcard(const wd_address *address) {
    return is_v4(address) ? address->v4.sin_addr.s_addr == INADDR_ANY
                          : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}
