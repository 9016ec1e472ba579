/* The ECS shares its errors with the C SDK. An installation has the header itself here. */
#include "../../../base/include/worldd/error.h"
