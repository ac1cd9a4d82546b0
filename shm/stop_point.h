/* Names a step of a protocol, after which the tests in tests/stops kill or pause its process.
 * Any other build has no trace of it. */
#pragma once

#ifdef LANEBUS_STOP_POINTS
#include "tests/stops/hook.h"
#else
#define STOP_POINT(name) ((void)0)
#endif
