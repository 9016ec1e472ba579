/* A key, with the one algorithm that it may be used for. Any number of threads may share one. */
#ifndef TOKEN_KEY_H
#define TOKEN_KEY_H

#include "base/buffer.h"
#include "worldd/error.h"

typedef struct wd_key wd_key;

/* HS256. The secret is copied. */
wd_key *wd_key_of_secret(wd_bytes secret);

/* HS256 with the file's text, less a byte order mark and trailing white space. */
wd_key *wd_key_read_secret(const char *path, wd_error *error);

/* RS256 or ES256, by the kind of public key or certificate in the PEM file. */
wd_key *wd_key_read_public(const char *path, wd_error *error);

void wd_key_free(wd_key *key);

/* As a token's header spells it. */
const char *wd_key_algorithm(const wd_key *key);

/* Whether it is a secret short enough to be guessed. */
bool wd_key_is_weak(const wd_key *key);

bool wd_key_verify(const wd_key *key, wd_bytes message, wd_bytes signature);

enum { WD_HS256_BYTES = 32 };

/* Only a secret can sign. */
void wd_key_sign(const wd_key *key, wd_bytes message, uint8_t signature[WD_HS256_BYTES]);

#endif
