/* A node's side of step.h. It belongs to the main thread, and takes part in one group at a time. */
#ifndef GROUP_PARTICIPANT_H
#define GROUP_PARTICIPANT_H

#include "hosting/directory.h"

typedef struct wd_participant wd_participant;

/* Takes the trip over. Its result is the sized digests of the game's files (game_files.h), and then
 * each world's sized name and sized answer (member.h). */
void wd_participant_serve(wd_directory *directory, wd_trip *trip);

/* Keeps a trip that would drop, move or copy worlds, and serves it once the node is unlocked. */
void wd_participant_postpone(wd_participant *participant, wd_trip *trip);

/* The coordinator's node, or zero. */
uint64_t wd_participant_coordinator(const wd_participant *participant);

/* Ends its part without the coordinator. */
void wd_participant_give_up(wd_participant *participant, const char *why);

#endif
