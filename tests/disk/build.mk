# Tests of the journal. They read it with the daemon's own code, and preload a shim into the daemon.
DISK_SHIM := $(BUILD)/tests/disk/shim.so
DISK_TEST_PROGRAMS := $(filter %/test_power_loss $(BUILD)/tests/test_journal%,$(TEST_PROGRAMS))

# Without sanitizers, for it is loaded ahead of their runtime.
$(DISK_SHIM): tests/disk/shim.c tests/disk/trace.h | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -fPIC -shared $< -o $@

$(DISK_TEST_PROGRAMS): $(filter-out %/shim.o,$(call objects,tests/disk/*.c)) $(SHM_OBJECTS) \
    $(call objects,journal/contents.c journal/format.c journal/scan.c) | $(DISK_SHIM)
