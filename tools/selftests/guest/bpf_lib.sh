# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the tests of BPF programs share.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

# The first word of each line, on one line.
firsts() {
	cut -d' ' -f1 | xargs
}

# by_wc FILE...
by_wc() {
	local file

	for file; do wc -l <"$file"; done | xargs
}

# by_grep TEXT FILE...: the offset of the first match in each, or -1.  Only GNU's grep has -b.
by_grep() {
	local text=$1 file found

	shift
	for file; do
		found=$(/usr/bin/grep -aboF -m1 -e "$text" "$file" | head -n1)
		found=${found:--1}
		echo "${found%%:*}"
	done | xargs
}

# plant FILE OFFSET TEXT
plant() {
	printf %s "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc 2>/dev/null
}

# everywhere ARGUMENT...: did a worker on each CPU take part in "fjqctl bpf" of those?
# Its output is left in the file "out".  A CPU that the host holds up may miss a short job,
# so this tries several times.
everywhere() {
	for _ in $(seq 10); do
		fjqctl bpf --kernel-threads --stats "$@" >out 2>stats || break
		[ "$(awk '$1 ~ /^[0-9]+$/ && $2 > 0' stats | wc -l)" != "$(nproc)" ] || return 0
	done
	cat stats
	return 1
}
