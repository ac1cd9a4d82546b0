# `make fuzz` runs each tests/fuzz/fuzz_NAME.c under libFuzzer, from a fixed seed, for a few
# seconds; `make fuzz-NAME` runs one. FUZZ_SECONDS=N runs by time instead, and goes on from the
# corpus of the last such run. FUZZ_INPUT=FILE repeats one input, such as a saved failure.
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz

FUZZ_OPTIONS_channel := -runs=500 -max_len=2048 -len_control=0
FUZZ_OPTIONS_control := -runs=1200 -max_len=1024 -len_control=0
FUZZ_OPTIONS_journal := -runs=2000 -max_len=8192 tests/fixtures/journal-v1
FUZZ_OPTIONS_properties := -runs=300000 -dict=tests/fuzz/properties.dict
FUZZ_OPTIONS_recording := -runs=20000 -max_len=2048 tests/fixtures/recording-v1
FUZZ_OPTIONS_replies := -runs=50000
FUZZ_OPTIONS_settings := -runs=50000 -len_control=10 -dict=tests/fuzz/settings.dict

.PHONY: fuzz fuzz-programs $(addprefix fuzz-,$(FUZZ_NAMES))

fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))

$(addprefix fuzz-,$(FUZZ_NAMES)): fuzz-%: fuzz-programs
	@FUZZ_SECONDS='$(FUZZ_SECONDS)' FUZZ_INPUT='$(FUZZ_INPUT)' \
	    tests/fuzz/run $(FUZZ_BUILD)/fuzz_$* $(FUZZ_OPTIONS_$*)

FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link -fsanitize-coverage=trace-loads -DLANEBUS_FUZZING

fuzz-programs:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=address,undefined \
	    CFLAGS='$(FUZZ_CFLAGS)' $(addprefix $(FUZZ_BUILD)/fuzz_,$(FUZZ_NAMES))

# The rest is for that inner make. The harness gives no feedback, and must not hook its own loads.
$(call objects,tests/fuzz/*.c): override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS))

FUZZ_WRAPPED := getgrnam_r getpwnam_r
FUZZ_WITH_RIG := $(addprefix $(BUILD)/fuzz_,channel control journal)

$(FUZZ_WITH_RIG): $(call objects,tests/fuzz/rig.c tests/fuzz/cells.c)
$(FUZZ_WITH_RIG): FUZZ_WRAPPED += clock_gettime madvise mmap mremap munmap ppoll \
    pthread_clockjoin_np shm_open shm_unlink
$(BUILD)/fuzz_channel: $(call objects,tests/fuzz/peers.c tests/fuzz/scribbler.c)
$(BUILD)/fuzz_recording: $(call objects,cli/recording/decoder.c cli/recording/property_copy.c)
$(BUILD)/fuzz_channel $(BUILD)/fuzz_control: $(call objects,tests/fuzz/steps.c)

$(addprefix $(BUILD)/fuzz_,$(FUZZ_NAMES)): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o \
    $(LIBRARY_OBJECTS) $(call objects,daemon/*.c journal/*.c) \
    $(call objects,tests/fuzz/accounts.c tests/fuzz/gaps.c tests/fuzz/loads.c)
	$(LINK) -fsanitize=fuzzer $(FUZZ_WRAPPED:%=-Wl,--wrap=%) $^ -luring -linih -o $@
