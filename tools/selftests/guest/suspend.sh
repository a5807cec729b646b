# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Suspending, as far as the freezer, with device jobs in flight.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 3

insmod fjq_test_ops.ko
echo 1 >/sys/module/suspend/parameters/pm_test_delay
echo freezer >/sys/power/pm_test
./selftests held >ran &
soon grep -qx 2 /sys/module/fjq_test_ops/refcnt
# "hold" is not resumable, so a lent thread could not leave it to be frozen.
printf abcd | fjqctl --kernel-threads run hold data=- >waited &
soon grep -qx 3 /sys/module/fjq_test_ops/refcnt
is 'suspend with jobs in flight' "$(echo freeze >/sys/power/state && echo resumed)" resumed
echo 1 >/sys/module/fjq_test_ops/parameters/gate
wait
is 'they finish afterwards' "$(cat waited)" xxxx
is 'and so does FJQ_IOC_RUN' "$(xargs <ran)" '1..1 ok - a_run_outlasts_a_suspend'
