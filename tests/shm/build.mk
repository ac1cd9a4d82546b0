# Tests of the algorithms in shm/ on plain memory, with threads for peers and no daemon.
SHM_TEST_PROGRAMS := $(patsubst tests/shm/%.c,$(BUILD)/tests/shm/%,$(wildcard tests/shm/test_*.c))

$(SHM_TEST_PROGRAMS): $(BUILD)/tests/shm/%: $(BUILD)/obj/tests/shm/%.o $(LIBRARY_OBJECTS) \
    $(call objects,tests/shm/lab.c tests/support/check.c tests/support/random.c)
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka -pthread -o $@

test-shm: $(SHM_TEST_PROGRAMS)
	@set -e; for program in $^; do $$program; done
