# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Parameters, sysfs, debugfs, the stall warning, top and trace.  It needs two CPUs.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"
# shellcheck source=tools/selftests/guest/homes.sh
. "${0%/*}/homes.sh"

pool=/sys/kernel/fjq/dev
workers=/sys/kernel/debug/fjq/workers
queues=/sys/kernel/debug/fjq/queues

plan 40

# No job has run yet, so there is no spare.
matches 'threads show their pool and CPU' "$(ps)" '*fjq-common/0*fjq-common/1*fjq-dev/0*fjq-dev/1*'
is "a queue's backlog" "$(cat /sys/kernel/fjq/common/backlog/*)" 0
is 'the settings' "$(cd $pool && cat cpus nice workers spares max_spares keep_alive_ms queued \
	max_queued when_full oldest_first | xargs)" '0-1 0 2 0 1024 5000 0 0 refuse 0'
jobs=$(cat $pool/stats/job)
fjqctl crc32c --kernel-threads /init >/dev/null
is 'the counters' "$(cat $pool/stats/job)" $((jobs + 1))
is 'their names' "$(cd $pool/stats && echo *)" "ask block force handoff help_chain help_thief \
idle_sleep invoke ipi job job_steal join_deep join_done join_sleep join_stolen join_top offer \
pool_lock pop spill steal steal_attempt"
homes 'workers are pinned' '0 1'
echo 1 >$pool/cpus
homes 'changing cpus' '1 1'
is 'a job after that' "$(seq 3 | fjqctl scan --kernel-threads | xargs)" '1 3 6'
echo 0-1 >$pool/cpus
echo 5 >$pool/nice
is 'changing nice' "$(worker_files stat | xargs cut -d" " -f19 | xargs)" '5 5'
echo 3 >$pool/max_spares
is 'changing max_spares' "$(cat $pool/max_spares)" 3
for wrong in 'nice 20' 'nice x' 'max_spares 2049' 'max_spares -1' 'cpus x' 'cpus '; do
	fails "refuses $wrong" 1 'Invalid' sh -c "echo ${wrong#* } >$pool/${wrong% *}"
done

rmmod fjq
for wrong in nice=20 workers=9000 max_spares=4000 cpus=x; do
	fails "refuses $wrong" 22 '' insmod /fjq.ko $wrong
	matches "and says why" "$(dmesg | tail -n1)" "*fjq: *${wrong%=*}*"
done
# They would take most of this guest's 1 GiB.
fails 'refuses workers=8192' 12 '' insmod /fjq.ko workers=8192
matches 'and says why' "$(dmesg | tail -n1)" '*fjq: *8192 workers*memory*'
insmod /fjq.ko cpus=1 workers=3 nice=-1 max_spares=0 keep_alive_ms=7
is 'the parameters' "$(cd $pool && cat cpus workers nice max_spares keep_alive_ms | xargs)" '1 3 -1 0 7'

reload stall_seconds=1
insmod fjq_test_ops.ko
# This one starts first, so the watchdog has had as long to suspect it as the stuck one.
insmod fjq_faulty.ko fault=loop_elsewhere &
looping=$(soon grep -q '^faulty .*caller' $workers && echo looping)
fjqctl run --kernel-threads hold deaf=1 &
is 'a stuck job is named' "$(soon logged 'hold_run.*stuck' && echo named)" named
is 'one that loops in another pool is not' "$looping $(dmesg | grep -c 'has been stuck')" 'looping 1'
echo 1 >/sys/module/fjq_faulty/parameters/stop
matches 'debugfs shows what runs' "$(cat $workers)" '*dev * worker * run * hold_run*'
echo 1 >/sys/module/fjq_test_ops/parameters/gate
wait
rmmod fjq_test_ops fjq_faulty
reload

truncate -s 1000G endless
fjqctl verity --kernel-threads endless &
soon grep -q 'verity_span_run' $workers
matches 'top' "$(fjqctl top --count 1 --interval 200)" 'POOL*LOAD%*QUEUE*STEALS/S*dev * run *verity*'
matches 'top as JSON' "$(fjqctl top --json --count 1 --interval 10)" '*"state": "run", "load": *'
kill $!
wait 2>/dev/null

is 'top lists the queues' "$(fjqctl top --json --count 1 --interval 10 |
	jq -r 'select(.kind == "queue" and .pool == "common") | [.name, .max_active] | @tsv')" \
	"$(awk '$1 == "common" { print $2 "\t" $5 }' $queues)"
printf 'pool queue queued active max_active\ncommon a"b 12 3 4\n' >backlog
mount -o bind backlog $queues
is 'with the backlog of each' "$(fjqctl top --count 1 --interval 10 | tail -n2 | tr -s ' ')" \
	'POOL QUEUE QUEUED ACTIVE MAX_ACTIVE
common a"b 12 3 4'
is 'and as JSON' "$(fjqctl top --json --count 1 --interval 10 | tail -n1)" \
	'{"pool": "common", "kind": "queue", "name": "a\"b", "queued": 12, "active": 3, "max_active": 4}'
umount $queues

truncate -s 16M some
fjqctl trace -o 'a trace' -- sh -c 'fjqctl verity --kernel-threads some; exit 3' >/dev/null 2>&1
is "trace passes on the command's status" $? 3
is 'the trace has slices, and an arrow for each steal' "$(jq -c '.traceEvents | [
	(map(select(.ph == "B")) | length) - (map(select(.ph == "E")) | length) <= 1,
	(map(select(.ph == "f")) | length) > 0,
	(map(select(.ph == "s")) | length) + 1 == (map(select(.ph == "B")) | length),
	map(select(.ph == "s") | .ts) == map(select(.name == "stolen") | .ts),
	any(.name == "submit"), any(.name == "wake")]' 'a trace')" '[true,true,true,true,true,true]'
is 'the tracepoints' "$(cd /sys/kernel/tracing/events/fjq && echo fjq_* | sed s/fjq_//g)" \
	'block complete help queue_work sleep spare steal submit task_end task_start wake'
fails 'tracing nothing' 127 'No such file' fjqctl trace -- nothing
is 'trace tidies up' "$(find /sys/kernel/tracing/instances | wc -l)" 1
