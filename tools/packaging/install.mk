# SPDX-License-Identifier: GPL-2.0
# Installing, for the top Makefile.  With DESTDIR, nothing outside it is touched.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
VERSION := $(shell tools/packaging/version)

# The release of the kernel that KDIR is for, which need not be running.
release = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	'$(KDIR)/include/generated/utsrelease.h' 2>/dev/null),$(KVER),$(shell uname -r))
modules = $(DESTDIR)/lib/modules/$(release)
prefix = $(DESTDIR)$(PREFIX)
# Before a command that is for the live system, and so for root alone.
live = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),@:,PATH="$$PATH:/usr/sbin:/sbin";)

install: install-module install-tools	## install all that, under DESTDIR= and PREFIX=

install-module: module
	install -Dm644 fjq/fjq.ko '$(modules)/updates/fjq.ko'
	tools/packaging/devel-files add '$(modules)' Module.symvers
	$(live) depmod '$(release)'

install-tools: tools
	install -Dm755 -t '$(prefix)/bin' .build/fjqctl
	install -Dm644 -t '$(DESTDIR)$(LIBDIR)' .build/libfjq.so.1
	ln -sf libfjq.so.1 '$(DESTDIR)$(LIBDIR)/libfjq.so'
	install -Dm644 -t '$(prefix)/include' tools/libfjq/libfjq.h tools/libfjq/fjq.bpf.h
	install -Dm644 -t '$(prefix)/include/linux' include/uapi/linux/fjq.h include/uapi/linux/fjq_bpf.h
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(PREFIX)/include|; s|@VERSION@|$(VERSION)|' \
		tools/libfjq/libfjq.pc.in | \
		install -Dm644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/libfjq.pc'
	install -Dm644 -t '$(prefix)/share/man/man1' tools/fjqctl/fjqctl.1
	install -Dm644 -t '$(prefix)/share/man/man3' tools/libfjq/libfjq.3
	install -Dm644 tools/fjqctl/completion.bash '$(prefix)/share/bash-completion/completions/fjqctl'
	install -Dm644 -t '$(DESTDIR)$(UDEVDIR)' tools/packaging/60-fjq.rules
	$(live) groupadd --force --system fjq
	-$(live) udevadm control --reload
	$(live) ldconfig

install-dkms:				## only the source, for "dkms install fjq/VERSION"
	mkdir -p '$(DESTDIR)/usr/src/fjq-$(VERSION)'
	cp --parents -t '$(DESTDIR)/usr/src/fjq-$(VERSION)' Kbuild tools/packaging/devel-files \
		$$(find fjq include -name Kbuild -o -name '*.[ch]' ! -name '*.mod.c')
	sed 's|@VERSION@|$(VERSION)|' dkms.conf >'$(DESTDIR)/usr/src/fjq-$(VERSION)/dkms.conf'

uninstall:				## undo install
	rm -f '$(modules)/updates/fjq.ko'
	tools/packaging/devel-files remove '$(modules)'
	rm -f $(foreach file,bin/fjqctl include/libfjq.h include/linux/fjq.h share/man/man1/fjqctl.1 \
		share/man/man3/libfjq.3 share/bash-completion/completions/fjqctl,'$(prefix)/$(file)')
	rm -f '$(prefix)/include/fjq.bpf.h' '$(prefix)/include/linux/fjq_bpf.h'
	rm -f $(foreach file,libfjq.so libfjq.so.1 pkgconfig/libfjq.pc,'$(DESTDIR)$(LIBDIR)/$(file)')
	rm -f '$(DESTDIR)$(UDEVDIR)/60-fjq.rules'
	$(live) ldconfig
	-$(live) depmod '$(release)'
	-$(live) groupdel fjq

.PHONY: install install-module install-tools install-dkms uninstall
