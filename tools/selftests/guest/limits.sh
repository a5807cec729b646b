# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A job on lent threads is held to the limits of its process.  It needs a stock kernel, two
# CPUs and --disk ext4.  Every figure is from the guest's own accounting.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

group=/sys/fs/cgroup/job
tracing=/sys/kernel/tracing
threads=2
# A leaf is a mebibyte at most, and a file is read 64 KiB at a time.
leaf_reads=16

plan 15

mount -t cgroup2 none /sys/fs/cgroup
echo '+cpu +io +memory' >/sys/fs/cgroup/cgroup.subtree_control
mkdir $group

# within TITLE GOT LEAST MOST
within() {
	echo "# $1: $2"
	is "$1" "$([ "$2" -ge "$3" ] && [ "$2" -le "$4" ] && echo "$3 to $4" || echo "$2")" "$3 to $4"
}

# in_group COMMAND...: become that, in the cgroup.  Call it in a subshell.
in_group() {
	echo 0 >$group/cgroup.procs && exec "$@"
}

now_ms() {
	awk '{ printf "%d\n", $1 * 1000 }' /proc/uptime
}

# used_ms PID...: the CPU time of all their threads.
used_ms() {
	for pid; do
		cat /proc/"$pid"/task/*/schedstat
	done 2>/dev/null | awk '{ ns += $1 } END { printf "%d\n", ns / 1000000 }'
}

# The CPU time of the job, be that in its own threads or in fjq's.
job_ms() {
	# shellcheck disable=SC2046
	used_ms "$job" $(grep -ls '^fjq-' /proc/[0-9]*/comm | cut -d/ -f3)
}

charged_ms() {
	awk '$1 == "usage_usec" { printf "%d\n", $2 / 1000 }' $group/cpu.stat
}

# Set $reads to those that all jobs have begun.  It starts no process, so it is prompt.
count_reads() {
	read -r _ reads _ <$tracing/kprobe_profile
}

has_read_past() {
	count_reads
	[ "$reads" -gt "$1" ]
}

# Wait until the job has read another leaf.
goes_on() {
	count_reads
	soon has_read_past $((reads + leaf_reads))
}

# start COMMAND...: in the cgroup, as $job.
start() {
	(in_group "$@" >/dev/null) &
	job=$!
	goes_on
}

idle() {
	grep -qx 0 /sys/module/fjq/refcnt
}

finish() {
	kill -KILL "$job"
	wait 2>/dev/null
	soon idle
}

# measure SECONDS: set $share, the job's percentage of a CPU, and $charged, the percentage of
# that which its cgroup paid for.
measure() {
	local since used paid

	since=$(now_ms) paid=$(charged_ms) used=$(job_ms)
	sleep "$1"
	used=$(($(job_ms) - used)) paid=$(($(charged_ms) - paid))
	share=$((100 * used / ($(now_ms) - since)))
	charged=$((100 * paid / (used + 1)))
}

frozen() {
	grep -qx 'frozen 1' $group/cgroup.events
}

stopped() {
	[ "$(awk '$1 == "State:" { print $2 }' /proc/"$job"/task/*/status | uniq)" = T ]
}

# One thread takes a stop signal, once it is scheduled, and only then are the others told.
# This spins, to be prompt.
first_thread_stops() {
	local tries=100000 state=''

	while [ "$state" != T ] && [ $((tries -= 1)) != 0 ]; do
		read -r _ _ state _ </proc/"$job"/stat
	done
}

# halts TITLE CONDITION: call it straight after asking the job to halt.  If this script is
# held up in between, it can only count fewer reads.
halts() {
	local before

	count_reads
	before=$reads
	is "$1 takes effect" "$(soon "$2" && echo "$2")" "$2"
	sleep 1
	count_reads
	within 'reads after that' $((reads - before)) 0 $((threads * leaf_reads))
}

reads_on_cpu() {
	sed -n 's/^entries: //p' $tracing/per_cpu/cpu"$1"/stats
}

head -c 6291456 /dev/urandom >data
digest=$(fsverity digest --compact data)
truncate -s 1000G endless

modprobe loop
losetup -r /dev/loop0 data
is 'a block device' "$(fjqctl --own-threads=$threads verity --compact /dev/loop0)" "$digest"
losetup -d /dev/loop0

# At a mebibyte a second, the file takes six.
sync
echo 1 >/proc/sys/vm/drop_caches
echo "$(cat /sys/block/vda/dev) rbps=1048576" >$group/io.max
since=$(now_ms)
is 'a digest under io.max' "$(in_group fjqctl --own-threads=$threads verity --compact data)" "$digest"
within 'milliseconds that io.max made it take' $(($(now_ms) - since)) 4000 600000
within 'bytes that the cgroup read' "$(sed -n 's/.* rbytes=\([0-9]*\).*/\1/p' $group/io.stat)" \
	6291456 12582912
echo "$(cat /sys/block/vda/dev) rbps=max" >$group/io.max

# fjq reads files with this function, which nothing else here calls.
echo 'p:reads vfs_iocb_iter_read' >$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/reads/enable

echo '20000 100000' >$group/cpu.max
start fjqctl --own-threads=$threads verity endless
measure 10
within 'percent of a CPU, with cpu.max at 20' $share 5 25
within 'percent of that which is charged' $charged 90 200
finish

# The same measure must see the kernel's workers escape.
start fjqctl verity endless
measure 2
within "percent that is charged of the kernel's workers" $charged 0 50
finish
echo max >$group/cpu.max

start fjqctl --own-threads=$threads verity endless
echo 1 >$group/cgroup.freeze
halts cgroup.freeze frozen
echo 0 >$group/cgroup.freeze
is 'the job goes on after a thaw' "$(goes_on && echo yes)" yes
finish

# The kernel drops SIGTSTP for a process group that no shell could continue, as this one.
# So the job needs a shell with job control, and that needs a terminal.
cat >foreground <<END
fjqctl --own-threads=$threads verity endless >/dev/null 2>&1 &
echo \$! >pid
while [ -e pid ]; do sleep 1; done
END
script -qc 'sh -m foreground' /dev/null >/dev/null &
goes_on
soon test -s pid
job=$(cat pid)
kill -TSTP "$job"
first_thread_stops
halts SIGTSTP stopped
kill -CONT "$job"
is 'the job goes on after SIGCONT' "$(goes_on && echo yes)" yes
rm pid
finish

: >$tracing/trace
start taskset 2 fjqctl --own-threads=$threads verity endless
sleep 1
matches 'taskset keeps the job off CPU 0' "$(reads_on_cpu 0) $(reads_on_cpu 1)" '0 [1-9]*'
finish

# By their weights, two threads at nice 19 get 3% of what one at nice 0 does.
# shellcheck disable=SC2016
start taskset 2 sh -c 'renice 19 -p $$ && exec "$@"' sh fjqctl --own-threads=$threads verity endless
(in_group taskset 2 sh -c 'while :; do :; done') &
rival=$!
sleep 1
ours=$(job_ms) theirs=$(used_ms $rival)
sleep 4
ours=$(($(job_ms) - ours)) theirs=$(($(used_ms $rival) - theirs))
within "percent of a busy loop's time, at nice 19" $((100 * ours / (theirs + 1))) 0 25
kill -KILL $rival
finish
