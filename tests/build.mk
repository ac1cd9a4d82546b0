# `make test` runs every tests/test_*.c. TEST_FILTER='*name*' picks tests; TEST_SEED=N reseeds them.
TEST_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/tests/%,$(wildcard tests/test_*.c))
TEST_SUPPORT := $(call objects,tests/support/*.c)

.PHONY: test test-shm examples qos-cases flood-times

-include tests/shm/build.mk
-include tests/clock/build.mk
-include tests/disk/build.mk
-include tests/stops/build.mk
-include tests/soak/build.mk
-include tests/fuzz/build.mk

$(TEST_PROGRAMS) $(BUILD)/tests/qos_cases $(BUILD)/tests/flood_times: $(BUILD)/tests/%: $(BUILD)/obj/tests/%.o \
    $(TEST_SUPPORT) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o $(SHARED_DAEMON),$^) $(WITH_SHARED_LIBRARY) -lcmocka -ljansson -pthread -o $@

$(BUILD)/tests/test_model: $(call objects,tests/model/*.c)
$(BUILD)/tests/test_embed: $(SHARED_DAEMON)
$(BUILD)/tests/test_wrap: $(call objects,tests/wrap/*.c)

# Only for these goals, which cannot get in each other's way. A -j on the command line wins.
ifeq ($(filter-out deps all,$(MAKECMDGOALS)),test)
MAKEFLAGS += -j$(shell nproc)
endif

test: all examples $(TEST_PROGRAMS) $(SHM_TEST_PROGRAMS)
	@tests/support/run $(TEST_PROGRAMS) $(SHM_TEST_PROGRAMS)

# Runs a JSON file of ordering and discarding cases; tests/qos_cases.c gives the format.
qos-cases: $(BUILD)/tests/qos_cases $(BUILD)/bin/lanebusd
	$< $(or $(CASES),$(error usage: make qos-cases CASES=FILE))

flood-times: $(BUILD)/tests/flood_times $(BUILD)/bin/lanebusd
	$<
