/* The keys that the settings name, and the one that the daemon makes for itself. */
#ifndef HOST_KEYS_H
#define HOST_KEYS_H

#include "config/config.h"
#include "gate/auth.h"
#include "persistence/backend.h"
#include "wire/tls.h"

typedef struct wd_keys {
    wd_auth auth;
    wd_tls_identity *identity; /* NULL without TLS */
} wd_keys;

/* `keys` starts as all zero. Free it after a failure too. */
bool wd_keys_read(wd_keys *keys, const wd_config *config, wd_error *error);

/* Reads the same files again. Unless all of them can be used, nothing changes. It logs which. */
void wd_keys_reload(wd_keys *keys, const wd_config *config);

/* A public key cannot sign guests' tokens, so with no secret given one is kept with the worlds. */
bool wd_keys_provide_for_guests(wd_keys *keys, const wd_config *config, wd_backend *backend,
                                wd_error *error);

void wd_keys_free(wd_keys *keys);

#endif
