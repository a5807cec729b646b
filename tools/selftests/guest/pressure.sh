# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Memory runs out while no thread can be made, and only a reclaim queue can free any.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 6

results=/sys/module/fjq_shrinker/parameters
failslab=/sys/kernel/debug/failslab

workers_asleep() {
	[ "$(cat $results/asleep)" -ge 2 ]
}

# With no pages to reclaim but a shrinker's, the kernel kills as soon as one pass leaves it below a
# watermark, however much that freed.  So the watermarks must not jump.
echo 0 >/proc/sys/vm/watermark_boost_factor
insmod fjq_shrinker.ko
# Process 2 is kthreadd, which makes every kernel thread.
let_any_allocation_fail
echo 1 >/proc/2/make-it-fail
echo 1 >$failslab/task-filter
echo -1 >$failslab/times
echo 100 >$failslab/probability

echo 1 >$results/armed
is "the pool's workers are asleep" "$(soon workers_asleep && echo asleep)" asleep
is 'a file of 96 MiB fits' \
	"$(dd if=/dev/zero of=/tmp/big bs=1M count=96 2>/dev/null && stat -c %s /tmp/big)" 100663296
is 'since the shrinker freed over 64 MiB' $(($(cat $results/freed) > 16384)) 1
is 'each flush waited for the whole loop' "$(cat $results/missed)" 0
is 'no thread could be had meanwhile' $(($(cat $results/asleep) < 8)) 1

echo 0 >$failslab/probability
rm /tmp/big
is 'the pool recovers' "$(soon grep -qx 64 $results/asleep && rmmod fjq_shrinker && echo gone)" gone
