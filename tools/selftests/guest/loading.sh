# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Fail in turn each allocation that kthreadd makes while fjq is loaded.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 1

let_any_allocation_fail
nth=0 wrong=0
rmmod fjq
while :; do
	echo $((nth += 1)) >/proc/2/fail-nth
	complaint=$(insmod /fjq.ko 2>&1)
	left=$(cat /proc/2/fail-nth)
	echo 0 >/proc/2/fail-nth
	if [ -e /dev/fjq ]; then
		[ "$(seq 3 | fjqctl scan --kernel-threads | xargs)" = '1 3 6' ] ||
			wrong="a wrong result at $nth"
		[ "$left" = 0 ] || break
		rmmod fjq
	elif [ -e /sys/kernel/fjq ] || grep -qs ^fjq- /proc/[0-9]*/comm; then
		wrong="something is left after: $complaint"
		break
	fi
done
is 'loading without threads' "$wrong $((nth > 4))" '0 1'
