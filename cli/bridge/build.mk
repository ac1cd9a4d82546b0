# `lanebus bridge` runs a program of its own, so that no other command loads libnats and OpenSSL.
# That is built if their headers are there, unless NATS=no.
NATS ?= $(shell $(CC) $(CPPFLAGS) -M -include nats/nats.h -include openssl/evp.h -x c /dev/null \
    >/dev/null 2>&1 && echo yes || echo no)
NATS := $(NATS)
BRIDGE_FRONT := cli/bridge/command.c cli/bridge/options.c
BRIDGE_ENGINE := $(filter-out $(BRIDGE_FRONT),$(wildcard cli/bridge/*.c))
BRIDGE_BORROWS := $(addprefix cli/,arguments.c bus.c escape.c framing.c hex.c output.c \
    property_option.c property_walk.c report.c setting_options.c shutdown.c) perf/program.c
BRIDGE := $(BUILD)/bin/lanebus-bridge

$(BUILD)/bin/lanebus: $(call objects,$(BRIDGE_FRONT))

$(BRIDGE): $(call objects,$(BRIDGE_ENGINE) cli/bridge/options.c $(BRIDGE_BORROWS)) $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ -lnats -lcrypto -ljansson -lm -pthread -o $@

ifeq ($(NATS),yes)
all: $(BRIDGE)
BRIDGE_SOURCES := $(BRIDGE_FRONT) $(BRIDGE_ENGINE)
else
BRIDGE_SOURCES := $(BRIDGE_FRONT)
TIDY_SKIP += $(BRIDGE_ENGINE)
endif

-include tests/bridge/build.mk
