# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Usage: flood.sh SPAWNS
#
# One task spawns more than fits in memory, and does the work itself when it is refused.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 4

for trial in flood lone_flood; do
	is "$trial: each of $1 tasks runs once" \
		"$(insmod fjq_trial.ko trial=$trial spawns="$1" && echo ran)" ran
	refusals=$(cat /sys/module/fjq_trial/parameters/refusals)
	rmmod fjq_trial
done
is 'the lone producer was refused' $((refusals > 0)) 1
is 'nothing was killed' "$(dmesg | grep -c -i 'oom-killer')" 0
