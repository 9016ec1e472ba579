/* A key, with the one algorithm that it may be used for. Any number of threads may share one. */
#ifndef TOKEN_KEY_H
#define TOKEN_KEY_H

#include <openssl/types.h>

#include "base/buffer.h"
#include "worldd/error.h"

typedef struct wd_key wd_key;
typedef WD_VECTOR(wd_key *) wd_key_list;

enum { WD_FEWEST_RSA_BITS = 2048 };

/* HS256. The secret is copied. */
wd_key *wd_key_of_secret(wd_bytes secret);

/* RS256 or ES256, by the kind of key; NULL if it suits neither. It takes its own reference. */
wd_key *wd_key_of_public(EVP_PKEY *public_key);

void wd_key_free(wd_key *key);
void wd_key_list_free(wd_key_list *keys);

bool wd_key_equal(const wd_key *a, const wd_key *b);
bool wd_key_is_secret(const wd_key *key);

/* Marks a key that is no longer trusted, so that the sessions that it let in can end. */
void wd_key_withdraw(wd_key *key);
bool wd_key_is_withdrawn(const wd_key *key);

/* As a token's header spells it. */
const char *wd_key_algorithm(const wd_key *key);

/* Whether it is a secret short enough to be guessed. */
bool wd_key_is_weak(const wd_key *key);

bool wd_key_verify(const wd_key *key, wd_bytes message, wd_bytes signature);

enum { WD_HS256_BYTES = 32 };

/* Only a secret can sign. */
void wd_key_sign(const wd_key *key, wd_bytes message, uint8_t signature[WD_HS256_BYTES]);

#endif
