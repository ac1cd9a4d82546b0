/* Talks to the daemon without the library, as a faulty or hostile client would. */
#ifndef TESTS_SUPPORT_WIRE_H
#define TESTS_SUPPORT_WIRE_H

#include "shm/control.h"

/* To the bus in LANEBUS_DIR. */
int wire_connect(void);

struct control_request wire_request(enum control_operation operation, const char *channel);
void wire_send(int socket, const struct control_request *request);

/* Waits for a reply. `fds` may be NULL, and its descriptors are then closed. */
struct control_reply wire_receive(int socket, int fds[CONTROL_FDS_MAX]);

#endif
