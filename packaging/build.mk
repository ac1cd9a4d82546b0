# `make install`, `uninstall`, `deb` and `install-check`: see docs/install.md.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/lanebus
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc
SYSTEM_UNITDIR ?= $(PREFIX)/lib/systemd/system
USER_UNITDIR ?= $(DATADIR)/systemd/user
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
ZSHDIR ?= $(DATADIR)/zsh/site-functions

INSTALL_FOLDERS := PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR SYSCONFDIR \
    SYSTEM_UNITDIR USER_UNITDIR SYSUSERSDIR ZSHDIR
VERSION = $(shell sed -n 's/^.define LANEBUS_VERSION "\(.*\)"/\1/p' include/lanebus.h)
quoted = '$(subst ','\'',$(1))'
assignments = $(foreach name,$(1),$(name)=$(call quoted,$($(name))))

.PHONY: install uninstall deb install-check

install install-check: all

install uninstall:
	@$(call assignments,BUILD VERSION DAEMON_LIBRARIES DESTDIR INSTALL_FOLDERS $(INSTALL_FOLDERS)) \
	    packaging/files $@

deb: | $(filter deps,$(MAKECMDGOALS))
	@$(call assignments,BUILD VERSION) packaging/make-deb

install-check:
	@$(call assignments,BUILD VERSION INSTALL_FOLDERS CC CXX) packaging/check/run
