/* Recognising public keys and certificates, in the forms in which they are handed out. */
#ifndef TOKEN_PUBLIC_TEXT_H
#define TOKEN_PUBLIC_TEXT_H

#include "base/buffer.h"

/* PEM, DER, JWK, OpenSSH or XML; or any of those in base64 or hexadecimal. */
bool wd_is_public_key_material(wd_bytes text);

#endif
