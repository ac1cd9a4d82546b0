/* shm/event.c, and the kernel's side of its futex. `me` is a thread's bit in the queue. */
#define SLEEPER 1
#ifdef NO_GENERATION
#define GENERATION 0
#else
#define GENERATION 2
#endif

typedef Event { byte word, queue }

#define has_sleeper(event) (event.word & SLEEPER)

inline event_prepare(event, prepared) {
    d_step {
        event.word = (has_sleeper(event) -> event.word : (event.word + GENERATION) | SLEEPER);
        prepared = event.word
    }
}

inline event_sleep(event, prepared, me) {
    atomic {
        when(event.word == prepared) event.queue = event.queue | me fi;
        prepared = 0;
        !(event.queue & me)
    }
}

inline event_wake(event) {
    when(has_sleeper(event))
#ifdef CLEAR_THEN_WAKE
        event.word = event.word & ~SLEEPER;
        event.queue = 0
#else
        d_step { event.word = event.word & ~SLEEPER; event.queue = 0 }
#endif
    fi
}
