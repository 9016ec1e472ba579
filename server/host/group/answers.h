/* What a coordinator makes of the nodes' answers to a step (participant.h). */
#ifndef GROUP_ANSWERS_H
#define GROUP_ANSWERS_H

#include "group/step.h"

typedef struct wd_world_answer {
    wd_bytes world, answer;
} wd_world_answer;

typedef struct wd_node_digests {
    const char *node;
    wd_bytes digests;
} wd_node_digests;

/* It points into the results that were added. */
typedef struct wd_answers {
    WD_VECTOR(wd_world_answer) worlds;
    WD_VECTOR(wd_node_digests) nodes;
} wd_answers;

void wd_answers_add(wd_answers *answers, const char *node, wd_bytes result);
void wd_answers_free(wd_answers *answers);

/* No bytes if that world gave none. */
wd_bytes wd_answers_of(const wd_answers *answers, const char *world);

/* Makes a wd_name_list. */
void wd_answers_list_worlds(const wd_answers *answers, wd_buffer *list);

/* After a reload's HOLD: fails if two nodes have read different copies of a file. */
bool wd_answers_check_files(const wd_answers *answers, wd_error *error);

/* After a restore's HOLD: lists the worlds whose label is of the same cut as the asker's, and finds
 * a label for their present. Unless it is forced, they must be all that were and are stored.
 *
 * The bystanders are the worlds that stay as they are, and those through which mail may have
 * reached a temporary one that still runs. */
bool wd_answers_plan_restore(const wd_answers *answers, const wd_step *step, const char *asker,
                             wd_buffer *members, wd_buffer *bystanders, wd_buffer *undo_label,
                             wd_error *error);

#endif
