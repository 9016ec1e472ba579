/* The daemon's settings. A flag wins over the environment, and that over the --config file. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include <stdio.h>

#include "config/address.h"
#include "protocol/limits.h"

enum { WD_MOST_SHARDS = 256, WD_MOST_WORKERS = 256 };

typedef WD_VECTOR(char *) wd_texts;

typedef struct wd_optional_number {
    uint64_t value;
    bool given;
} wd_optional_number;

/* It owns its texts, which are NULL unless they were given or have a default. */
typedef struct wd_config {
    char *listen, *data, *config, *log_format;
    char *store, *advertise;
    wd_texts games;
    wd_optional_number tick_rate_hz, seed, shards, workers;
    bool paused, watch;
    wd_limits limits;

    wd_texts auth_secret_files, auth_public_keys, auth_audiences;
    bool guests;
    char *tls_cert, *tls_key;
    wd_texts allowed_origins;

    bool check, test, help, version;
} wd_config;

/* `arguments` leaves out the program's name; both lists end in NULL. Free it after a failure too.
 */
bool wd_config_read(wd_config *config, char *const *arguments, char *const *environment,
                    wd_error *error);
void wd_config_free(wd_config *config);

static inline bool wd_config_has_auth(const wd_config *config) {
    return config->auth_secret_files.count || config->auth_public_keys.count;
}

static inline bool wd_config_logs_json(const wd_config *config) {
    return config->log_format && strcmp(config->log_format, "json") == 0;
}

/* Where to listen, if it is safe to listen there. */
bool wd_config_address(const wd_config *config, wd_address *address, wd_error *error);

void wd_config_print_help(FILE *out);

#endif
