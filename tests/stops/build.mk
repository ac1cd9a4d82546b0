# `make test-stops` kills and pauses a process at every STOP_POINT(), in a build of its own.
# TEST_FILTER='*name*' picks scenes; TEST_SEED=N picks other hits of each point.
STOPS_BUILD := $(BUILD)/stops
STOPS_MAINS := tests/stops/test_stops.c tests/stops/stop_once.c
STOPS_PROGRAMS := $(patsubst tests/stops/%.c,tests/%,$(STOPS_MAINS))
STOPS_RELEASE := $(SHARED_LIBRARY) $(STATIC_LIBRARY) $(BUILD)/bin/lanebusd

.PHONY: test-stops stops-build

ifdef WITH_STOP_POINTS
LANGUAGE += -DLANEBUS_STOP_POINTS

$(BUILD)/bin/lanebusd: $(call objects,tests/stops/hook.c)

$(addprefix $(BUILD)/,$(STOPS_PROGRAMS)): $(BUILD)/tests/%: $(BUILD)/obj/tests/stops/%.o \
    $(call objects,$(filter-out $(STOPS_MAINS),$(wildcard tests/stops/*.c))) \
    $(TEST_SUPPORT) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka -pthread -o $@
endif

stops-build:
	@$(MAKE) --no-print-directory WITH_STOP_POINTS=1 BUILD=$(STOPS_BUILD) \
	    $(addprefix $(STOPS_BUILD)/,bin/lanebusd $(STOPS_PROGRAMS))

# The first search shows that the second would find them.
test-stops: stops-build $(STOPS_RELEASE)
	readelf -W --sections --symbols $(STOPS_BUILD)/bin/lanebusd | grep -c stop_point >/dev/null
	! readelf -W --sections --symbols $(STOPS_RELEASE) | grep stop_point
	$(STOPS_BUILD)/tests/test_stops
