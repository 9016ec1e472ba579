/* The JSON objects of a file, one at a time: JSON Lines or one array, laid out in any way. */
#ifndef CLI_RECORD_FILE_H
#define CLI_RECORD_FILE_H

#include "worldd/client.h"

typedef struct wd_record_file wd_record_file;

/* "-" is standard input. */
wd_record_file *wd_record_file_open(const char *path, wd_error *error);
void wd_record_file_close(wd_record_file *file);

/* The record is the caller's, and NULL at the end. A message begins with the file and line. */
bool wd_record_file_next(wd_record_file *file, size_t most_bytes, wd_data **record,
                         size_t *size_bytes, wd_error *error);

/* Puts the file, and the line of the record that was read `index`th, before the message. */
void wd_record_file_blame(const wd_record_file *file, uint64_t index, wd_error *error);

/* The size is zero for a pipe. */
uint64_t wd_record_file_size_bytes(const wd_record_file *file);
uint64_t wd_record_file_read_bytes(const wd_record_file *file);

#endif
