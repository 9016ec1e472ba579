/* Reading keys from the files that an operator names. */
#ifndef TOKEN_KEY_FILE_H
#define TOKEN_KEY_FILE_H

#include "token/key.h"

/* HS256 with the file's text, less a byte order mark and trailing white space. */
wd_key *wd_key_read_secret(const char *path, wd_error *error);

/* Adds every public key and certificate in the PEM file, but for the issuers in a chain. After a
 * failure it may have added some. `has_expired` tells of a certificate that is past its date. */
bool wd_key_read_public(const char *path, wd_key_list *keys, bool *has_expired, wd_error *error);

#endif
