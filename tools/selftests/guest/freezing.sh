# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Suspending, as far as the freezer, with a freezable queue busy.  The kernel's log is the clock.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 5

# runs_while_frozen KIND: how many steps that kind of item logged.
runs_while_frozen() {
	dmesg | sed -n '/suspend debug: Waiting/,/OOM killer enabled/p' | grep -c "$1 item runs"
}

runs_after_thaw() {
	dmesg | sed -n '/PM: suspend exit/,$p' | grep -q 'freezable item runs'
}

echo 2 >/sys/module/suspend/parameters/pm_test_delay
echo freezer >/sys/power/pm_test
insmod fjq_trial.ko trial=tickers
soon logged 'freezable item runs'
is 'suspend with a freezable queue busy' "$(echo freeze >/sys/power/state && echo resumed)" resumed
is 'none of its items runs while frozen' "$(runs_while_frozen freezable)" 0
is "though an ordinary queue's do" $(($(runs_while_frozen ordinary) > 0)) 1
is 'they run again afterwards' "$(soon runs_after_thaw && echo again)" again
is 'and can be cancelled' "$(rmmod fjq_trial && echo gone)" gone
