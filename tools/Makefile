# SPDX-License-Identifier: GPL-2.0
# The programs and the library, built in $(O).

O ?= ../.build
VERSION := $(shell packaging/version)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Wshadow
FLAGS = -std=gnu11 -pthread -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFJQ_VERSION='"$(VERSION)"' \
	-I../include/uapi -Ilibfjq $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = mkdir -p $(@D) && $(CC) $(FLAGS) $(LDFLAGS) -o $@ $(filter-out ../fjq/%,$(filter %.c,$^))

LIB := $(wildcard libfjq/*.[ch]) ../include/uapi/linux/fjq.h
SELFTESTS := $(wildcard selftests/device/*.[ch]) $(LIB)

all: $(O)/fjqctl $(O)/libfjq.so.1

BPF_ABI := ../include/uapi/linux/fjq_bpf.h
# How to link libbpf.  If this is empty, "fjqctl bpf" only says that it is missing.
LIBBPF ?= $(shell pkg-config $(if $(filter -static,$(LDFLAGS)),--static) --libs 'libbpf >= 1.0' \
	2>/dev/null)

# The last of these has the version.
$(O)/fjqctl: $(wildcard fjqctl/*.[ch]) $(LIB) $(BPF_ABI) ../fjq/main.c
	$(LINK) $(if $(LIBBPF),-DFJQ_HAVE_LIBBPF $(LIBBPF))

$(O)/libfjq.so.1: $(LIB)
	$(LINK) -fPIC -shared -Wl,-soname,$(@F)

# For the tests.

$(O)/bpf-lifetime: selftests/bpf/lifetime.c $(LIB) $(BPF_ABI)
	$(LINK)

$(O)/fuzz-bpf: fuzz/bpf.c $(LIB) $(BPF_ABI)
	$(LINK)

$(O)/digest: samples/digest.c $(LIB)
	$(LINK)

$(O)/caller: selftests/device/programs/caller.c $(LIB)
	$(LINK)

$(O)/selftests: $(SELFTESTS)
	$(LINK)

$(O)/selftests32: $(SELFTESTS)
	$(LINK) -m32 -idirafter /usr/include/x86_64-linux-gnu

$(O)/fuzz-ioctl: fuzz/ioctl.c $(LIB)
	$(LINK)

$(O)/fuzz-numbers: CC = clang
$(O)/fuzz-numbers: override LDFLAGS = -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
$(O)/fuzz-numbers: fuzz/numbers.c fjqctl/numbers.c fjqctl/fjqctl.h
	$(LINK)

$(O)/bench-device: bench/device.c $(LIB)
	$(LINK)

.PHONY: all
