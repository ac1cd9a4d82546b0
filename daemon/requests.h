/* Carries out what a client asks for. */
#pragma once

#include "daemon/connection.h"

struct answer {
    struct control_reply reply;
    int fds[CONTROL_FDS_MAX];
    size_t fd_count;
};

/* Fills in a zeroed answer, and returns whether it is to be sent. */
bool requests_serve(struct connection *connection, struct control_request *request,
                    struct answer *answer);

/* The same for the next step of the connection's listing. */
bool requests_resume(struct connection *connection, struct answer *answer);
