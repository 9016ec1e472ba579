#include "keys.h"

#include <ctype.h>

#include "log.h"

bool wd_keys_read(wd_keys *keys, const wd_config *config, wd_error *error) {
    wd_auth *auth = &keys->auth;
    auth->guests = config->guests;
    if (config->auth_secret_file) {
        auth->secret = wd_key_read_secret(config->auth_secret_file, error);
        if (!auth->secret) {
            return wd_fail(error, error->code, "--auth-secret-file: %s", error->message);
        }
        if (wd_key_is_weak(auth->secret)) {
            wd_log(WD_LOG_WARN, NULL,
                   "the secret in %s is short enough to guess; `openssl rand -hex 32` makes a good "
                   "one",
                   config->auth_secret_file);
        }
    }
    if (config->auth_public_key) {
        auth->public_key = wd_key_read_public(config->auth_public_key, error);
        if (!auth->public_key) {
            return wd_fail(error, error->code, "--auth-public-key: %s", error->message);
        }
    }
    if (config->tls_cert) {
        keys->identity = wd_tls_identity_read(config->tls_cert, config->tls_key, error);
    }
    return keys->identity || !config->tls_cert;
}

bool wd_keys_provide_for_guests(wd_keys *keys, const wd_config *config, wd_depot *depot,
                                wd_error *error) {
    if (!config->guests || keys->auth.secret) {
        return true;
    }
    char fresh[2 * WD_HS256_BYTES + 1];
    wd_random_hex(fresh, sizeof fresh);
    wd_buffer secret = {0};
    bool read = wd_depot_secret(depot, "guests", wd_bytes_of(fresh), &secret, error);
    while (secret.size && isspace(secret.data[secret.size - 1])) {
        secret.size--;
    }
    if (read &&
        (secret.size || wd_fail(error, WD_BAD_VALUE, "the stored guests.secret is empty"))) {
        keys->auth.guest_secret = wd_key_of_secret(wd_buffer_bytes(&secret));
    }
    wd_buffer_free(&secret);
    return keys->auth.guest_secret != NULL;
}

void wd_keys_free(wd_keys *keys) {
    wd_auth_free(&keys->auth);
    wd_tls_identity_free(keys->identity);
}
