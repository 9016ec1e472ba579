#include "keys.h"

#include <ctype.h>

#include "log.h"
#include "token/key_file.h"

static bool read_secrets(const wd_texts *paths, wd_key_list *keys, wd_error *error) {
    for (size_t i = 0; i < paths->count; i++) {
        wd_key *secret = wd_key_read_secret(paths->items[i], error);
        if (!secret) {
            return wd_fail(error, error->code, "--auth-secret-file: %s", error->message);
        }
        wd_vector_push(keys, secret);
        if (wd_key_is_weak(secret)) {
            wd_log(WD_LOG_WARN, NULL,
                   "the secret in %s is short enough to guess; `openssl rand -hex 32` makes a good "
                   "one",
                   paths->items[i]);
        }
    }
    return true;
}

static bool read_public_keys(const wd_texts *paths, wd_key_list *keys, wd_error *error) {
    for (size_t i = 0; i < paths->count; i++) {
        bool has_expired;
        if (!wd_key_read_public(paths->items[i], keys, &has_expired, error)) {
            return wd_fail(error, error->code, "--auth-public-key: %s", error->message);
        }
        if (has_expired) {
            wd_log(WD_LOG_WARN, NULL,
                   "a certificate in %s has expired; its key still checks tokens", paths->items[i]);
        }
    }
    return true;
}

static bool read_identity(wd_tls_identity *identity, const wd_config *config, wd_error *error) {
    if (!wd_tls_identity_load(identity, config->tls_cert, config->tls_key, error)) {
        return false;
    }
    wd_error stale;
    if (!wd_tls_identity_is_current(identity, &stale)) {
        wd_log(WD_LOG_WARN, NULL,
               "in %s, %s, so clients will refuse it; replace it and send SIGHUP", config->tls_cert,
               stale.message);
    }
    return true;
}

/* The certificate comes last, as loading it is the one step that cannot be undone. */
static bool read_files(wd_keys *keys, const wd_config *config, wd_error *error) {
    wd_key_list fresh = {0};
    if (!read_secrets(&config->auth_secret_files, &fresh, error) ||
        !read_public_keys(&config->auth_public_keys, &fresh, error) ||
        (keys->identity && !read_identity(keys->identity, config, error))) {
        wd_key_list_free(&fresh);
        return false;
    }
    wd_auth_set_keys(&keys->auth, fresh);
    return true;
}

bool wd_keys_read(wd_keys *keys, const wd_config *config, wd_error *error) {
    keys->auth = (wd_auth){.audiences = config->auth_audiences.items,
                           .audience_count = config->auth_audiences.count,
                           .guests = config->guests};
    keys->identity = config->tls_cert ? wd_tls_identity_create() : NULL;
    return read_files(keys, config, error);
}

void wd_keys_reload(wd_keys *keys, const wd_config *config) {
    wd_error error;
    if (!keys->identity && !wd_config_has_auth(config)) {
        wd_log(WD_LOG_INFO, NULL, "SIGHUP: there are no certificates or keys to read again");
    } else if (read_files(keys, config, &error)) {
        wd_log(WD_LOG_INFO, NULL, "SIGHUP: read the certificates and keys again");
    } else {
        wd_log(WD_LOG_ERROR, NULL, "SIGHUP: the old certificates and keys stay in use: %s",
               error.message);
    }
}

bool wd_keys_provide_for_guests(wd_keys *keys, const wd_config *config, wd_backend *backend,
                                wd_error *error) {
    if (!config->guests || config->auth_secret_files.count) {
        return true;
    }
    char fresh[2 * WD_HS256_BYTES + 1];
    wd_random_hex(fresh, sizeof fresh);
    wd_buffer secret = {0};
    bool read = wd_backend_secret(backend, "guests", wd_bytes_of(fresh), &secret, error);
    while (secret.size && isspace(secret.data[secret.size - 1])) {
        secret.size--;
    }
    if (read &&
        (secret.size || wd_fail(error, WD_BAD_VALUE, "the stored guests.secret is empty"))) {
        wd_auth_add_guest_secret(&keys->auth, wd_key_of_secret(wd_buffer_bytes(&secret)));
    }
    wd_buffer_free(&secret);
    return keys->auth.guest_secret != NULL;
}

void wd_keys_free(wd_keys *keys) {
    wd_auth_free(&keys->auth);
    wd_tls_identity_free(keys->identity);
}
