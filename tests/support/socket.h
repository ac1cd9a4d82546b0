/* The bus's socket, without the library. */
#ifndef TESTS_SUPPORT_SOCKET_H
#define TESTS_SUPPORT_SOCKET_H

#include "tests/support/fixture.h"

/* Returns a descriptor. The daemon may have yet to accept the connection. */
int socket_connect(const struct fixture *fixture);

/* Takes the place of a daemon that does not run. */
int socket_listen(const struct fixture *fixture);

#endif
