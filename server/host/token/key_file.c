#include "token/key_file.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/text_file.h"
#include "public_text.h"

#define PEM_START "-----BEGIN "

static void wipe(wd_buffer *buffer) {
    if (buffer->data) {
        OPENSSL_cleanse(buffer->data, buffer->size);
    }
    wd_buffer_free(buffer);
}

static wd_key *parse_secret(const char *path, wd_bytes text, wd_error *error) {
    if (wd_is_public_key_material(text)) {
        wd_fail(error, WD_BAD_VALUE,
                "%s holds a public key or a certificate, which is no secret: anyone could sign "
                "tokens with it. Give it to --auth-public-key, as PEM",
                path);
        return NULL;
    }
    while (text.size && isspace(((const uint8_t *)text.data)[text.size - 1])) {
        text.size--;
    }
    if (text.size == 0) {
        wd_fail(error, WD_BAD_VALUE, "%s is empty", path);
        return NULL;
    }
    return wd_key_of_secret(text);
}

/* A secret may be random bytes rather than text, and those are seldom zero. */
static bool could_be_random(const wd_buffer *bytes) {
    size_t zeros = 0;
    for (size_t i = 0; i < bytes->size; i++) {
        zeros += bytes->data[i] == 0;
    }
    return zeros <= bytes->size / 4;
}

wd_key *wd_key_read_secret(const char *path, wd_error *error) {
    wd_buffer text = {0};
    wd_error fault;
    bool read = wd_text_file_read(path, &text, &fault) ||
                (wd_error_number(&fault, WD_ERROR_LINE) && could_be_random(&text)) ||
                wd_fail(error, fault.code, "%s", fault.message);
    wd_key *key = read ? parse_secret(path, wd_buffer_bytes(&text), error) : NULL;
    wipe(&text);
    return key;
}

typedef struct pem_block {
    EVP_PKEY *key;     /* NULL if the block is damaged, or of another kind */
    X509 *certificate; /* NULL for a bare key */
} pem_block;

typedef WD_VECTOR(pem_block) pem_blocks;

static pem_block parse_block(wd_bytes text) {
    /* An empty password keeps OpenSSL from asking the terminal for one. */
    BIO *pem = BIO_new_mem_buf(text.data, (int)text.size);
    pem_block block = {.key = PEM_read_bio_PUBKEY(pem, NULL, NULL, "")};
    if (!block.key && BIO_reset(pem) > 0) {
        block.certificate = PEM_read_bio_X509_AUX(pem, NULL, NULL, "");
        block.key = block.certificate ? X509_get_pubkey(block.certificate) : NULL;
    }
    BIO_free(pem);
    return block;
}

/* A certificate's file often has its private key too. */
static bool is_private_part(wd_bytes block) {
    return memmem(block.data, block.size, "PRIVATE KEY-", strlen("PRIVATE KEY-")) ||
           memmem(block.data, block.size, "EC PARAMETERS-", strlen("EC PARAMETERS-"));
}

/* OpenSSL would pass over a block that is damaged, or that `cat` has left in the middle of a line.
 */
static void split_blocks(wd_bytes text, pem_blocks *blocks) {
    const char *end = (const char *)text.data + text.size;
    const char *start = memmem(text.data, text.size, PEM_START, strlen(PEM_START));
    while (start) {
        const char *next =
            memmem(start + 1, (size_t)(end - start - 1), PEM_START, strlen(PEM_START));
        const char *last = memrchr(start, '-', (size_t)((next ? next : end) - start));
        wd_bytes block = {start, (size_t)(last + 1 - start)};
        if (!is_private_part(block)) {
            wd_vector_push(blocks, parse_block(block));
        }
        start = next;
    }
}

/* The authority in a certificate's chain was not meant to make admins. */
static bool is_issuer(const pem_block *block, const pem_blocks *all) {
    for (size_t i = 0; block->certificate && block->key && i < all->count; i++) {
        const pem_block *other = &all->items[i];
        if (other->certificate && other->key && EVP_PKEY_eq(other->key, block->key) != 1 &&
            X509_verify(other->certificate, block->key) == 1) {
            return true;
        }
    }
    return false;
}

/* Returns the number, from 1, of the first block that cannot be used; 0 if all can. */
static size_t add_keys(const pem_blocks *blocks, wd_key_list *keys, bool *has_expired) {
    for (size_t i = 0; i < blocks->count; i++) {
        const pem_block *block = &blocks->items[i];
        if (is_issuer(block, blocks)) {
            continue;
        }
        wd_key *key = block->key ? wd_key_of_public(block->key) : NULL;
        if (!key) {
            return i + 1;
        }
        wd_vector_push(keys, key);
        *has_expired |=
            block->certificate && X509_cmp_current_time(X509_get0_notAfter(block->certificate)) < 0;
    }
    return blocks->count == 0;
}

bool wd_key_read_public(const char *path, wd_key_list *keys, bool *has_expired, wd_error *error) {
    wd_buffer text = {0};
    pem_blocks blocks = {0};
    *has_expired = false;
    bool read = wd_text_file_read(path, &text, error);
    if (read) {
        split_blocks(wd_buffer_bytes(&text), &blocks);
        size_t unusable = add_keys(&blocks, keys, has_expired);
        read = !unusable || wd_fail(error, WD_BAD_VALUE,
                                    "key %zu of %s must be a PEM public key or certificate: RSA of "
                                    "at least %d bits, or EC on P-256",
                                    unusable, path, WD_FEWEST_RSA_BITS);
    }
    for (size_t i = 0; i < blocks.count; i++) {
        EVP_PKEY_free(blocks.items[i].key);
        X509_free(blocks.items[i].certificate);
    }
    ERR_clear_error();
    wd_vector_free(&blocks);
    wipe(&text);
    return read;
}
