# A date that a test can change: linked into the test, and preloaded into its daemon.
CLOCK_SHIM := $(BUILD)/tests/clock/shim.so

# Without sanitizers, for it is loaded ahead of their runtime.
$(CLOCK_SHIM): tests/clock/shim.c tests/clock/shim.h | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -shared $< -o $@

$(BUILD)/tests/test_clock_step: $(call objects,tests/clock/shim.c) | $(CLOCK_SHIM)
