/* A thread that receives for a consumer or a set, and calls back. */
#pragma once

struct listener;

/* Waits for its callback to return, and ends it. Accepts a NULL listener. */
int listener_stop(struct listener **listener);
