/* shm/doorbell.c and libclient/poller.c, for one poller and two lanes. */
#define ALL_LANES 3
#define RUNG      4
#define ARMING    8 /* a generation */

byte arm, polled;
bool readable, is_rung;

inline doorbell_arm(lanes) {
    arm = (arm / ARMING + 1) * ARMING | lanes;
#ifdef NO_BELL_GENERATION
    polled = polled | lanes
#else
    polled = (polled + ARMING) | lanes
#endif
}

inline poller_ring() {
    atomic { readable = readable || !is_rung; is_rung = true }
}

inline poller_drain() {
    atomic { readable = false; is_rung = false }
}

/* Leaves the lanes that stay armed in `word`. */
inline ring_one(lanes, word) {
    word = arm;
    when(word & lanes)
        if
        :: atomic { arm != word && arm != (word | RUNG) -> word = arm }
        :: atomic { arm == word || arm == (word | RUNG) -> word = word | RUNG; arm = word };
#ifdef DISARM_FIRST
           atomic { when(arm == word) arm = arm & ~ALL_LANES fi; word = arm };
           readable = true
#elif defined(PLAIN_DISARM)
           readable = true;
           atomic { arm = arm & ~ALL_LANES; word = arm }
#else
           readable = true;
           atomic { when(arm == word) arm = arm & ~ALL_LANES fi; word = arm }
#endif
        fi
    fi
}

inline doorbell_ring_armed(lanes, seen, word) {
    when(polled & lanes)
        seen = polled;
        ring_one(lanes, word);
        atomic {
            when(polled == seen) polled = polled & ~ALL_LANES | word & ALL_LANES fi;
            seen = 0;
            word = 0
        }
    fi
}
