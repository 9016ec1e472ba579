/* A node's side of step.h. It belongs to the main thread, and takes part in one group at a time. */
#ifndef GROUP_PARTICIPANT_H
#define GROUP_PARTICIPANT_H

#include "hosting/directory.h"

typedef struct wd_participant wd_participant;

wd_participant *wd_participant_create(wd_directory *directory);

/* While the directory is not locked. */
void wd_participant_destroy(wd_participant *participant);

/* Takes the call over. Its result is the sized digests of the game's files (game_files.h), and then
 * each world's sized name and sized answer (member.h). */
void wd_participant_serve(wd_participant *participant, wd_host_call *call);

/* The node that coordinates the work in progress. Zero if there is no such work, or no cluster. */
uint64_t wd_participant_coordinator(const wd_participant *participant);

/* Ends its part in the work in progress, if any, without the coordinator. */
void wd_participant_give_up(wd_participant *participant, const char *why);

#endif
