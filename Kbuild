# SPDX-License-Identifier: GPL-2.0
# For building outside a kernel tree.  Inside one, fjq/Kconfig decides.

export CONFIG_FJQ := m
export CONFIG_FJQ_DEV ?= y
export CONFIG_FJQ_BPF ?= $(and $(filter y,$(CONFIG_FJQ_DEV)),$(CONFIG_BPF_SYSCALL))

subdir-ccflags-y += -I$(src)/include
subdir-ccflags-$(CONFIG_FJQ_DEV) += -DCONFIG_FJQ_DEV
subdir-ccflags-$(CONFIG_FJQ_BPF) += -DCONFIG_FJQ_BPF

obj-m += fjq/
obj-$(CONFIG_FJQ_KUNIT_TEST) += kunit/
