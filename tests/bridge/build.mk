# `make test` runs tests/bridge/test_*.c too, `make test-bridge` the longer faults.c, and
# `make bench-bridge` rates.c. All start nats-server on loopback, so `make test` leaves them out
# where that is not installed.
BRIDGE_TESTS := $(patsubst tests/bridge/test_%.c,$(BUILD)/tests/test_bridge_%, \
    $(wildcard tests/bridge/test_*.c))
BRIDGE_RUNS := $(BUILD)/tests/bridge_faults $(BUILD)/tests/bridge_rates

.PHONY: test-bridge bench-bridge

$(BRIDGE_TESTS): $(BUILD)/tests/test_bridge_%: $(BUILD)/obj/tests/bridge/test_%.o
$(BRIDGE_RUNS): $(BUILD)/tests/bridge_%: $(BUILD)/obj/tests/bridge/%.o
$(BRIDGE_TESTS) $(BRIDGE_RUNS): $(call objects,tests/bridge/world.c tests/support/*.c) \
    $(SHARED_LIBRARY) | $(PROGRAMS) $(BRIDGE) $(BUILD)/examples/bridge
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(WITH_SHARED_LIBRARY) -lnats -lcmocka -ljansson -pthread -o $@

$(BUILD)/examples/bridge: examples/bridge/run.sh | $(PROGRAMS) $(BRIDGE)
	install -D $< $@

ifeq ($(NATS)$(if $(shell PATH="$$PATH:/usr/sbin" command -v nats-server),, with no server),yes)
test: $(BRIDGE_TESTS)
test: TEST_PROGRAMS += $(BRIDGE_TESTS)
else
TIDY_SKIP += $(wildcard tests/bridge/*.c)
endif

test-bridge: $(BUILD)/tests/bridge_faults
	$<

bench-bridge: $(BUILD)/tests/bridge_rates
	$<
