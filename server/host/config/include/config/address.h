/* HOST:PORT, where an IPv6 host is in brackets. */
#ifndef CONFIG_ADDRESS_H
#define CONFIG_ADDRESS_H

#include <netinet/in.h>

#include "base/buffer.h"
#include "worldd/error.h"

typedef union wd_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} wd_address;

enum { WD_ADDRESS_TEXT_BYTES = INET6_ADDRSTRLEN + sizeof "[]:65535" };

/* Looks a name up, and prefers its IPv4 address. */
bool wd_address_resolve(const char *text, wd_address *address, wd_error *error);

/* Whether it is a HOST:PORT that can be dialled and put in a URL. Looks nothing up. */
bool wd_address_is_dialable(const char *text);

void wd_address_print(const wd_address *address, char text[WD_ADDRESS_TEXT_BYTES]);
socklen_t wd_address_size(const wd_address *address);
uint16_t wd_address_port(const wd_address *address);
bool wd_address_is_loopback(const wd_address *address);

/* 0.0.0.0 or [::]. */
bool wd_address_is_wildcard(const wd_address *address);

#endif
