# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a helper of a loop allocates is charged to the caller's memory cgroup.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 3

# Of the helper's 16 MiB, how many whole eights the group is charged.
eights() {
	echo $(($(cat /tmp/cgroup/caller/memory.current) / 8388608))
}

mkdir /tmp/cgroup
mount -t cgroup2 cgroup2 /tmp/cgroup
echo +memory >/tmp/cgroup/cgroup.subtree_control
mkdir /tmp/cgroup/caller

sh -c 'echo $$ >/tmp/cgroup/caller/cgroup.procs && exec insmod fjq_trial.ko trial=helped_loop'
is "a helper charges the caller's cgroup" "$(eights)" 2
rmmod fjq_trial
is 'which is repaid' "$(eights)" 0
is 'and does not pay for the next caller' \
	"$(insmod fjq_trial.ko trial=helped_loop && eights)" 0
rmmod fjq_trial
