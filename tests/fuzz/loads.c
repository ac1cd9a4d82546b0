#include "tests/fuzz/loads.h"

_Thread_local void (*load_observer)(const void *address, size_t size);

/* What -fsanitize-coverage=trace-loads calls. */
#define HOOK_LOADS_OF(size)                                                                        \
    void __sanitizer_cov_load##size(const void *address);                                          \
    void __sanitizer_cov_load##size(const void *address)                                           \
    {                                                                                              \
        if (load_observer && (size) <= 8)                                                          \
            load_observer(address, size);                                                          \
    }

HOOK_LOADS_OF(1)
HOOK_LOADS_OF(2)
HOOK_LOADS_OF(4)
HOOK_LOADS_OF(8)
HOOK_LOADS_OF(16)
