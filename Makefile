# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets.  The module itself is described in Kbuild.

KDIR ?= /lib/modules/$(or $(KVER),$(shell uname -r))/build

# A module must be built by the kind of compiler that built its kernel.
LLVM ?= $(shell grep -qsx CONFIG_CC_IS_CLANG=y '$(KDIR)/.config' && echo 1)

all: module tools			## the module, fjqctl and libfjq

module:					## fjq/fjq.ko, for the running kernel or KDIR=
	@test -e '$(KDIR)/Makefile' || { \
		echo "There are no kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' $(LLVM:%=LLVM=%) modules

tools:					## .build/fjqctl and libfjq
	$(MAKE) -C tools

include tools/packaging/install.mk

demo:					## digest a file, or FILE=, and run a BPF program, in a guest
	@tools/vm/setup guest
	@tools/vm/demo

test:					## KUnit and the selftests, in guests
	@tools/vm/setup guest kernel test
	@tools/selftests/run

test-debug:				## the same under KASAN, UBSAN and lockdep, and misuse
	@tools/vm/setup guest kernel test
	@tools/selftests/run debug

test-x86:				## the lock-free code on x86's own barriers, under KCSAN
	@tools/vm/setup guest kernel test
	@tools/selftests/run x86

test-disk:				## the device on ext4 and overlayfs, and a process's limits
	@tools/vm/setup guest kernel test
	@tools/selftests/run disks

test-bpf:				## BPF programs, on Debian's three kernels
	@tools/vm/setup guest kernel test
	@tools/selftests/run bpf

test-compat:				## the last release's programs and modules, on this fjq
	@tools/vm/setup guest kernel test
	@tools/compat/run

test-faults:				## KCSAN, kmemleak, fault injection and suspend
	@tools/vm/setup guest kernel test
	@tools/selftests/run faults

test-intree:				## padata and XFS on built-in fjq, beside the unpatched kernel
	@tools/vm/setup guest kernel intree
	@tools/intree/run

test-paths:				## squashfs, fs-verity, dm-verity and dm-crypt on fjq, under UML
	@tools/vm/setup guest kernel intree
	@tools/intree/paths

test-paths-kasan:			## the same under KASAN and lockdep, on virtio disks
	@tools/vm/setup guest kernel intree
	@tools/intree/paths kasan

test-install:				## the packages and "make install", in a Debian guest
	@tools/vm/setup guest deb install
	@tools/packaging/test

test-ports:				## other compilers, configurations and machines
	@tools/vm/setup guest kernel ports
	@tools/checks/ports

lint:					## checkpatch, shellcheck, sparse and W=1
	@tools/vm/setup guest kernel lint
	@tools/checks/lint

models:					## the litmus tests and Spin models
	@tools/vm/setup guest model
	@tools/model/run

torture:				## random trees with hotplug, suspend and reloads
	@tools/vm/setup guest kernel
	@tools/torture/run $(GUESTS)

fuzz:					## the ioctls, the BPF operations and the number parser
	@tools/vm/setup guest kernel fuzz
	@tools/fuzz/run
	@tools/fuzz/run-bpf

mutants:				## plant bugs, and see that the tests catch each
	@tools/vm/setup guest kernel test
	@tools/checks/mutants

coverage:				## which lines of fjq/ the tests run
	@tools/vm/setup guest kernel test
	@tools/checks/coverage

bench:					## measure beside the peers, into .build/bench
	@tools/vm/setup guest kernel bench intree
	@tools/bench/run $(PARTS)

docs:					## the manual, in .build/html
	@tools/vm/setup docs
	srctree="$$(tools/vm/kernel source)" PYTHONDONTWRITEBYTECODE=1 \
		sphinx-build -qW --keep-going -d .build/doctrees Documentation .build/html

deb:					## Debian packages, in .build/deb
	@tools/vm/setup deb
	@tools/packaging/deb

clean:					## remove what was built here; the cache stays
	if test -e '$(KDIR)/Makefile'; then $(MAKE) -C '$(KDIR)' M='$(CURDIR)' clean; fi
	rm -rf .build

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

.PHONY: all module tools demo test test-debug test-x86 test-disk test-compat test-faults \
	test-bpf test-intree test-paths test-paths-kasan test-install test-ports lint models \
	torture fuzz mutants coverage bench docs deb clean help
