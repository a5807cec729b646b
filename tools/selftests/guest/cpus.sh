# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# CPUs that come and go, or are set aside.  Boot with three, and isolcpus=2.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"
# shellcheck source=tools/selftests/guest/homes.sh
. "${0%/*}/homes.sh"

plan 8

cpu=/sys/devices/system/cpu

digest() {
	fjqctl verity --kernel-threads data
}

# openzfs/zfs#8908
is 'no worker on an isolated CPU' "$(allowed)" '0 1'

head -c 4000000 /dev/urandom >data
want=$(fsverity digest data)
for _ in 1 2 3 4 5 6 7 8; do digest; done >digests &
for _ in 1 2 3 4; do fjqctl verity data; done >lent &
for _ in 1 2 3; do
	echo 0 >$cpu/cpu1/online
	echo 1 >$cpu/cpu1/online
done
wait
is 'hotplug in the middle of jobs' "$(uniq -c digests | xargs)" "8 $want"
is 'and of those on lent threads' "$(uniq -c lent | xargs)" "4 $want"
homes 'a worker goes home again' '0 1'

# JDK-8274349
echo 0 >$cpu/cpu1/online
echo 0 >$cpu/cpu2/online
is 'one CPU is enough' "$(digest)" "$want"
echo 1 >/sys/kernel/fjq/dev/cpus
is "even if it is not the pool's" "$(digest)" "$want"
reload cpus=0-1
is 'loading with CPUs offline' "$(digest)" "$want"
echo 1 >$cpu/cpu1/online
homes 'and bringing one online' '0 1'
