# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# With every default, a job is held to the limits of its process.  It needs a stock kernel, two
# CPUs, --disk ext4 and the program "caller".  Every figure is from the guest's own accounting.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

group=/sys/fs/cgroup/job
tracing=/sys/kernel/tracing
# A leaf is a mebibyte at most, and a file is read 64 KiB at a time.
leaf_reads=16

# Eleven for each of the four callers, and six more.
plan 50

mount -t cgroup2 none /sys/fs/cgroup
echo '+cpu +cpuset +io +memory' >/sys/fs/cgroup/cgroup.subtree_control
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

# start COMMAND: in the cgroup and at nice 19, as $job.
start() {
	(in_group sh -c "renice 19 -p \$\$ && exec $1" >/dev/null) &
	job=$!
	goes_on
}

idle() {
	grep -qx 0 /sys/module/fjq/refcnt
}

finish() {
	# shellcheck disable=SC2086
	kill -KILL $job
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
	local before threads

	count_reads
	before=$reads
	is "$1 takes effect" "$(soon "$2" && echo "$2")" "$2"
	sleep 0.5
	count_reads
	threads=$(awk '$1 == "Threads:" { print $2 }' /proc/"$job"/status)
	within "$1: reads after that" $((reads - before)) 0 $((threads * leaf_reads))
}

reads_on_cpu() {
	sed -n 's/^entries: //p' $tracing/per_cpu/cpu"$1"/stats
}

# How many threads have read since the trace was cleared.  The name before an id can change.
readers() {
	awk '/ reads: / && sub(/.*-/, "", $1) && !seen[$1]++ { n++ } END { print n + 0 }' $tracing/trace
}

on_both_cpus() {
	[ "$(readers)" -ge 2 ] && [ "$(reads_on_cpu 0)" != 0 ] && [ "$(reads_on_cpu 1)" != 0 ]
}

bytes_read() {
	echo $(($(sed -n 's/.* rbytes=\([0-9]*\).*/\1/p' $group/io.stat) + 0))
}

# check_io WHO COMMAND: at a mebibyte a second, "data" takes three.
check_io() {
	local since bytes

	sync
	echo 1 >/proc/sys/vm/drop_caches
	echo "$(cat /sys/block/vda/dev) rbps=1048576" >$group/io.max
	since=$(now_ms) bytes=$(bytes_read)
	is "$1: a digest under io.max" "$(in_group sh -c "$2")" "$digest"
	within "$1: milliseconds that io.max made it take" $(($(now_ms) - since)) 2000 600000
	within "$1: bytes that the cgroup read" $(($(bytes_read) - bytes)) $size $((2 * size))
	echo "$(cat /sys/block/vda/dev) rbps=max" >$group/io.max
}

# check_cpu WHO COMMAND [alone]: one endless job meets each limit in turn.  It starts with none,
# so that it has all the threads that it would ever take.
check_cpu() {
	local rival ours theirs

	: >$tracing/trace
	start "$2"
	if [ "${3:-}" ]; then
		is "$1: runs on one thread" "$(readers)" 1
	else
		is "$1: uses both CPUs" "$(soon on_both_cpus && echo yes)" yes
	fi

	echo '20000 100000' >$group/cpu.max
	measure 3
	within "$1: percent of a CPU, with cpu.max at 20" $share 5 30
	within "$1: percent of that which is charged" $charged 90 200
	echo max >$group/cpu.max

	echo 1 >$group/cgroup.freeze
	halts "$1: cgroup.freeze" frozen
	echo 0 >$group/cgroup.freeze
	is "$1: goes on after a thaw" "$(goes_on && echo yes)" yes

	echo 1 >$group/cpuset.cpus
	: >$tracing/trace
	goes_on
	goes_on
	matches "$1: a cpuset keeps it off CPU 0" "$(reads_on_cpu 0) $(reads_on_cpu 1)" '0 [1-9]*'

	# By their weights, each thread at nice 19 gets 1.5% of what one at nice 0 does.
	(in_group sh -c 'while :; do :; done') &
	rival=$!
	sleep 0.5
	ours=$(job_ms) theirs=$(used_ms $rival)
	sleep 2
	ours=$(($(job_ms) - ours)) theirs=$(($(used_ms $rival) - theirs))
	within "$1: percent of a busy loop's time, at nice 19" $((100 * ours / (theirs + 1))) 0 25
	kill -KILL $rival
	finish
	echo 0-1 >$group/cpuset.cpus
}

# check_user COMMAND [alone]: both, for an ordinary user.  The command takes a file.
check_user() {
	check_io "a user's $1" "su nobody -c 'exec $1 data'"
	check_cpu "a user's $1" "su nobody -c 'exec $1 endless'" "${2:-}"
}

size=3145728
head -c $size /dev/urandom >data
digest=$(fsverity digest --compact data)
truncate -s 1000G endless
# Off the disk, so that starting it reads nothing.
cp caller /usr/bin
chmod a+rx . /usr/bin/caller
chmod a+r data endless
chmod a+rw /dev/fjq
# This makes the user.
as_nobody true

modprobe loop
losetup -r /dev/loop0 data
is 'a block device' "$(fjqctl verity --compact /dev/loop0)" "$digest"
losetup -d /dev/loop0

# fjq reads files with this function, which nothing else here calls.
echo 'p:reads vfs_iocb_iter_read' >$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/reads/enable

check_io "root's fjqctl" 'fjqctl verity --compact data'
check_cpu "root's fjqctl" 'fjqctl verity endless'
check_user 'fjqctl verity --compact'
check_user 'caller fjq_run'
check_user 'caller ioctl' alone

# The same measure must see the kernel's workers escape.
start 'fjqctl --kernel-threads verity endless'
measure 1
within "percent that is charged of the kernel's workers" $charged 0 50
finish

ticks() {
	awk '$1 == "ticks" { print $2 }' $tracing/kprobe_profile
}

# Nobody pays for a loan's timer, so it must stop while the threads are throttled.
echo 'p:ticks fjq:fjq_tick' >>$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/ticks/enable
job=
for _ in $(seq 10); do
	(in_group fjqctl verity --own-threads=1 endless) &
	job="$job $!"
done
for pid in $job; do
	soon grep -q '^Threads:.[2-9]' /proc/"$pid"/status
done
goes_on
echo '1000 100000' >$group/cpu.max
sleep 1
before=$(ticks)
sleep 3
within 'ticks in three seconds, of ten loans with 1% of a CPU' $(($(ticks) - before)) 0 1000
echo max >$group/cpu.max
finish

# The kernel drops SIGTSTP for a process group that no shell could continue, as this one.
# So the job needs a shell with job control, and that needs a terminal.
cat >foreground <<END
fjqctl verity endless >/dev/null 2>&1 &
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
