/* The files of lua/, compiled once for all of a process's worlds. */
#ifndef VM_BYTECODE_H
#define VM_BYTECODE_H

#include "base/buffer.h"

/* `name` is without ".lua". Any thread may ask. */
wd_bytes wd_bytecode_of(const char *name);

#endif
