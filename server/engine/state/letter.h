/* One letter, as it is stored and sent. */
#ifndef ENGINE_LETTER_H
#define ENGINE_LETTER_H

#include "base/reader.h"

/* The numbers are stored. */
typedef enum wd_letter_kind {
    WD_LETTER_POST,
    WD_LETTER_RETURN,
    WD_LETTER_CREATE,
    WD_LETTER_KEEP, /* a return that a closing world could not handle, for the receiver to keep */
} wd_letter_kind;

/* Which version of which game wrote a letter's arguments. See game/migrations.h. */
typedef struct wd_postmark {
    bool is_known;        /* format 1 has no postmarks */
    bool outlived_writer; /* the sender has loaded its game again since */
    double unix_seconds;
    wd_bytes game;
    wd_bytes migrations; /* a u32 for each that the arguments have been through */
} wd_postmark;

typedef struct wd_letter {
    wd_letter_kind kind;
    wd_bytes world; /* that it goes to: for a return, the one that first posted it */
    wd_bytes command;
    wd_bytes args; /* packed */
    wd_postmark postmark;

    /* Of a return. */
    wd_bytes addressee; /* the world that it was posted to; unknown in format 1 */
    wd_bytes refusal;   /* packed: {code, message, data} */
} wd_letter;

/* The result points into `stored`. */
wd_letter wd_letter_read(wd_bytes stored);
void wd_letter_write(wd_buffer *out, const wd_letter *letter);

#endif
