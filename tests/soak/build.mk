# `make soak` runs for SOAK_SECONDS (default 60). SOAK_SEED=N repeats a run's choices.
.PHONY: soak

$(BUILD)/tests/soak: $(call objects,tests/soak/*.c) $(TEST_SUPPORT) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(WITH_SHARED_LIBRARY) -lcmocka -ljansson -pthread -o $@

soak: $(BUILD)/tests/soak $(BUILD)/bin/lanebusd
	$<
