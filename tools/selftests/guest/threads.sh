# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# fjqctl's threads: whose, how many, and their signals.  It needs two CPUs.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 25

head -c 3000000 /dev/urandom >random
printf 123456789 >check
jobs=$(cat /sys/kernel/fjq/dev/stats/job)
is 'verity' "$(fjqctl verity random)" "$(fsverity digest random)"
is 'the other commands' "$({
	fjqctl crc32c check
	fjqctl run --own-threads=1 crc32c check
	for command in sum scan sort; do seq 3 -1 1 | fjqctl $command; done
} | xargs)" 'e3069283 check crc=e3069283 count=3 sum=6 min=1 max=3 3 5 6 1 2 3'
is "the kernel's workers ran none of that" "$(cat /sys/kernel/fjq/dev/stats/job)" "$jobs"
is 'until they are asked to' \
	"$(fjqctl crc32c --kernel-threads check) $(cat /sys/kernel/fjq/dev/stats/job)" \
	"e3069283  check $((jobs + 1))"

# threads COMMAND...: the statistics have a row for each thread, and one more.
threads() {
	"$@" --stats --json check | jq '.workers | length - 1'
}

is 'as many as asked for' "$(threads fjqctl crc32c --own-threads=5)" 5
is 'or one for each CPU' "$(threads fjqctl crc32c) $(threads fjqctl crc32c --own-threads)" \
	"$(nproc) $(nproc)"
is 'that it may use' "$(threads taskset 2 fjqctl crc32c)" 1
for wrong in 0 1025 two; do
	fails "refuses $wrong threads" 2 'from 1 to 1024' fjqctl crc32c --own-threads=$wrong check
done

cgroups=/sys/fs/cgroup

# under OUTER INNER: the default in a cgroup, if its parent and it get that many ms in 100.
under() {
	echo "${1}000 100000" >$cgroups/outer/cpu.max
	echo "${2}000 100000" >$cgroups/outer/inner/cpu.max
	# shellcheck disable=SC2016
	threads sh -c 'echo $$ >"$0" && exec "$@"' $cgroups/outer/inner/cgroup.procs fjqctl crc32c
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

# opened COUNT
opened() {
	[ "$(for fd in "/proc/$pid/fd/"*; do readlink "$fd"; done | grep -c endless)" = "$1" ]
}

# A thread stays in the job of the file that it opened, so another must open the second.
fjqctl verity endless endless 2>/dev/null &
pid=$!
is 'each thread opens a file of its own' "$(soon opened 2 && echo so)" so
kill $pid
wait $pid 2>/dev/null

insmod fjq_test_ops.ko
fails 'a job that is too deep for them' 1 'try --kernel-threads' fjqctl run chain 100000

chmod 666 /dev/fjq
cp check /tmp/check
chmod 644 /tmp/check
is 'a user needs no option' "$(as_nobody '/usr/bin/fjqctl crc32c /tmp/check')" 'e3069283  /tmp/check'
fails "and cannot have the kernel's threads" 1 'needs CAP_SYS_ADMIN' \
	as_nobody '/usr/bin/fjqctl crc32c --kernel-threads /tmp/check'
fails 'one who may start no thread is told so' 1 'ulimit -u' \
	as_nobody 'ulimit -u 1; exec /usr/bin/fjqctl crc32c /tmp/check'
matches 'but can list the operations' "$(as_nobody 'ulimit -u 1; exec /usr/bin/fjqctl ops')" '*crc32c*'
fails 'both kinds of thread' 2 'not both' fjqctl crc32c --own-threads=2 --kernel-threads check
is 'fjqctl and the module have one version' "$(fjqctl --version)" \
	"fjqctl $(cat /sys/module/fjq/version)"
soon rmmod fjq_test_ops 2>/dev/null
fails 'a command that runs no jobs' 2 'does not take --own-threads' fjqctl ops --own-threads
