#ifndef CLI_EXAMPLES_H
#define CLI_EXAMPLES_H

/* What follows "worldctl VERB" in each of a verb's examples, each ending in a newline. */
const char *wd_examples_of(const char *verb);

#endif
