#include "keys.h"

#include <unistd.h>

#include "log.h"

#define GUEST_SECRET_FILE "guests.secret"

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

static bool make_guest_secret(const wd_folder *folder, wd_error *error) {
    char secret[2 * WD_HS256_BYTES + 1];
    wd_random_hex(secret, sizeof secret);
    return wd_folder_write_secret(folder, GUEST_SECRET_FILE, wd_bytes_of(secret), error);
}

bool wd_keys_provide_for_guests(wd_keys *keys, const wd_config *config, const wd_folder *folder,
                                wd_error *error) {
    if (!config->guests || keys->auth.secret) {
        return true;
    }
    wd_buffer path = {0};
    wd_buffer_printf(&path, "%s/" GUEST_SECRET_FILE, config->data);
    if (access((char *)path.data, F_OK) == 0 || make_guest_secret(folder, error)) {
        keys->auth.guest_secret = wd_key_read_secret((char *)path.data, error);
    }
    wd_buffer_free(&path);
    return keys->auth.guest_secret != NULL;
}

void wd_keys_free(wd_keys *keys) {
    wd_auth_free(&keys->auth);
    wd_tls_identity_free(keys->identity);
}
