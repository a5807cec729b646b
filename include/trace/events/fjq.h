/* SPDX-License-Identifier: GPL-2.0 */
/* All are on slow paths: a task that is not stolen leaves no trace. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM fjq

#if !defined(_TRACE_FJQ_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_FJQ_H

#include <linux/fjq/job.h>
#include <linux/fjq/pool.h>
#include <linux/tracepoint.h>

TRACE_EVENT(fjq_submit,
	TP_PROTO(const char *pool, struct fjq_job *job, const void *fn),
	TP_ARGS(pool, job, fn),
	TP_STRUCT__entry(
		__array(char, pool, FJQ_POOL_NAME_LEN)
		__field(void *, job)
		__field(void *, fn)
	),
	TP_fast_assign(
		strscpy_pad(__entry->pool, pool, FJQ_POOL_NAME_LEN);
		__entry->job = job;
		__entry->fn = (void *)fn;
	),
	TP_printk("pool=%s job=%p fn=%ps", __entry->pool, __entry->job, __entry->fn)
);

TRACE_EVENT(fjq_queue_work,
	TP_PROTO(const char *queue, struct fjq_work *work),
	TP_ARGS(queue, work),
	TP_STRUCT__entry(
		__array(char, queue, FJQ_POOL_NAME_LEN)
		__field(void *, work)
		__field(void *, fn)
	),
	TP_fast_assign(
		strscpy_pad(__entry->queue, queue, FJQ_POOL_NAME_LEN);
		__entry->work = work;
		__entry->fn = work->fn;
	),
	TP_printk("queue=%s work=%p fn=%ps", __entry->queue, __entry->work, __entry->fn)
);

TRACE_EVENT(fjq_complete,
	TP_PROTO(struct fjq_job *job, int status),
	TP_ARGS(job, status),
	TP_STRUCT__entry(
		__field(void *, job)
		__field(int, status)
	),
	TP_fast_assign(
		__entry->job = job;
		__entry->status = status;
	),
	TP_printk("job=%p status=%d", __entry->job, __entry->status)
);

/* A work item, a root, or a task that came from another thread. */
TRACE_EVENT(fjq_task_start,
	TP_PROTO(unsigned int worker, const void *fn),
	TP_ARGS(worker, fn),
	TP_STRUCT__entry(
		__field(unsigned int, worker)
		__field(const void *, fn)
	),
	TP_fast_assign(
		__entry->worker = worker;
		__entry->fn = fn;
	),
	TP_printk("worker=%u fn=%ps", __entry->worker, __entry->fn)
);

DECLARE_EVENT_CLASS(fjq_theft,
	TP_PROTO(unsigned int worker, unsigned int victim, pid_t victim_pid, const void *fn),
	TP_ARGS(worker, victim, victim_pid, fn),
	TP_STRUCT__entry(
		__field(unsigned int, worker)
		__field(unsigned int, victim)
		__field(pid_t, victim_pid)
		__field(const void *, fn)
	),
	TP_fast_assign(
		__entry->worker = worker;
		__entry->victim = victim;
		__entry->victim_pid = victim_pid;
		__entry->fn = fn;
	),
	TP_printk("worker=%u victim=%u victim_pid=%d fn=%ps", __entry->worker, __entry->victim,
		  __entry->victim_pid, __entry->fn)
);

/* By a free worker. */
DEFINE_EVENT(fjq_theft, fjq_steal,
	TP_PROTO(unsigned int worker, unsigned int victim, pid_t victim_pid, const void *fn),
	TP_ARGS(worker, victim, victim_pid, fn)
);

/* By a join. */
DEFINE_EVENT(fjq_theft, fjq_help,
	TP_PROTO(unsigned int worker, unsigned int victim, pid_t victim_pid, const void *fn),
	TP_ARGS(worker, victim, victim_pid, fn)
);

DECLARE_EVENT_CLASS(fjq_worker,
	TP_PROTO(unsigned int worker),
	TP_ARGS(worker),
	TP_STRUCT__entry(
		__field(unsigned int, worker)
	),
	TP_fast_assign(
		__entry->worker = worker;
	),
	TP_printk("worker=%u", __entry->worker)
);

DEFINE_EVENT(fjq_worker, fjq_task_end, TP_PROTO(unsigned int worker), TP_ARGS(worker));
DEFINE_EVENT(fjq_worker, fjq_sleep, TP_PROTO(unsigned int worker), TP_ARGS(worker));
DEFINE_EVENT(fjq_worker, fjq_wake, TP_PROTO(unsigned int worker), TP_ARGS(worker));
DEFINE_EVENT(fjq_worker, fjq_block, TP_PROTO(unsigned int worker), TP_ARGS(worker));

TRACE_EVENT(fjq_spare,
	TP_PROTO(unsigned int worker, const char *errand),
	TP_ARGS(worker, errand),
	TP_STRUCT__entry(
		__field(unsigned int, worker)
		__array(char, errand, 12)
	),
	TP_fast_assign(
		__entry->worker = worker;
		strscpy_pad(__entry->errand, errand, sizeof(__entry->errand));
	),
	TP_printk("worker=%u errand=%s", __entry->worker, __entry->errand)
);

#endif /* _TRACE_FJQ_H */

#include <trace/define_trace.h>
