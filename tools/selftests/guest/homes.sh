# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the scripts that check where workers may run.  Source it after lib.sh.

# at_home PATTERN: do the CPUs that the device's workers may run on match that?
at_home() {
	# shellcheck disable=SC2254
	case $(allowed) in
	$1) ;;
	*) return 1 ;;
	esac
}

# homes TITLE PATTERN: a busy worker may roam, and goes home a moment after it runs out of work.
homes() {
	soon at_home "$2"
	matches "$1" "$(allowed)" "$2"
}
