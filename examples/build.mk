# `make examples` builds each examples/*.c, and the demo that `make demo` runs.
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
DEMO := $(BUILD)/examples/demo

.PHONY: examples demo

examples: $(EXAMPLES) $(DEMO)

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o
$(BUILD)/examples/embedded: $(SHARED_DAEMON)
$(DEMO)-scenes: $(BUILD)/obj/examples/demo/scenes.o
$(EXAMPLES) $(DEMO)-scenes: $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o $(SHARED_DAEMON),$^) $(WITH_SHARED_LIBRARY) -o $@

$(DEMO): examples/demo/run.sh $(DEMO)-scenes $(PROGRAMS)
	install $< $@

demo: $(DEMO)
	@$<
