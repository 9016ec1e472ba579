/* wd.json, on jansson. */
#ifndef VM_JSON_H
#define VM_JSON_H

#include "vm/vm.h"

void wd_json_open(lua_State *lua);

#endif
