# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Fail in turn each allocation of the thread that runs a group, or a pipeline.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 4

results=/sys/module/fjq_faulty/parameters

let_any_allocation_fail
for what in group pipeline; do
	insmod fjq_faulty.ko fault=starved_$what
	is "a $what without memory loses nothing" "$(cat $results/status)" 0
	is 'and met more than one failure' $(($(cat $results/refusals) > 1)) 1
	rmmod fjq_faulty
done
