# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A job that only forks and joins lets other threads run when fjq's tick tells it to.  So the
# tick must not depend on a thread itself, as a softirq does with "threadirqs", and before
# Linux 6.5 whenever ksoftirqd is awake.  This needs one CPU, and a kernel that does not preempt.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 1

insmod fjq_sample_ops.ko
timeout 2 fjqctl run --kernel-threads nqueens n=18
is 'an endless job leaves the CPU to the thread that ends it' $? 143
