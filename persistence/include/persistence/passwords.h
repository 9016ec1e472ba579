/* For messages that repeat what a user typed, which may be a database's URL in the wrong place. */
#ifndef PERSISTENCE_PASSWORDS_H
#define PERSISTENCE_PASSWORDS_H

/* Cuts what may be a password out of a PostgreSQL URL or a "password=…", however malformed. */
void wd_hide_passwords(char *text);

#endif
