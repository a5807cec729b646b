# SPDX-License-Identifier: GPL-2.0
# For building outside a kernel tree.  Inside one, fjq/Kconfig decides.

export CONFIG_FJQ := m

subdir-ccflags-y += -I$(src)/include

obj-m += fjq/
obj-$(CONFIG_FJQ_KUNIT_TEST) += kunit/
