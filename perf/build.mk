# `make bench` prints the table; BENCH_ARGS passes options (try --help).
# ZeroMQ, iceoryx, Redis and pyzmq enter if they are installed, and Aeron if AERON names its prefix.
AERON ?=
BENCH_ARGS ?=
# Payloads are written and read with the widest vectors that this machine has. Where a function
# happens to start would move the fastest rows by a tenth.
PERF_CFLAGS ?= -march=native -falign-functions=64

PERF := $(BUILD)/bin/lanebus-perf
ICEORYX_INCLUDE ?= $(patsubst %/iceoryx_binding_c,%,$(lastword \
    $(wildcard /usr/include/iceoryx/*/iceoryx_binding_c)))

PERF_ABSENT :=
PERF_PEER_FLAGS :=
PERF_LIBRARIES := -pthread -lm

ifneq ($(wildcard /usr/include/zmq.h),)
PERF_LIBRARIES += -lzmq
else
PERF_ABSENT += perf/transports/zeromq.c
endif

ifneq ($(and $(ICEORYX_INCLUDE),$(shell command -v iox-roudi)),)
PERF_PEER_FLAGS += -isystem $(ICEORYX_INCLUDE)
PERF_LIBRARIES += -liceoryx_binding_c
else
PERF_ABSENT += perf/transports/iceoryx.c
endif

ifneq ($(and $(wildcard /usr/include/hiredis/hiredis.h),$(shell command -v redis-server)),)
PERF_LIBRARIES += -lhiredis
else
PERF_ABSENT += perf/transports/redis.c
endif

ifneq ($(AERON),)
AERON_PREFIX := $(abspath $(AERON))
PERF_PEER_FLAGS += -isystem $(AERON_PREFIX)/include/aeron -DAERON_DRIVER=\"$(AERON_PREFIX)/bin/aeronmd\"
PERF_LIBRARIES += -L$(AERON_PREFIX)/lib -laeron -Wl,-rpath,$(AERON_PREFIX)/lib
else
PERF_ABSENT += perf/transports/aeron.c
endif

TIDY_SKIP += $(PERF_ABSENT)
TIDY_FLAGS += $(PERF_PEER_FLAGS)

PERF_OBJECTS := $(call objects,$(filter-out $(PERF_ABSENT),$(wildcard perf/*.c perf/*/*.c)))
PERF_OBJECTS += $(BUILD)/obj/perf/lanebus/cpp.o
PERF_CHOICES := $(BUILD)/obj/perf/choices

# `lanebus bench` has the same driver, built for any CPU and without the peers.
DRIVER_SOURCES := cpus folders memory payload placement player process program run series service \
    lanebus/bus lanebus/receiver lanebus/sender report/svg \
    transports/socket workloads/latency workloads/stream
$(BUILD)/bin/lanebus: $(DRIVER_SOURCES:%=$(BUILD)/obj/driver/%.o)

$(BUILD)/obj/driver/%.o: perf/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

.PHONY: bench bench-smoke perf-force

ifneq ($(and $(wildcard /usr/lib/python3/dist-packages/zmq),$(wildcard /usr/include/python3*/Python.h)),)
PERF_PYTHON := --python 'env PYTHONPATH=$(PYTHON_SITE):bindings/python:bindings/python/tests \
    LANEBUS_BUILD=$(BUILD) $(PYTHON) -BP perf/python.py'
bench bench-smoke: $(PYTHON_SITE)
endif

# Python's own table comes first, unless rows are chosen, so that the summary ends the output.
bench: $(PERF)
	$(if $(and $(PERF_PYTHON),$(if $(filter -r% --rows%,$(BENCH_ARGS)),,all)),$(MAKE) bench-python)
	$(PERF) $(PERF_PYTHON) $(BENCH_ARGS)

PERF_BRIEFLY := --rounds 1 --warm-up 2ms --duration 5ms --shrink 20

# Shows that every row works. Its figures mean nothing.
bench-smoke: $(PERF)
	$(PERF) $(PERF_PYTHON) $(PERF_BRIEFLY) --svg $(BUILD)/smoke.svg
	$(PERF) $(PERF_BRIEFLY) --rows poll,stream-64,qos --size 77 --producers 2 --consumers 3

# Rewritten only when the peers or flags change, which then rebuilds the program.
$(PERF_CHOICES): perf-force
	@mkdir -p $(@D)
	@echo '$(PERF_CFLAGS) $(PERF_LIBRARIES)' | cmp -s - $@ || \
	    echo '$(PERF_CFLAGS) $(PERF_LIBRARIES)' > $@

$(PERF_OBJECTS): OBJECT_FLAGS = $(PERF_CFLAGS) $(PERF_PEER_FLAGS) -fno-plt
$(PERF_OBJECTS): $(PERF_CHOICES)

$(PERF): $(PERF_OBJECTS) $(SHARED_LIBRARY) | $(PROGRAMS)
	$(LINK_CXX) $(filter %.o,$^) $(WITH_SHARED_LIBRARY) $(PERF_LIBRARIES) -o $@
