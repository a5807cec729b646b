# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For tests that are shell scripts.  Each check prints one line of TAP.

# plan COUNT: say first how many checks will follow, so that a missing one is a failure.
plan() {
	echo "1..$1"
}

# is TITLE GOT WANT
is() {
	if [ "$2" = "$3" ] && [ -n "$3" ]; then
		printf 'ok - %s\n' "$1"
	else
		printf 'got: %s\nwanted: %s\n' "$2" "$3" | head -n 20 | sed 's/^/# /'
		printf 'not ok - %s\n' "$1"
	fi
}

# matches TITLE GOT PATTERN
matches() {
	# shellcheck disable=SC2254
	case $2 in
	$3) printf 'ok - %s\n' "$1" ;;
	*) is "$1" "$2" "something like $3" ;;
	esac
}

# fails TITLE STATUS WORDS COMMAND...: it exits so, and its complaint has those words.
fails() {
	local title=$1 status=$2 words=$3 complaint

	shift 3
	complaint=$("$@" 2>&1 >/dev/null)
	matches "$title" "$?: $complaint" "$status: *$words*"
}

# soon COMMAND...: wait until it succeeds, for a minute at most.
soon() {
	local tries=600

	until "$@"; do
		[ $((tries -= 1)) != 0 ] || return 1
		sleep 0.1
	done
}

logged() {
	dmesg | grep -q "$1"
}

reload() {
	rmmod fjq && insmod /fjq.ko "$@"
}

as_nobody() {
	mkdir -p /etc
	echo nobody:x:65534:65534::/:/bin/sh >/etc/passwd
	su nobody -c "$1"
}

# worker_files NAME: that file in /proc of each worker of the device's pool.
worker_files() {
	awk -v name="$1" '$1 == "dev" && $3 == "worker" { print "/proc/" $4 "/" name }' \
		/sys/kernel/debug/fjq/workers
}

# The CPUs that each of them may run on.
allowed() {
	worker_files status | xargs sed -n 's/Cpus_allowed_list://p' | xargs
}

# By default, fault injection spares every allocation that may sleep.
let_any_allocation_fail() {
	local kind

	for kind in failslab fail_page_alloc; do
		echo 0 >/sys/kernel/debug/$kind/ignore-gfp-wait
		echo 0 >/sys/kernel/debug/$kind/verbose
	done
}
