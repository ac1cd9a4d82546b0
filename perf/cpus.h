/* perf/cpus.h: places threads on the CPUs that the benchmark was started with. */
#pragma once

#include <stdbool.h>

unsigned cpus_count(void);
bool cpus_include(unsigned cpu);

/* From now on these are the only CPUs, as seats 0 and 1. They may be the same. */
void cpus_choose(unsigned first, unsigned second);

/* Both act on the calling thread alone. Seats count the allowed CPUs from 0, and wrap. */
void cpus_pin(unsigned seat);
void cpus_unpin(void);

static inline void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}
