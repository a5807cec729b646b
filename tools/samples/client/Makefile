# SPDX-License-Identifier: GPL-2.0

MODULES ?= /lib/modules/$(shell uname -r)

all:
	$(MAKE) -C $(MODULES)/build M=$(CURDIR) KCPPFLAGS=-I$(MODULES)/fjq/include \
		KBUILD_EXTRA_SYMBOLS=$(MODULES)/fjq/Module.symvers modules
