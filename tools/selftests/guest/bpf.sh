# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# fjqctl bpf, its samples, and the two operations behind it.

# shellcheck source=tools/selftests/guest/bpf_lib.sh
. "${0%/*}/bpf_lib.sh"

pins=/sys/fs/bpf
scratch=/sys/module/fjq/parameters/max_scratch
forever=18446744073709551614

plan 50

mount -t bpf bpf $pins
programs=$(./bpf-lifetime)

# Bytes.  A call takes up to 16 KiB, a read 64 KiB, and a thread 128 KiB.

: >empty
echo >one
head -c 33 /dev/urandom >short
head -c 1000003 /dev/urandom >odd
is 'lines agrees with wc -l' "$(fjqctl bpf lines.bpf.o empty one short odd | firsts)" \
	"$(by_wc empty one short odd)"
fjqctl bpf-pin lines.bpf.o $pins/lines
is 'pinned, and on a pipe' "$(seq 20000 | fjqctl bpf $pins/lines)" 20000
is 'JSON' "$(fjqctl bpf --json $pins/lines one)" '{"op": "bpf_range", "file": "one", "result": 1}'
yes | head -c 4000001 >long
is 'every CPU counts lines' "$(everywhere $pins/lines long && cat out)" 2000000
for file in odd long; do
	fjqctl bpf --own-threads=5 $pins/lines $file $file >$file.out &
done
wait
is 'jobs that share a program, with more threads than it has slots' \
	"$(cat odd.out long.out | firsts)" "$(by_wc odd odd) 2000000 2000000"

text='a needle'
set -- empty odd
for at in 0 16380 65530 131065 131071 131072 196540 999995; do
	cp odd at$at
	plant at$at 999995 "$text"
	plant at$at $at "$text"
	set -- "$@" at$at
done
fjqctl bpf-pin search.bpf.o $pins/search text="$text"
is 'search agrees with grep -b, across every kind of boundary' \
	"$(fjqctl bpf $pins/search "$@" | firsts)" "$(by_grep "$text" "$@")"
cp at16380 vast
truncate -s 10000G vast
is 'a match stops a search that would take hours' "$(fjqctl bpf $pins/search vast)" 16380

is "the manual's program" "$(seq 30000 | fjqctl bpf words.bpf.o)" 30000

printf '\0\377\377' | cat - long | head -c 300003 >mixed
is 'histogram' \
	"$(fjqctl bpf histogram.bpf.o mixed | tr ' ' '\n' | grep -nvx 0 | xargs)" \
	'1:1 11:150000 122:150000 256:2'

# Indices.  span prints the first, their number, the gaps, and the sum of the threads' uids.

fjqctl bpf-pin span.bpf.o $pins/span
is 'indices are combined in order' "$(fjqctl bpf $pins/span start=7 end=300007)" '7 300000 0 0'
is 'no indices' "$(fjqctl bpf --json $pins/span start=5 end=5)" \
	'{"op": "bpf_range", "result": [0, 0, 0, 0]}'
is 'the last indices' "$(fjqctl bpf $pins/span start=18446744073709550614 end=$forever)" \
	'-1002 1000 0 0'
is 'stopping an endless range' "$(fjqctl bpf span.bpf.o stop_at=50000 end=$forever)" '0 50001 0 0'
fails 'a backward range' 1 'start is beyond end' fjqctl bpf $pins/span start=2 end=1
fails 'no end' 2 'end=NUMBER' fjqctl bpf $pins/span
fails 'a program that fails, with the number of ERESTARTSYS' 1 'returned -512 for a range' \
	fjqctl bpf span.bpf.o fail_at=1234 failure=-512 end=$forever

# Trees.  shape prints the number of nodes, and of events that were out of order.

is 'nqueens, on every CPU' "$(everywhere nqueens.bpf.o n=11 && cat out)" 2680
is 'a chain a million deep' "$(fjqctl bpf shape.bpf.o width=1 depth=1000000)" '1000001 0'
is 'children are gathered in order' "$(fjqctl bpf shape.bpf.o width=20000 depth=1)" '20001 0'
is 'a join, on lent threads' "$(fjqctl bpf --own-threads shape.bpf.o width=3 depth=8 join=1)" \
	'9841 0'
fails 'a step that fails ends an endless tree' 1 'returned -1 for a step' \
	fjqctl bpf shape.bpf.o depth=60 fail_at=60
limit=$(cat $scratch)
echo 2000000 >$scratch
fails 'a tree that forks for ever' 1 'over 2000000 bytes*max_scratch' \
	fjqctl bpf shape.bpf.o depth=$forever
is 'nodes are reused' "$(fjqctl bpf shape.bpf.o depth=15)" '65535 0'
echo "$limit" >$scratch

# Has fjqctl's program been called a thousand times?
busy() {
	grep -qs '^run_cnt:.[0-9][0-9][0-9][0-9]' "/proc/$(pidof fjqctl)"/fdinfo/*
}

# interrupted ARGUMENT...: the status of "fjqctl bpf" after a Ctrl-C in mid-job.
interrupted() {
	{ soon busy && kill -INT "$(pidof fjqctl)"; } &
	fjqctl bpf "$@"
	echo $?
}

echo 1 >/proc/sys/kernel/bpf_stats_enabled
is 'Ctrl-C ends an endless tree' "$(interrupted shape.bpf.o depth=60)" 130
is 'and one on lent threads' "$(interrupted --own-threads shape.bpf.o width=$forever depth=1)" 130
is 'and a range on them' "$(interrupted --own-threads span.bpf.o end=$forever)" 130
fjqctl bpf-pin shape.bpf.o $pins/endless depth=60
is "a job outlives its program's descriptor" "$(./bpf-lifetime $pins/endless)" 'Operation canceled'
echo 0 >/proc/sys/kernel/bpf_stats_enabled

# An ordinary user.

chmod 666 /dev/fjq $pins/span
cp span.bpf.o /tmp
chmod 644 /tmp/span.bpf.o
fails "a user may not use the kernel's threads" 1 'CAP_SYS_ADMIN*--own-threads' \
	as_nobody "fjqctl bpf $pins/span end=1"
is 'on their own, every call acts as that user' \
	"$(as_nobody "fjqctl bpf --own-threads $pins/span end=100000")" '0 100000 0 6553400000'
fails 'a user may not load a program' 1 'CAP_BPF' \
	as_nobody 'fjqctl bpf --own-threads /tmp/span.bpf.o end=1'

# Bad input.

fails 'no descriptor' 1 'not an open descriptor' fjqctl run bpf_tree
fails 'a descriptor that is closed' 1 'not an open descriptor' fjqctl run bpf_range program=99
fails 'a descriptor of a file' 1 'not a BPF program' fjqctl run bpf_tree program=0
fails 'both bytes and indices' 1 'either data' fjqctl run bpf_range end=1 one
fails 'a program of another type' 1 'type "syscall"' fjqctl bpf socket.bpf.o
fails 'a program that reaches beyond its context' 1 '128 bytes of its context*only 120' \
	fjqctl bpf reach.bpf.o
# Older verifiers refuse these themselves.
refusal=$(fjqctl bpf tail.bpf.o 2>&1)
is 'a tail call' "$?: $(echo "$refusal" | grep -cm1 -e 'map for tail calls' -e 'leepable program')" \
	'1: 1'
fails 'slots with a type' 1 'no flags or BTF type' fjqctl bpf typed.bpf.o one
fails "the end of the verifier's log" 1 'verifier refused*invalid access to map value' \
	fjqctl bpf unsafe.bpf.o one
fails 'a global that does not exist' 2 "no global variable 'm'" fjqctl bpf nqueens.bpf.o m=3
fails 'a number that does not fit' 2 'from 0 to 4294967295' fjqctl bpf nqueens.bpf.o n=4294967296
fails 'a negative number that does not fit' 2 'from -2147483648 to 2147483647' \
	fjqctl bpf span.bpf.o failure=-2147483649
fails 'a string that does not fit' 2 'at most 32' \
	fjqctl bpf search.bpf.o text=123456789012345678901234567890123
fails 'a global of a pinned program' 2 'as it is pinned' fjqctl bpf $pins/search text=x
fails 'a root that refuses its globals' 1 "returned -1 for a tree's root" \
	fjqctl bpf nqueens.bpf.o n=32
fails 'a file for a tree' 2 'takes no file' fjqctl bpf nqueens.bpf.o one
fails 'a file that is missing' 1 'nothing: No such file' fjqctl bpf $pins/lines nothing one
fails 'an object that is not one' 1 'not a BPF object' fjqctl bpf odd
fails 'pinning outside a bpf filesystem' 1 'bpf filesystem' fjqctl bpf-pin nqueens.bpf.o here

none_left() {
	[ "$(./bpf-lifetime)" -le "$programs" ]
}

rm $pins/lines $pins/search $pins/span
is 'no job or refusal has kept a program' "$(soon none_left && echo none)" none
