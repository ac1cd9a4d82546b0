/* perf/cpus.h: places threads on the CPUs that the benchmark was started with. */
#ifndef PERF_CPUS_H
#define PERF_CPUS_H

unsigned cpus_count(void);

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

#endif
