# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# fjqctl --own-threads: how many, their signals, and lent_only.  It needs two CPUs.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 19

head -c 3000000 /dev/urandom >random
printf 123456789 >check
jobs=$(cat /sys/kernel/fjq/dev/stats/job)
is 'verity' "$(fjqctl verity --own-threads=3 random)" "$(fsverity digest random)"
is 'the other commands' "$({
	fjqctl crc32c --own-threads check
	fjqctl run --own-threads=1 crc32c check
	for command in sum scan sort; do seq 3 -1 1 | fjqctl $command --own-threads; done
} | xargs)" 'e3069283 check crc=e3069283 count=3 sum=6 min=1 max=3 3 5 6 1 2 3'
is "the kernel's workers ran none of that" "$(cat /sys/kernel/fjq/dev/stats/job)" "$jobs"

# threads COMMAND...: the statistics have a row for each thread, and one more.
threads() {
	"$@" --stats --json check | jq '.workers | length - 1'
}

is 'as many as asked for' "$(threads fjqctl crc32c --own-threads=5)" 5
is 'or one for each CPU' "$(threads fjqctl crc32c --own-threads)" "$(nproc)"
is 'that it may use' "$(threads taskset 2 fjqctl crc32c --own-threads)" 1
for wrong in 0 1025 two; do
	fails "refuses $wrong threads" 2 'from 1 to 1024' fjqctl crc32c --own-threads=$wrong check
done

cgroups=/sys/fs/cgroup

# under OUTER INNER: the default in a cgroup, if its parent and it get that many ms in 100.
under() {
	echo "${1}000 100000" >$cgroups/outer/cpu.max
	echo "${2}000 100000" >$cgroups/outer/inner/cpu.max
	# shellcheck disable=SC2016
	threads sh -c 'echo $$ >"$0" && exec "$@"' $cgroups/outer/inner/cgroup.procs \
		fjqctl crc32c --own-threads
}

if mount -t cgroup2 cgroup2 $cgroups 2>/dev/null && grep -qw cpu $cgroups/cgroup.controllers; then
	mkdir -p $cgroups/outer/inner
	echo +cpu >$cgroups/cgroup.subtree_control
	echo +cpu >$cgroups/outer/cgroup.subtree_control
	is 'and that the tightest cpu.max pays for, rounded up' \
		"$(under 100 900) $(under 900 50) $(under 150 900)" '1 1 2'
else
	echo 'ok # SKIP this kernel has no cpu.max'
fi

# status FIELD: its value in each of the program's threads, the first one first.
status() {
	local task

	sed -n "s/^$1:.//p" "/proc/$pid/status"
	for task in "/proc/$pid/task/"*; do
		[ "${task##*/}" = "$pid" ] || sed -n "s/^$1:.//p" "$task/status"
	done
}

# states PATTERN
states() {
	status State | cut -c1 | tr -d '\n' | grep -qx "$1"
}

truncate -s 1000G endless
fjqctl verity --own-threads=2 endless &
pid=$!
is 'the threads work while the first waits' "$(soon states SRR && echo so)" so
# Signals 1 to 31, but for SIGKILL and SIGSTOP.
matches 'only the first takes signals' "$(status SigBlk | xargs)" '0000000000000000 *7ffbfeff *7ffbfeff'
# SIGTSTP would be ignored, as no shell with job control is above this process group.
kill -STOP $pid
is 'all of them stop' "$(soon states TTT && echo so)" so
kill -CONT $pid
is 'and go on' "$(soon states SRR && echo so)" so
kill $pid
wait $pid 2>/dev/null
is 'and can be killed' $? 143

chmod 666 /dev/fjq
cp check /tmp/check
chmod 644 /tmp/check
echo 1 >/sys/module/fjq/parameters/lent_only
fails 'lent_only refuses a user, who is told what to do' 1 'add --own-threads' \
	as_nobody '/usr/bin/fjqctl crc32c /tmp/check'
is 'and that works' "$(as_nobody '/usr/bin/fjqctl crc32c --own-threads /tmp/check')" \
	'e3069283  /tmp/check'
is 'root needs no threads' "$(fjqctl crc32c check)" 'e3069283  check'
fails 'a command that runs no jobs' 2 'does not take --own-threads' fjqctl ops --own-threads
