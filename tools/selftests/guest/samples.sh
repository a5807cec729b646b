# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The samples, and fjqctl run on the operations of one.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 19

insmod fjq_client.ko && rmmod fjq_client
matches 'the client' "$(dmesg)" '*fjq_client: 78498 primes below 1000000*'
# oneTBB#371: it is unloaded with its job in flight.
insmod fjq_tour.ko && rmmod fjq_tour
matches 'the tour' "$(dmesg)" '*sum 4999950000, median 50000*the nap ended with 0*'
printf hello >hello
is 'the program' "$(./digest hello)" "$(fsverity digest --compact hello)"

fails 'an operation that is not loaded' 1 'load its module' fjqctl run fib
insmod fjq_sample_ops.ko
matches 'ops' "$(fjqctl ops)" '*verity*salt=FILE*optional*nqueens*n=NUMBER*1 to 24*gives solutions*'
matches 'ops as JSON' "$(fjqctl ops --json)" '*{"name": "fib", *"max": 93, "default": 30}]*'
is 'fib' "$(fjqctl run fib n=25; fjqctl run fib 0; fjqctl run fib --json)" 'fib=75025
fib=0
{"op": "fib", "fib": 832040}'
is 'nqueens' "$(for n in 1 2 8 9 10 11 12; do fjqctl run nqueens $n; done | cut -d= -f2 | xargs)" \
	'1 0 92 352 724 2680 14200'
for completers in 0 1; do
	is "UTS T1, completers=$completers" "$(fjqctl run uts tree=1 completers=$completers)" \
		'nodes=4130071 leaves=3305118'
	# Its joins are 1,572 deep, which takes the stacks of the kernel's spare threads.
	is "UTS T3, completers=$completers" \
		"$(fjqctl run --kernel-threads uts tree=3 completers=$completers)" \
		'nodes=4112897 leaves=3599034'
done
printf '\1\2' >salt
is 'run with named buffers' "$(fjqctl run verity salt=salt hash=2 data=hello)" \
	"digest=$(fsverity digest --compact --hash-alg=sha512 --salt=0102 hello)"
is 'run in place' "$(printf ddddccccbbbb | fjqctl run sort type=1)" bbbbccccdddd
fails 'an argument out of range' 1 'from 0 to 93' fjqctl run fib 94
fails 'an unknown argument' 2 "no argument 'm'" fjqctl run fib m=3
fails 'too many arguments' 2 'too many' fjqctl run fib 1 2

for op in 'fib 93' 'nqueens 24'; do
	# shellcheck disable=SC2086
	timeout 1 fjqctl run $op
	is "$op is cancelled" "$(soon rmmod fjq_sample_ops 2>/dev/null && echo gone)" gone
	insmod fjq_sample_ops.ko
done 2>/dev/null
rmmod fjq_sample_ops
