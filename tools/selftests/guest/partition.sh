# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# An isolated cpuset partition of the last of three CPUs.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"
# shellcheck source=tools/selftests/guest/homes.sh
. "${0%/*}/homes.sh"

cgroup=/sys/fs/cgroup
workers=/sys/kernel/debug/fjq/workers

# partition TYPE
partition() {
	echo "$1" >$cgroup/apart/cpuset.cpus.partition
}

# The kernel tells no module of a partition, so a pool looks for one while it is in use.
job_then_at_home() {
	fjqctl verity --kernel-threads data >/dev/null && at_home "$1"
}

# homes_after_use TITLE PATTERN
homes_after_use() {
	for _ in $(seq 50); do
		! job_then_at_home "$2" || break
		sleep 0.1
	done
	homes "$1" "$2"
}

# Run a job.  Print whether any of the pool's threads ran, and how many did on the last CPU.
job_ran() {
	cat $workers >before
	fjqctl verity --kernel-threads data >/dev/null
	awk '$1 != "dev" { next } NR == FNR { cpu_us[$2] = $10; next }
		$10 != cpu_us[$2] { any = 1; apart += $5 == 2 }
		END { print any + 0, apart + 0 }' before $workers
}

head -c 2000000 /dev/urandom >data
mount -t cgroup2 none $cgroup
echo +cpuset >$cgroup/cgroup.subtree_control
mkdir $cgroup/apart
echo 2 >$cgroup/apart/cpuset.cpus

# There a partition is not kept free of unbound work, so fjq may not learn of it.  But making
# or ending one can change the affinity of every kthread, and fjq has to undo that.
if uname -r | grep -q '^6\.1\.'; then
	plan 3
	partition isolated
	is 'the partition is made' "$(cat $cgroup/apart/cpuset.cpus.partition)" isolated
	homes_after_use 'each worker has one CPU again' '0 1 [02]'
	partition member
	homes_after_use 'and its own, once the partition has gone' '0 1 2'
	exit
fi

plan 7
partition isolated
is 'the partition is made' "$(cat $cgroup/apart/cpuset.cpus.partition)" isolated
homes_after_use 'workers leave a partition that is made after loading' '0 1 0'
is 'and it gets no work' "$(job_ran)" '1 0'
partition member
homes_after_use 'they return once it has gone' '0 1 2'

partition isolated
soon grep -qx '0*3' /sys/devices/virtual/workqueue/cpumask
rmmod fjq
insmod /fjq.ko
is 'pools leave out a partition that is made before loading' \
	"$(cat /sys/kernel/fjq/common/cpus /sys/kernel/fjq/dev/cpus | xargs)" '0-1 0-1'
homes 'it has no worker' '0 1'
is 'and gets no work' "$(job_ran)" '1 0'
