/* The files of a new game, as the build embeds them from template/ and the Lua definitions. */
#ifndef CLI_TEMPLATE_H
#define CLI_TEMPLATE_H

#include "base/embedded.h"

/* Each is named by its path in the game's folder. */
extern const wd_embedded wd_template_files[];

#endif
