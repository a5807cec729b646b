# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# All that the release's ./fjq.ko shows to the outside is still there in today's /fjq.ko,
# but for what ./breaks lists.

# shellcheck source=tools/selftests/guest/lib.sh
. ./lib.sh

KINDS='exports ioctls parameters tracepoints sysfs'

plan 5

list() {
	case $1 in
	# Names that begin with two underscores serve the inline paths, and are not promised.
	exports) sed -n 's/.* __ksymtab_\(fjq_[a-z0-9_]*\).*/\1/p' /proc/kallsyms ;;
	ioctls) ./ioctls ;;
	parameters) stat -c '%n %a' /sys/module/fjq/parameters/* ;;
	tracepoints) grep -o 'field:[^;]*' /sys/kernel/tracing/events/fjq/*/format ;;
	sysfs) find /sys/kernel/fjq -type f -exec stat -c '%n %a' {} + ;;
	esac
}

grep -v '^#' breaks | grep . >allowed
for kind in $KINDS; do
	list "$kind" >"$kind.new"
done
rmmod fjq && insmod fjq.ko || exit
for kind in $KINDS; do
	list "$kind" >"$kind.old"
	# An empty list would pass whatever had gone.
	[ -s "$kind.old" ] || echo "the release seems to have none" >"$kind.old"
	is "none of the $kind has gone" \
		"$(grep -Fxvf "$kind.new" "$kind.old" | grep -Fxvf allowed || echo none)" none
done
