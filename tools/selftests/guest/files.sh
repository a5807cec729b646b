# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# How fjqctl finds its files, and reads many of them, or odd ones.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 35

# In byte order "a-b" and "a.b" come before what is in "a", and "a0" after it.
mkdir -p top/a/deep top/hollow many
for name in a-b a.b a0 a/z a/deep/x B .hidden 'two words'; do
	echo "$name" >"top/$name"
done
: >top/empty
mkfifo top/fifo
ln -s .. top/a/loop
ln -s B top/link
find top -type f | sort | tr '\n' '\0' >list
want=$(xargs -0 fsverity digest <list)

is '-r takes the regular files, in order' "$(fjqctl verity -r top)" "$want"
is 'a slash at the end changes nothing' "$(fjqctl verity --recursive top/)" "$want"
is 'operands keep their order, and may be links' "$(fjqctl verity -r top/link top/a/deep top/a0)" \
	"$(fsverity digest top/link top/a/deep/x top/a0)"
is '--files0-from' "$(fjqctl verity --files0-from=list)" "$want"
is 'with -r, from a pipe, and no last NUL' "$(printf top | fjqctl verity -r --files0-from=-)" "$want"
is 'an empty list' "$(fjqctl verity --files0-from=/dev/null; echo $?)" 0
is 'bad names in a list' \
	"$(printf 'nothing\000\000top\000top/B\000' | fjqctl verity --files0-from=- 2>&1; echo $?)" \
	"fjqctl: nothing: No such file or directory
fjqctl: -: the list has an empty name
fjqctl: top: is a directory, not a regular file; add -r for the files below it
$(fsverity digest top/B)
1"
fails 'a command that has no -r does not offer it' 1 'name the files in it' fjqctl sum top
fails 'a list of lines' 1 'find -print0' sh -c 'find top | fjqctl verity --files0-from=-'
fails 'an endless one' 1 'find -print0' sh -c 'yes top | fjqctl verity --files0-from=-'
fails 'a missing list' 1 'nothing: No such file' fjqctl verity --files0-from=nothing
fails 'a list and operands' 2 'not both' fjqctl verity --files0-from=list top/B

chmod 666 /dev/fjq
mkdir -m 755 /tmp/walk
mkdir -m 700 /tmp/walk/a
echo b >/tmp/walk/b
chmod 644 /tmp/walk/b
is '-r goes on after a directory that it may not read' \
	"$(as_nobody '/usr/bin/fjqctl verity -r /tmp/walk' 2>&1; echo $?)" \
	"fjqctl: /tmp/walk/a/: Permission denied
$(fsverity digest /tmp/walk/b)
1"

# More than go in flight.  The empty ones are refused at first, amid the others.
for n in $(seq 100 399); do
	case $n in
	*7) : >"many/$n" ;;
	*) echo "$n" >"many/$n" ;;
	esac
done
want=$(fsverity digest --salt=0102 many/*)
is 'many files' "$(fjqctl verity --salt=0102 -r many)" "$want"
is 'on more threads than CPUs' "$(fjqctl verity --salt=0102 --own-threads=7 -r many)" "$want"
is "on the kernel's" "$(fjqctl verity --salt=0102 --kernel-threads -r many)" "$want"
is 'with few descriptors' "$(ulimit -n 16; fjqctl verity --salt=0102 -r many)" "$want"
for jobs in 1 3; do
	echo $jobs >/sys/module/fjq/parameters/max_jobs
	is "with max_jobs at $jobs" "$(fjqctl verity --salt=0102 -r many)" "$want"
done
echo 1024 >/sys/module/fjq/parameters/max_jobs
is 'each has its own statistics' "$(fjqctl crc32c --stats --json many/1?[01] |
	jq -s 'map(.cpu_ns == (.workers | map(.cpu_ns) | add)) | [length, all]' | xargs)" '[ 20, true ]'

tracing=/sys/kernel/tracing

# calls FILES: the system calls that hashing that many takes.  On one CPU, no lock adds any.
calls() {
	yes top/B | head -n "$1" | tr '\n' '\0' >names
	: >$tracing/trace
	taskset 1 fjqctl verity --files0-from=names >/dev/null 2>&1
	grep -c sys_enter $tracing/trace
}

if [ -e $tracing/events/raw_syscalls ]; then
	echo 'comm == "fjqctl"' >$tracing/events/raw_syscalls/sys_enter/filter
	echo 1 >$tracing/events/raw_syscalls/sys_enter/enable
	extra=$(($(calls 480) - $(calls 240)))
	echo 0 >$tracing/events/raw_syscalls/sys_enter/enable
	echo "# 240 more files took $extra more system calls"
	is 'a file takes little more than one system call' $((extra >= 240 && extra <= 300)) 1
else
	echo 'ok # SKIP this kernel cannot trace system calls'
fi

# The writer opens each only after more than a pipe holds has been read from the one before.
head -c 200000 /dev/urandom >random
mkfifo first second
is 'FIFOs and standard input are read in turn' \
	"$({ cat random >first; cat random >second; cat random; } |
		timeout 60 fjqctl verity --compact first second -)" \
	"$(fsverity digest --compact random random random)"

# while_growing FILE COMMAND...: on one CPU, so that the writer gets turns during the read.
while_growing() {
	local status writer

	rm -f growing
	# shellcheck disable=SC2016
	taskset 1 sh -c ': >growing; while :; do echo >>"$0"; done' "$1" &
	writer=$!
	soon test -e growing
	shift
	taskset 1 "$@"
	status=$?
	kill $writer
	wait $writer 2>/dev/null
	return $status
}

truncate -s 48M grows
fails 'a file that grows while the device reads it' 1 'grows: *changed' \
	while_growing grows fjqctl verity grows
yes '' | head -c 8000000 >grows
fails 'or while fjqctl does' 1 'grows: *changed' while_growing grows fjqctl sum grows
rm grows

echo text >hash=2
fails 'a file that reads as a setting' 2 'put -- before' fjqctl run verity hash=2 random
is 'is a file after --' "$(fjqctl run verity hash=1 -- hash=2)" \
	"digest=$(fsverity digest --compact hash=2)"

online=/sys/devices/system/cpu/online
cat $online >copy
want=$(fsverity digest --compact copy)
is 'a file in sysfs' "$(fjqctl verity --compact $online $online | uniq -c | xargs)" "2 $want"
is 'as standard input' "$(fjqctl verity --compact <$online)" "$want"
# On newer kernels this one has a size.
cat /proc/cmdline >copy
# shellcheck disable=SC2094
is 'files in /proc' "$(fjqctl verity --compact /proc/cmdline - </proc/cmdline)" \
	"$(fsverity digest --compact copy copy)"
fails 'a closed standard input' 1 'standard input is closed' sh -c 'fjqctl crc32c <&-'
fails 'a closed standard output' 1 'cannot write' sh -c 'fjqctl crc32c copy >&-'

head -c 196608 random >image
modprobe loop 2>/dev/null
if [ -b /dev/loop0 ]; then
	losetup /dev/loop0 image
	is 'a block device' "$(fjqctl verity --compact /dev/loop0 - </dev/loop0)" \
		"$(fsverity digest --compact image image)"
	losetup -d /dev/loop0
	fails 'an empty one' 1 'nothing in it' fjqctl verity /dev/loop1
else
	echo 'ok # SKIP this kernel has no loop devices'
	echo 'ok # SKIP this kernel has no loop devices'
fi

insmod fjq_test_ops.ko gate=1
printf ab >changed
is 'a changed buffer has its own name in JSON' "$(fjqctl run two --json data=copy out=changed)" \
	'{"op": "two", "file": "copy", "out": "6162"}'
rmmod fjq_test_ops

if [ -e $tracing/events/fjq ]; then
	echo record-tgid >$tracing/trace_options
	echo latency-format >$tracing/trace_options
	fjqctl trace --output=timeline -- fjqctl crc32c --kernel-threads copy >/dev/null 2>&1
	is "a trace is not misled by the machine's options" \
		"$(jq '.traceEvents | any(.name == "submit")' timeline)" true
else
	echo 'ok # SKIP this kernel has no tracepoints'
fi
