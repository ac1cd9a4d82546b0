# `make` builds the library and the programs; see README.md for the other targets.
# SANITIZE=address,undefined or SANITIZE=thread makes a checked build, best in its own BUILD folder.
BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
    -Wno-missing-field-initializers
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# GCC warns that ThreadSanitizer ignores fences. Payloads are ordered by acquire and release alone.
SANITIZER += $(if $(findstring thread,$(SANITIZE)),-Wno-tsan)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZER) $(CFLAGS) $(LDFLAGS)
# For programs one folder below $(BUILD).
WITH_SHARED_LIBRARY = -L$(BUILD)/lib -llanebus -Wl,-rpath,'$$ORIGIN/../lib'

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
SHM_OBJECTS := $(call objects,shm/*.c)
LIBRARY_OBJECTS := $(SHM_OBJECTS) $(call objects,libclient/*.c)
SHARED_LIBRARY := $(BUILD)/lib/liblanebus.so
STATIC_LIBRARY := $(BUILD)/lib/liblanebus.a
DAEMON_OBJECTS := $(SHM_OBJECTS) $(call objects,daemon/*.c journal/*.c)
DAEMON_LIBRARIES := -luring -linih
SHARED_DAEMON := $(BUILD)/lib/liblanebusd.so
STATIC_DAEMON := $(BUILD)/lib/liblanebusd.a
PROGRAMS := $(BUILD)/bin/lanebus $(BUILD)/bin/lanebusd

.PHONY: all deps clean cross-check format check-format tidy
.SECONDARY:
.DELETE_ON_ERROR:

all: $(SHARED_LIBRARY) $(STATIC_LIBRARY) $(SHARED_DAEMON) $(STATIC_DAEMON) $(PROGRAMS)

deps:
	@scripts/install-deps

# Under `make -j deps test`, nothing may compile before the packages are there.
$(BUILD)/obj/%.o: %.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(COMPILE) $(OBJECT_FLAGS) -c $< -o $@

# Counters that are stored one by one and then loaded as a vector stall the CPU.
$(LIBRARY_OBJECTS) $(DAEMON_OBJECTS): OBJECT_FLAGS = -fPIC -fvisibility=hidden -fno-plt \
    -fno-semantic-interposition -fno-tree-slp-vectorize -ffunction-sections

# Streams pass through these. The rest of the client library is better small than fast.
DATA_PATH := $(addprefix shm/,admission bell census lease lossy merge message pins pool progress reader retention streak \
        tickets transaction walker worker writer) \
    $(addprefix libclient/,receive reserve send sending set_receive set_watch transaction)
$(filter-out $(DATA_PATH:%=$(BUILD)/obj/%.o),$(LIBRARY_OBJECTS)): \
    OBJECT_FLAGS += $(if $(filter -O2,$(CFLAGS)),-Os)

$(SHARED_LIBRARY).0 $(STATIC_LIBRARY): $(LIBRARY_OBJECTS) libclient/lanebus.map
$(SHARED_DAEMON).0 $(STATIC_DAEMON): $(DAEMON_OBJECTS) daemon/lanebusd.map
$(SHARED_LIBRARY).0: LIBRARY_FLAGS = -Wl,-z,noseparate-code
$(SHARED_DAEMON).0: LIBRARY_FLAGS = $(DAEMON_LIBRARIES)

$(SHARED_LIBRARY).0 $(SHARED_DAEMON).0:
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=$(filter %.map,$^),-z,now,--gc-sections \
	    $(filter %.o,$^) $(LIBRARY_FLAGS) -o $@

$(SHARED_LIBRARY) $(SHARED_DAEMON): %: %.0
	ln -sf $(<F) $@

# One object with its internal names made local, so that they cannot clash with a program's.
# The base of the probes is one symbol for a whole program.
$(STATIC_LIBRARY) $(STATIC_DAEMON): $(BUILD)/lib/lib%.a:
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $(filter %.o,$^) -o $(BUILD)/obj/$*.o
	objcopy --wildcard -G '$*_*' -G _.stapsdt.base $(BUILD)/obj/$*.o
	$(AR) rcs $@ $(BUILD)/obj/$*.o

$(BUILD)/bin/lanebusd: $(call objects,lanebusd/*.c) $(STATIC_DAEMON)
	@mkdir -p $(@D)
	$(LINK) $^ $(DAEMON_LIBRARIES) -ljansson -lsystemd -o $@

# `lanebus check` reads journals. The library's own copies of what that needs are local to it.
JOURNAL_READER := $(addprefix journal/,contents.c folder.c format.c scan.c) \
    $(addprefix shm/,accounts.c bus_folder.c error.c name.c quantity.c settings.c)

CLI_SOURCES := $(filter-out cli/bridge/%,$(wildcard cli/*.c cli/*/*.c))

$(BUILD)/bin/lanebus: $(call objects,$(CLI_SOURCES) $(JOURNAL_READER)) $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(STATIC_LIBRARY) -ljansson -lncursesw -lm -o $@

-include bindings/cpp/build.mk bindings/python/build.mk cli/bridge/build.mk
-include examples/build.mk models/build.mk packaging/build.mk perf/build.mk tests/build.mk

C_FILES := $(wildcard */*.[ch] */*/*.[ch])
# Folders may take out files whose headers this machine lacks, and add flags.
TIDY_TARGETS := $(addprefix tidy/,$(filter-out $(TIDY_SKIP),$(filter %.c,$(C_FILES))))

# The client library is linked too; the rest would need Arm builds of its libraries.
cross-check:
	$(MAKE) BUILD=$(BUILD)/arm CC=aarch64-linux-gnu-gcc \
	    CPPFLAGS='$(CPPFLAGS) -idirafter /usr/include -idirafter /usr/include/$(shell $(CC) -print-multiarch)' \
	    $(BUILD)/arm/lib/liblanebus.so \
	    $(patsubst %.c,$(BUILD)/arm/obj/%.o,$(CLI_SOURCES) $(BRIDGE_SOURCES) \
	        $(wildcard daemon/*.c journal/*.c lanebusd/*.c))

format:
	clang-format -i $(C_FILES)

check-format:
	clang-format --dry-run --Werror $(C_FILES)

tidy: $(TIDY_TARGETS)

tidy/%:
	clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) $(TIDY_FLAGS)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
