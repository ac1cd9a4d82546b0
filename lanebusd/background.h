/* Detaches the daemon from whoever started it, but only reports success once it serves.
 * A failure is -1, with errno. */
#pragma once

/* Returns in the child alone, with the pipe to give to background_ready(). The parent exits with 0
 * when the child is ready, and with the child's status if that exits first. */
int background_fork(void);

/* From here on, the log goes to a file in the bus folder. */
int background_ready(int pipe_fd, const char *directory);
