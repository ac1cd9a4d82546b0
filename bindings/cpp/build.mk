# The C++ header's examples, tests and checks. `make` and `make install` need no C++ compiler.
CXXFLAGS ?= -O2 -g
CXX_LANGUAGE := -std=c++20 -I. -Iinclude
CXX_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow
COMPILE_CXX = $(CXX) $(CXX_LANGUAGE) $(CXX_WARNINGS) $(SANITIZER) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP
LINK_CXX = $(CXX) $(SANITIZER) $(CXXFLAGS) $(LDFLAGS)

CXX_SOURCES := $(wildcard bindings/cpp/*.cpp examples/cpp/*.cpp perf/*/*.cpp)
CXX_FILES := $(CXX_SOURCES) $(wildcard include/*.hpp */*/*.hpp)
CXX_EXAMPLES := $(patsubst %.cpp,$(BUILD)/%,$(wildcard examples/cpp/*.cpp))

$(BUILD)/obj/%.o: %.cpp | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(COMPILE_CXX) $(OBJECT_FLAGS) -c $< -o $@

examples: $(CXX_EXAMPLES)

$(CXX_EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_CXX) $< -L$(BUILD)/lib -llanebus -Wl,-rpath,'$$ORIGIN/../../lib' -o $@

CXX_TEST := $(BUILD)/tests/test_cpp

test: $(CXX_TEST)
test: TEST_PROGRAMS += $(CXX_TEST)

# Optimising would take most of its time to compile.
$(BUILD)/obj/bindings/cpp/test_cpp.o: OBJECT_FLAGS = -O0

$(CXX_TEST): $(BUILD)/obj/bindings/cpp/test_cpp.o $(call objects,tests/support/*.c) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_CXX) $(filter %.o,$^) $(WITH_SHARED_LIBRARY) -lcmocka -ljansson -pthread -o $@

.PHONY: format-cpp check-format-cpp

format: format-cpp
check-format: check-format-cpp
tidy: $(CXX_SOURCES:%=tidy/%)

format-cpp:
	clang-format -i $(CXX_FILES)

check-format-cpp:
	clang-format --dry-run --Werror $(CXX_FILES)

# Options and messages are plain structs. Clang's own warnings count, so both compilers are checked.
tidy/%.cpp:
	clang-tidy --quiet --checks='clang-diagnostic-*,-misc-non-private-member-variables-in-classes' \
	    $*.cpp -- $(CXX_LANGUAGE) $(CXX_WARNINGS)
