/* The --config file: a JSON object with a key for each setting. */
#ifndef CONFIG_CONFIG_FILE_H
#define CONFIG_CONFIG_FILE_H

#include "config/config.h"

bool wd_config_file_apply(wd_config *config, const char *path, wd_error *error);

#endif
