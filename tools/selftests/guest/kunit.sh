# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Usage: kunit.sh SUITE...
#
# Run those suites of fjq_kunit.ko, and turn the kernel's log into TAP as it is written.  prove
# does not read KUnit's nested results, so each case and each suite becomes a result of its own,
# and the plan is the sum of KUnit's plans.

END='fjq-kunit: the end'

{
	status=0
	for suite; do
		printf %s "fjq-$suite" >/sys/module/kunit/parameters/filter_glob &&
			insmod fjq_kunit.ko && rmmod fjq_kunit || status=1
		dmesg | grep -q "Subtest: fjq-${suite%%.*}" || status=1
	done
	echo "$END" >/dev/kmsg
	exit $status
} &

planned=0
while IFS= read -r line; do
	line=${line#*] }
	line=${line#"${line%%[! ]*}"}
	case $line in
	"$END") break ;;
	1..*) planned=$((planned + ${line#1..})) ;;
	'ok '*) echo "ok - ${line#ok * }" ;;
	'not ok '*) echo "not ok - ${line#not ok * }" ;;
	*FAILED*|*xpected*|*' == '*|*'never true'*|*work/span*|*'own node'*)
		# Macros make some of these very long, and the values are at the end.
		[ ${#line} -le 160 ] || line=...$(printf %s "$line" | tail -c 100)
		echo "# ${line#\# }" ;;
	esac
done </proc/kmsg
# To prove, a plan of none means that all was skipped, which passes.
[ $planned = 0 ] || echo "1..$planned"
wait $!
