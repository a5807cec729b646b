# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Usage: guest.sh SEED SECONDS LOG_SIZE
# Torture fjq in spells, each with a fresh load of it, and print the tasks that ran and the
# steals that the common pool had to force.  Whether a thief has to use force is a matter of
# timing, so a short run goes on until one has, for a minute at most.

set -e
seed=$1 log_size=$3 total=0 forced=0 nr_cpus=$(nproc)
end=$(($(date +%s) + $2))
latest=$((end + 60))
cpus=/sys/devices/system/cpu

flip_cpus() {
	local online

	for online in $(find $cpus -path '*/cpu[1-9]*/online' | shuf -n 3); do
		echo $((1 - $(cat "$online"))) >"$online"
	done
}

# This stops at the freezer, which is all that concerns fjq.
suspend_briefly() {
	[ -e /sys/power/pm_test ] || return 0
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state
}

spell() {
	local until=$(($(date +%s) + 10)) delay=/sys/module/fjq/parameters/race_delay

	[ ! -e $delay ] || echo $((seed % 3 * 300)) >$delay
	echo "<2>fjq_torture: seed=$seed" >/dev/kmsg
	insmod fjq_torture.ko seed="$seed" log_size="$log_size"
	while now=$(date +%s) && [ "$now" -lt $until ] && [ "$now" -lt $end ]; do
		fjqctl verity --kernel-threads data >digest &
		flip_cpus
		suspend_briefly
		wait $!
		cmp digest expected
		sleep 0.5
	done
	total=$((total + $(cat /sys/module/fjq_torture/parameters/tasks)))
	forced=$((forced + $(cat /sys/kernel/fjq/common/stats/force)))
	rmmod fjq_torture fjq
	insmod /fjq.ko
}

head -c 3000000 /dev/urandom >data
fsverity digest data >expected
while [ "$(date +%s)" -lt $end ]; do
	spell
	seed=$((seed + 1))
	if [ $forced = 0 ] && [ "$nr_cpus" -gt 1 ] && [ "$(date +%s)" -ge $end ]; then
		end=$(($(date +%s) + 5))
		[ $end -lt $latest ] || break
	fi
done
echo $total $forced
[ $total != 0 ]
if [ $forced = 0 ] && [ "$nr_cpus" -gt 1 ]; then
	echo 'no steal was forced' >&2
	exit 1
fi
