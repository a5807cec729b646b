// SPDX-License-Identifier: GPL-2.0

#include "request.h"

const char * const way_names[NR_WAYS] = { "percpu", "unbound", "in-turn", "job", "work" };

static void request_peer(struct work_struct *work)
{
	struct request *request = container_of(work, struct request, peer);

	request->run(NULL, request);
	request->end(request);
}

static void request_work(struct fjq_worker *w, struct fjq_work *work)
{
	struct request *request = container_of(work, struct request, work);

	request->run(w, request);
	request->end(request);
}

static int request_task(struct fjq_worker *w, struct fjq_task *task)
{
	struct request *request = container_of(task, struct request, task);

	request->run(w, request);
	return 0;
}

static void request_done(struct fjq_job *job, int status)
{
	struct request *request = container_of(job, struct request, job);

	WARN_ON_ONCE(status);
	request->end(request);
}

static unsigned int next_turn(unsigned int *last_cpu)
{
	*last_cpu = cpumask_next(*last_cpu, cpu_online_mask);
	if (*last_cpu >= nr_cpu_ids)
		*last_cpu = cpumask_first(cpu_online_mask);
	return *last_cpu;
}

/*
 * From any context.  The item is initialised each time, as a driver's would be for each I/O.
 * @last_cpu is the submitter's own note of whose turn it was.
 */
void request_start(struct request *request, enum way way, unsigned int *last_cpu)
{
	switch (way) {
	case BY_JOB:
		fjq_task_init(&request->task, request_task);
		fjq_job_init(&request->job, &request->task, request_done);
		WARN_ON_ONCE(fjq_queue_job(shared_queue, &request->job));
		break;
	case BY_WORK:
		fjq_init_work(&request->work, request_work);
		WARN_ON_ONCE(!fjq_queue_work(shared_queue, &request->work));
		break;
	default:
		INIT_WORK(&request->peer, request_peer);
		WARN_ON_ONCE(!queue_work_on(way == BY_TURNS ? next_turn(last_cpu) : WORK_CPU_UNBOUND,
					    queues[way == BY_UNBOUND ? UNBOUND : PERCPU],
					    &request->peer));
	}
}

/* Wait until every started request's @end has returned. */
void request_flush(enum way way)
{
	if (way < NR_PEERS)
		flush_workqueue(queues[way == BY_UNBOUND ? UNBOUND : PERCPU]);
	else
		fjq_queue_flush(shared_queue);
}
