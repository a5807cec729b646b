# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# fjqctl sum, scan and sort, against GNU sort and bc.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 32

head -c 24000 /dev/urandom >raw
od -An -v -td8 -w8 raw | tr -d ' ' >numbers
/usr/bin/sort -n numbers >sorted
is 'sort agrees with sort -n' "$(fjqctl sort numbers)" "$(cat sorted)"
is 'sort merges files' "$(echo 2 | fjqctl sort sorted - | wc -l)" 3001
want="count=3000 sum=$(paste -sd+ numbers | bc) min=$(head -n1 sorted) max=$(tail -n1 sorted)"
is 'sum agrees with bc' "$(fjqctl sum <numbers)" "$want"
is 'sum of a raw array' "$(fjqctl sum --binary s64 raw)" "$want"
is 'sort of a raw array' "$(fjqctl sort --binary=u32 raw | od -An -v -tu4 -w4)" \
	"$(od -An -v -tu4 -w4 raw | /usr/bin/sort -n)"
is 'scan agrees with awk' "$(seq -- -50 2000 | fjqctl scan)" \
	"$(seq -- -50 2000 | awk '{ print total += $1 }')"
is 'no numbers' "$(fjqctl sum </dev/null; fjqctl sort </dev/null; fjqctl scan </dev/null)" \
	'count=0 sum=0'
is 'the extremes' "$(printf '9223372036854775807\n-9223372036854775808\n' | fjqctl sum)" \
	'count=2 sum=-1 min=-9223372036854775808 max=9223372036854775807'
is 'JSON' "$(seq 3 | fjqctl scan --json)" '{"op": "scan", "data": [1, 3, 6]}'
matches 'sums of several files' "$(fjqctl sum sorted numbers)" '*  sorted*  numbers'
chmod 666 /dev/fjq
is "a user's array need not fit ulimit -l" \
	"$(as_nobody 'ulimit -l 64; seq 40000 -1 1 | /usr/bin/fjqctl sort' | sha256sum)" \
	"$(seq 40000 | sha256sum)"

for text in '3\r\n-1\r\n20\r\n' '\n3\n\n \n-1\n20\n\n' '  3\t\n\t-1 \r\n20 ' '+3\n-01\n+20' \
	    '\357\273\2773\n-1\n20\n'; do
	# shellcheck disable=SC2059
	is "as people save it: $text" "$(printf "$text" | fjqctl sort | xargs)" '-1 3 20'
done

# refused LINE WORDS
refused() {
	# shellcheck disable=SC2059
	printf "1\n\n$1\n4\n" >bad
	fails "refuses $1" 1 "bad: line 3: *$2" fjqctl sort bad
}

refused 9223372036854775808 '64-bit'
refused -9223372036854775809 '64-bit'
refused 1.5 'whole number'
refused 1,000 'whole number'
refused '1 2' 'one a line'
refused 0x10 'more text'
refused total 'not a decimal'
refused - 'sign'
refused '- 1' 'not a decimal'
refused '1\r2' 'carriage return'
refused '\342\210\2221' 'not ASCII'
refused '\377\3761' 'UTF-8'
fails 'refuses endless zeros at once' 1 'line 1' sh -c 'fjqctl sum </dev/zero'
fails 'a total that does not fit' 1 '64 bits' sh -c 'seq 2 | sed s/.*/9223372036854775807/ | fjqctl scan'
fails 'part of an integer' 1 'whole number' sh -c 'printf 12345 | fjqctl sort --binary=s32'
fails 'a wrong type' 2 's32' fjqctl sum --binary=float raw
