/* What a container does to a process. None of it can be undone, so it is for a forked child. */
#ifndef TESTS_SUPPORT_SANDBOX_H
#define TESTS_SUPPORT_SANDBOX_H

#include <stddef.h>
#include <stdint.h>

/* For the test itself: skips it if the kernel gives these CLONE_NEW* namespaces neither directly
 * nor through a user namespace. */
void require_namespaces(int kinds);

/* Also gives the process mounts of its own. As unshare(): only its children get the new pids. */
void enter_namespaces(int kinds);

/* The listed system calls meet the first SECCOMP_RET_* action, and all others the second. */
void filter_system_calls(const int *calls, size_t count, uint32_t listed, uint32_t others);

#endif
