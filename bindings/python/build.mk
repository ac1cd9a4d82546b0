# `make python` builds a wheel in $(BUILD)/python/dist. The other targets use it, installed.
PYTHON ?= /usr/bin/python3
PYTHON_BUILD := $(abspath $(BUILD))/python
PYTHON_WHEEL := $(PYTHON_BUILD)/wheel.stamp
PYTHON_SITE := $(PYTHON_BUILD)/site
PYTHON_RUN := PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$(PYTHON_SITE) LANEBUS_BUILD=$(abspath $(BUILD)) \
    MYPY_CACHE_DIR=$(PYTHON_BUILD)/mypy $(PYTHON)
PIP := $(PYTHON) -m pip --quiet --disable-pip-version-check --no-cache-dir

.PHONY: python test-python lint-python bench-python check-python-install

python: $(PYTHON_WHEEL)

# The configuration file keeps setuptools from writing in the checkout.
$(PYTHON_WHEEL): $(wildcard $(addprefix bindings/python/,*.[ch] *.map *.toml setup.py lanebus/*.*) \
    include/lanebus.h libclient/*.[ch] shm/*.[ch])
	@rm -rf $(PYTHON_BUILD)/dist $(PYTHON_BUILD)/work && mkdir -p $(PYTHON_BUILD)/work
	@printf '[build]\nbuild_base=%s\n[egg_info]\negg_base=%s\n' $(@D)/work $(@D)/work >$(@D)/setup.cfg
	DIST_EXTRA_CONFIG=$(@D)/setup.cfg CFLAGS='$(WARNINGS) $(CPPFLAGS) $(CFLAGS)' $(PIP) wheel \
	    --no-build-isolation --no-index --no-deps --wheel-dir $(@D)/dist ./bindings/python
	@touch $@

$(PYTHON_SITE): $(PYTHON_WHEEL)
	@rm -rf $@
	$(PIP) install --root-user-action=ignore --no-index --target $@ $(PYTHON_BUILD)/dist/*.whl

test-python: $(PYTHON_SITE) $(BUILD)/bin/lanebusd examples
	$(PYTHON_RUN) -X dev -m pytest -q -p no:cacheprovider bindings/python/tests

check-python-install: $(PYTHON_WHEEL) $(PROGRAMS)
	BUILD=$(abspath $(BUILD)) PYTHON=$(PYTHON) bindings/python/check-install

lint-python: $(PYTHON_SITE)
	$(PYTHON_RUN) -m flake8 --config bindings/python/.flake8 bindings/python examples/python
	$(PYTHON_RUN) -m mypy --strict bindings/python/lanebus examples/python
	cd $(PYTHON_BUILD) && $(PYTHON_RUN) -m mypy.stubtest lanebus._core

bench-python: $(PYTHON_SITE) $(BUILD)/bin/lanebusd
	PYTHONPATH=$(PYTHON_SITE):bindings/python/tests LANEBUS_BUILD=$(BUILD) $(PYTHON) -BP bindings/python/bench.py

tidy/bindings/python/%: TIDY_FLAGS += \
    -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
