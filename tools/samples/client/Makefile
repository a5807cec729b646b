# SPDX-License-Identifier: GPL-2.0

MODULES ?= /lib/modules/$(shell uname -r)
LLVM ?= $(shell grep -qsx CONFIG_CC_IS_CLANG=y $(MODULES)/build/.config && echo 1)

all:
	$(MAKE) -C $(MODULES)/build M=$(CURDIR) KCPPFLAGS=-I$(MODULES)/fjq/include \
		KBUILD_EXTRA_SYMBOLS=$(MODULES)/fjq/Module.symvers $(LLVM:%=LLVM=%) modules
