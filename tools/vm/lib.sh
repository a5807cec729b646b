# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What every script of the test rig shares.  Source it.

set -euo pipefail
shopt -s inherit_errexit

vm=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
top=${vm%/tools/vm}
cache=${FJQ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fjq}
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf 'fjq: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit 125
}

# need TOOL...
need() {
	local tool

	for tool; do
		command -v "$tool" >/dev/null ||
			die "$tool is missing: install it (on Debian, tools/vm/setup does)"
	done
}

# /dev/kvm can be there and open, yet not work.
have_kvm() {
	[ -w /dev/kvm ] && grep -Eqw 'vmx|svm' /proc/cpuinfo
}

# Print a short key that stands for standard input.
key() {
	sha256sum | cut -c1-12
}

# lock DIR: keep other runs out of DIR until this shell ends.
lock() {
	mkdir -p "$1"
	exec {lock_fd}>"$1/.lock"
	flock "$lock_fd"
}

# step TITLE COMMAND...: run COMMAND, and show its output only if it fails.
# One that takes a while reports its progress every ten seconds.
step() {
	local title=$1 log start=$SECONDS ticker status=0

	shift
	log=$(mktemp)
	(
		pause=2
		while read -rt $pause || [ $? -gt 128 ]; do
			say "$title ($((SECONDS - start)) s) $(tail -n1 "$log" | cut -c1-50)"
			pause=10
		done
	) < <("$@" 3>&1 >"$log" 2>&1 </dev/null || echo $? >"$log.failed") &
	ticker=$!
	wait "$ticker"
	if [ -e "$log.failed" ]; then
		status=1
		tail -n 60 "$log" >&2
	fi
	rm -f "$log" "$log.failed"
	[ $status = 0 ] || die "$title failed"
}

# run_prove PROGRAM TEST...: "PROGRAM TEST" prints TAP.  prove fails a test that has a
# "not ok", has no plan, gives more or fewer results than it planned, or exits with an error.
run_prove() {
	need prove
	cd "$(dirname "$1")"
	prove --norc --timer --failures --comments ${VERBOSE:+--verbose} \
		--jobs "${JOBS:-$(nproc)}" --exec "./${1##*/}" "${@:2}"
}

# tap NAME COMMAND...: run a COMMAND that prints TAP.  If it fails, add a line that gives
# the rig's reason, since a program that was killed cannot say so itself.
tap() {
	local errors reason status=0

	errors=$(mktemp)
	{ "${@:2}" 2>&1 >&3 3>&- | tee "$errors" >&2; } 3>&1 || status=$?
	reason="ended with status $status"
	[ $status != 125 ] || reason=$(sed -n 's/^fjq: //p' "$errors" | tail -n1)
	rm "$errors"
	[ $status = 0 ] || printf '\nnot ok - %s: %s\n' "$1" "$reason"
	return $status
}
