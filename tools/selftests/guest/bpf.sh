# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# fjqctl bpf, its samples, and the two operations behind it.

# shellcheck source=tools/selftests/guest/bpf_lib.sh
. "${0%/*}/bpf_lib.sh"

pins=/sys/fs/bpf
scratch=/sys/module/fjq/parameters/max_scratch
lent_only=/sys/module/fjq/parameters/lent_only
forever=18446744073709551614

plan 83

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
printf 'a\001b \001 c\0d \177 \200 e\vf' >controls
plant gap 0 one
plant gap 300000 'word two'
is 'agrees with wc -w on control characters, however many' \
	"$(fjqctl bpf words.bpf.o controls gap odd | firsts)" "4 2 $(LC_ALL=C wc -w <odd)"

printf '\0\377\377' | cat - long | head -c 300003 >mixed
is 'histogram' \
	"$(fjqctl bpf histogram.bpf.o mixed | tr ' ' '\n' | grep -nvx 0 | xargs)" \
	'1:1 11:150000 122:150000 256:2'

# Five bytes a line, so that pieces begin at every place in a line.
yes "$(printf 'abc\r')" | head -n 200000 >crlf
is 'byte[-1], without asking' "$(fjqctl bpf pair.bpf.o crlf)" 200000
yes "$(printf '\r%063d' 0)" | head -n 20000 >wide
is 'byte[-64]' "$(fjqctl bpf pair.bpf.o at=-64 wide)" 20000
fails 'byte[-65]' 1 'verifier refused*can read from byte' fjqctl bpf pair.bpf.o at=-65 wide
fails 'byte[1]' 1 'verifier refused*look back from the later byte' fjqctl bpf ahead.bpf.o crlf

# Other threads add later pieces while one is on its way to the stop.
cp long stopped
plant stopped 1000000 z
is 'nothing after a stop counts' \
	"$(fjqctl bpf --own-threads=4 until.bpf.o last=122 stopped stopped stopped | firsts)" \
	'1000000 1000000 1000000'

# Loops.

is 'bpf_loop() at its limit' "$(fjqctl bpf turns.bpf.o start=8388608 end=8388609)" 8388608
fails 'and beyond it' 1 'at most 8388608 turns' fjqctl bpf turns.bpf.o start=8388609 end=8388610
fjqctl bpf-pin turns.bpf.o $pins/turns
fails 'a count that wraps in 32 bits, in a pinned program' 1 'at most 8388608 turns' \
	fjqctl bpf $pins/turns start=4294967297 end=4294967298
is 'does not fail the next job' "$(fjqctl bpf $pins/turns end=101)" 5050
fails 'too many turns in a tree' 1 'at most 8388608 turns' fjqctl bpf leaf.bpf.o turns=8388609
fails 'may_goto' 1 'may_goto*use bpf_loop' fjqctl bpf may_goto.bpf.o end=1
fails 'bpf_for()' 1 'bpf_for*use bpf_loop' fjqctl bpf iterator.bpf.o end=1

# Writable globals and maps.  state prints the weighted distinct bytes, and 0 if all came in order.

is 'globals start afresh for each file, with its settings, and see it in order' \
	"$(fjqctl bpf --own-threads=4 state.bpf.o weight=10 crlf crlf | xargs)" '50 0 crlf 50 0 crlf'
is 'a map sees the indices in order' "$(fjqctl bpf --kernel-threads map.bpf.o end=100000)" 100000
fails 'a pin would keep a global' 1 'writable global*FJQ_SHARED' \
	fjqctl bpf-pin state.bpf.o $pins/state
fails 'or a map' 1 "writable map 'memory'" fjqctl bpf-pin map.bpf.o $pins/map
fails "a tree's tasks would race for one" 1 'would race*FJQ_SHARED' fjqctl bpf racy.bpf.o

# Types.

widths='-1 65535 255 -1 255 -300 4294967295 7 -1 9223372036854775808 -1'
is 'a result is printed by its type' "$(fjqctl bpf widths.bpf.o end=0)" "$widths"
is "and a tree's" "$(fjqctl bpf leaf.bpf.o)" 9223372036854775808
fails 'a type that cannot be printed' 1 'cannot print its result' fjqctl bpf bits.bpf.o end=1

# Settings and files.

fails 'a setting that is not volatile' 2 "'step'; declare it const volatile" \
	fjqctl bpf until.bpf.o step=2 one
fails 'a string that is not' 2 "'word'; declare it const volatile" fjqctl bpf until.bpf.o word=b one
mkdir date=2026
echo 'an ERROR in /usr' | tee text=zzz >date=2026/x
is 'a file after --' "$(fjqctl bpf search.bpf.o text=ERROR -- text=zzz </dev/null)" 3
is 'a slash, in a setting and in a path' "$(fjqctl bpf search.bpf.o text=/usr date=2026/x)" 12
fails 'an operand that could be either' 2 'both a setting and a file' \
	fjqctl bpf search.bpf.o text=ERROR text=zzz one

# Indices.  span prints the first, their number, the gaps, and the sum of the threads' uids.

fjqctl bpf-pin span.bpf.o $pins/span
is 'indices are combined in order' "$(fjqctl bpf $pins/span start=7 end=300007)" '7 300000 0 0'
is 'no indices' "$(fjqctl bpf --json $pins/span start=5 end=5)" \
	'{"op": "bpf_range", "result": [0, 0, 0, 0]}'
is 'the last indices' "$(fjqctl bpf $pins/span start=18446744073709550614 end=$forever)" \
	'18446744073709550614 1000 0 0'
is 'stopping an endless range' "$(fjqctl bpf span.bpf.o stop_at=50000 end=$forever)" '0 50001 0 0'
fails 'a backward range' 1 'start is beyond end' fjqctl bpf $pins/span start=2 end=1
fails 'no end' 2 'end=NUMBER' fjqctl bpf $pins/span
fails 'a program that fails, with the number of ERESTARTSYS' 1 'returned -512 for a range' \
	fjqctl bpf span.bpf.o fail_at=1234 failure=-512 end=$forever

# Trees.  shape prints the number of nodes, and of events that were out of order.

is 'nqueens, on every CPU' "$(everywhere nqueens.bpf.o n=11 && cat out)" 2680
is 'a chain a million deep' "$(fjqctl bpf shape.bpf.o width=1 depth=1000000)" '1000001 0'
is 'children are gathered in order' "$(fjqctl bpf shape.bpf.o width=20000 depth=1)" '20001 0'
is 'a join, on kernel threads' \
	"$(fjqctl bpf --kernel-threads shape.bpf.o width=3 depth=8 join=1)" '9841 0'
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
is 'Ctrl-C ends an endless tree' "$(interrupted --kernel-threads shape.bpf.o depth=60)" 130
is 'and one on lent threads' "$(interrupted shape.bpf.o width=$forever depth=1)" 130
is 'and a range on them' "$(interrupted span.bpf.o end=$forever)" 130
is 'and one that goes in order' "$(interrupted map.bpf.o end=$forever)" 130
fjqctl bpf-pin shape.bpf.o $pins/endless depth=60
is "a job outlives its program's descriptor" "$(./bpf-lifetime $pins/endless)" 'Operation canceled'
echo 0 >/proc/sys/kernel/bpf_stats_enabled

# An ordinary user.

chmod 666 /dev/fjq
cp span.bpf.o bpf-lifetime /tmp
chmod 755 /tmp/span.bpf.o /tmp/bpf-lifetime
fjqctl bpf-pin widths.bpf.o $pins/widths
fjqctl bpf-pin leaf.bpf.o $pins/leaf
fails "a user may not run root's pin" 1 'another user can open' \
	as_nobody "fjqctl bpf $pins/span end=1"
chown 65534 $pins/span $pins/widths $pins/leaf
is 'every call acts as the user who owns the pin' \
	"$(as_nobody "fjqctl bpf $pins/span end=100000")" '0 100000 0 6553400000'
is 'who gets its result by type too' "$(as_nobody "fjqctl bpf $pins/widths end=0")" "$widths"
fails "root's jobs do not go through that user's pin" 1 'another user can open' \
	fjqctl bpf $pins/span end=1
chmod 660 $pins/widths
fails 'a pin that a group shares' 1 'pin a copy for you' as_nobody "fjqctl bpf $pins/widths end=0"
fails 'a second pin of one program' 2 'pinned already' fjqctl bpf-pin $pins/lines $pins/again
fails "a user may not use the kernel's threads" 1 CAP_SYS_ADMIN \
	as_nobody "fjqctl bpf --kernel-threads $pins/span end=1"
echo 0 >$lent_only
fails 'not even where other operations may' 1 'BPF runs only on lent threads' \
	as_nobody "/tmp/bpf-lifetime $pins/leaf"
echo 1 >$lent_only
fails 'a user may not load a program' 1 'CAP_BPF' as_nobody 'fjqctl bpf /tmp/span.bpf.o end=1'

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

rm $pins/lines $pins/search $pins/span $pins/turns $pins/widths $pins/leaf
is 'no job or refusal has kept a program' "$(soon none_left && echo none)" none
