#include "state/letter.h"

#include "protocol/frame.h"

static wd_bytes read_packed(wd_reader *in) {
    wd_frame_limits limits = {in->left, WD_DEEPEST_MESSAGE, in->left};
    size_t size_bytes = 0;
    wd_frame_scan(&(wd_scanner){0}, (wd_bytes){in->at, in->left}, &limits, &size_bytes, NULL);
    return wd_read_bytes(in, size_bytes);
}

/* In format 1 a return has one packed list, [command, args, refusal], where the args now are. */
static void split_old_return(wd_letter *letter) {
    wd_reader list = wd_reader_of(letter->args);
    wd_read_bytes(&list, 1);
    read_packed(&list);
    letter->args = read_packed(&list);
    letter->refusal = read_packed(&list);
}

wd_letter wd_letter_read(wd_bytes stored) {
    wd_reader in = wd_reader_of(stored);
    wd_letter letter = {.kind = wd_read_u32(&in)};
    letter.world = wd_read_sized(&in);
    letter.command = wd_read_sized(&in);
    letter.args = wd_read_sized(&in);
    if (in.left == 0) {
        if (letter.kind == WD_LETTER_RETURN) {
            split_old_return(&letter);
        }
        return letter;
    }
    letter.addressee = wd_read_sized(&in);
    letter.refusal = wd_read_sized(&in);
    letter.postmark.is_known = wd_read_u32(&in);
    letter.postmark.outlived_writer = wd_read_u32(&in);
    wd_read_into(&in, &letter.postmark.unix_seconds, sizeof(double));
    letter.postmark.game = wd_read_sized(&in);
    letter.postmark.migrations = wd_read_sized(&in);
    return letter;
}

void wd_letter_write(wd_buffer *out, const wd_letter *letter) {
    wd_write_u32(out, letter->kind);
    wd_write_sized(out, letter->world);
    wd_write_sized(out, letter->command);
    wd_write_sized(out, letter->args);
    wd_write_sized(out, letter->addressee);
    wd_write_sized(out, letter->refusal);
    wd_write_u32(out, letter->postmark.is_known);
    wd_write_u32(out, letter->postmark.outlived_writer);
    wd_buffer_append(out, &letter->postmark.unix_seconds, sizeof(double));
    wd_write_sized(out, letter->postmark.game);
    wd_write_sized(out, letter->postmark.migrations);
}
