#include "builtin_list.h"
#include "web/site.h"

#define EMBED(symbol, url, file)                                                                   \
    __asm__(".pushsection .rodata\n" #symbol "_start: .incbin \"" file "\"\n" #symbol              \
            "_end:\n.popsection");                                                                 \
    extern const char symbol##_start[], symbol##_end[];
WD_BUILTIN_LIST(EMBED)

#define ROW(symbol, url, file) {url, symbol##_start, symbol##_end},
const wd_builtin_file wd_builtin_files[] = {WD_BUILTIN_LIST(ROW){0}};
