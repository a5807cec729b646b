# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The jobs of tools/samples/jobs, on fjq and on workqueues.  Needs lz4, and LZ4 in the kernel.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 27

# job NAME [PARAMETER]...
job() {
	local name=$1

	shift
	insmod fjq_jobs.ko job="$name" "$@" && rmmod fjq_jobs
}

# said NAME [PARAMETER]...: what the job writes to the kernel's log.
said() {
	dmesg -c >/dev/null
	job "$@" 2>/dev/null
	dmesg | sed -n 's/.*fjq_jobs: //p'
}

# unpacks FILE: prints "same" if lz4 turns FILE.lz4 into FILE.
unpacks() {
	lz4 -dc "$1.lz4" >unpacked && cmp unpacked "$1" && echo same
}

# The pages on each CPU's own lists are free too, though MemFree leaves them out.
free_kib() {
	awk '$1 == "MemFree:" { kib += $2 } $1 == "count:" { kib += 4 * $2 } END { print kib }' \
		/proc/meminfo /proc/zoneinfo
}

# within KIB FILE: prints "within" if compressing FILE never takes more memory than that.
# The output is read a MiB at a time, so the source would run ahead if it could.
within() {
	local before mib

	mib=$(($(stat -c %s "$2") / 1048576))
	before=$(free_kib)
	job compress <"$2" | {
		while [ "$(dd bs=1M count=1 iflag=fullblock 2>/dev/null | wc -c)" != 0 ]; do
			free_kib
		done
	} | awk -v before="$before" -v most="$1" -v mib="$mib" '
		before - $1 > peak { peak = before - $1 }
		END { print (NR >= mib && peak <= most ? "within" : peak " KiB, in " NR " looks") }'
}

: >empty
printf x >byte
seq 100000 | head -c 131072 >chunk
seq 100000 | head -c 393217 >odd
head -c 8388608 /dev/urandom >noise
{ seq 2000000; cat noise; seq 1000000; } >large
for file in empty byte chunk odd large; do
	job compress <$file >$file.lz4
	is "lz4 unpacks the file '$file'" "$(unpacks $file)" same
	is 'and the workqueue version writes the same' \
		"$(job compress workqueue=1 <$file | cmp - $file.lz4 && echo same)" same
done
is 'text shrinks' $(($(stat -c %s odd.lz4) < $(stat -c %s odd))) 1
is 'a pipe gives what a file gives' \
	"$(dd if=odd bs=1000 2>/dev/null | job compress | cmp - odd.lz4 && echo same)" same

mkdir small
mount -t tmpfs -o size=1m tmpfs small
for workqueue in 0 1; do
	matches "a full disk stops it, workqueue=$workqueue" \
		"$(job compress workqueue=$workqueue <large 2>&1 >small/out)" '*No space left*'
done
umount small

# The window is 4 chunks of 273 KiB for each CPU, which kmalloc() may round up to twice that.
# The rest is for the module, the pipes and the programs that measure.
most=$((2 * 4 * 273 * $(nproc) + 6144))
for _ in $(seq 10); do cat noise; done >tenfold
is 'the memory is that of the window' "$(within $most noise)" within
is 'and at ten times the input too' "$(within $most tenfold)" within

for tree in 'count=1' 'count=200000' 'count=2000 fetch_us=500'; do
	# shellcheck disable=SC2086
	hashes=$(said walk $tree | grep 'add up to')
	# shellcheck disable=SC2086
	is "the walks agree, $tree" "$hashes" "$(said walk $tree workqueue=1)"
done
matches 'a tree of no nodes is refused' "$(said walk count=0)" '*from 1 to*'

for count in 1 50001; do
	for workqueue in 0 1; do
		matches "$count pages are scrubbed, workqueue=$workqueue" \
			"$(said scrub count=$count workqueue=$workqueue)" "$count pages are clear*"
	done
done
matches 'too many pages are refused' "$(said scrub count=4000000000)" '*more than half*'
matches 'and so is an unknown job' "$(said nothing)" '*must be compress, walk or scrub*'
matches 'and an input that is not for reading' "$(job compress 2>&1 0>>byte >unpacked)" \
	'*Bad file descriptor*'
