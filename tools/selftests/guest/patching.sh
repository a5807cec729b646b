# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Flip a static key of the scheduler's while the other CPUs schedule.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 1

key=/proc/sys/kernel/sched_schedstats
for _ in 1 2 3; do
	while :; do usleep 1; done &
done
for flip in $(seq 501); do
	echo $((flip % 2)) >$key
done
is 'the guest outlives patching its own code' "$(cat $key)" 1
