// SPDX-License-Identifier: GPL-2.0
/*
 * Streams of requests, on fjq and on the three workqueue peers.
 *
 * In a closed loop each submitting CPU keeps a fixed number of requests in flight.  One that
 * ends goes back to its submitter, which starts it again.  A thread is woken for that.  An
 * interrupt comes as a disk's does: the request that ends stands for the next I/O being issued,
 * a timer fires DEVICE_US later, and if that is on another CPU, an IPI takes the completion to
 * the submitter's, as in blk_mq_complete_request().  Requests that end meanwhile share the
 * interrupt.  An irq_work would not do, since on UML it waits for the next tick.
 */

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/llist.h>
#include <linux/siphash.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>

#include "histogram.h"
#include "request.h"

#define DEVICE_US	20
/* The contenders take turns, so that a change in the host's speed hits them all. */
#define SLICES		4
#define SLICE_MS	55
#define NAP_US		100
#define SPLIT_DEPTH	128
#define SPLIT_BYTES	SZ_128K
#define BACKLOG		500
#define BACKLOG_US	100

/* A contender, and what its slices have added up to. */
struct tally {
	enum way way;
	void (*run)(struct fjq_worker *w, struct request *request);
	u64 wall_ns;
	u64 cpu_ns;
	struct histogram latency;	/* from a request's submission to its end */
};

/* S: only the submitter, which is @thread or an interrupt on @cpu, touches it during a slice. */
struct submitter {
	const struct closed_loop *loop;
	enum way way;
	unsigned int cpu;
	u64 deadline_ns;
	struct task_struct *thread;	/* NULL if interrupts submit */
	struct slot *slots;

	struct llist_head ended ____cacheline_aligned;
	struct hrtimer device;		/* started by whoever adds to an empty @ended */
	call_single_data_t ipi;

	unsigned int last_cpu ____cacheline_aligned;	/* S */
	unsigned int in_flight;		/* S */
	unsigned long started;		/* S */
	struct histogram latency;	/* S */
	struct completion drained;
};

/* It belongs to its request while that is in flight, and otherwise to the submitter. */
struct slot {
	struct request request;
	struct submitter *submitter;
	struct llist_node node;
	unsigned long serial;
	u64 submitted_ns;		/* 0 before the first time */
	u64 ended_ns;
} ____cacheline_aligned;

static void slot_end(struct request *request)
{
	struct slot *slot = container_of(request, struct slot, request);
	struct submitter *s = slot->submitter;

	slot->ended_ns = ktime_get_ns();
	if (!llist_add(&slot->node, &s->ended))
		return;
	if (s->thread)
		wake_up_process(s->thread);
	else
		hrtimer_start(&s->device, DEVICE_US * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED);
}

/* Start again the requests that have ended, until the slice is over. */
static void submitter_refill(void *submitter)
{
	struct submitter *s = submitter;
	struct llist_node *ended = llist_reverse_order(llist_del_all(&s->ended));
	struct slot *slot, *next;

	llist_for_each_entry_safe(slot, next, ended, node) {
		if (slot->submitted_ns)
			histogram_add(&s->latency, slot->ended_ns - slot->submitted_ns);
		slot->submitted_ns = ktime_get_ns();
		slot->serial = s->started++;
		if (slot->submitted_ns < s->deadline_ns)
			request_start(&slot->request, s->way, &s->last_cpu);
		else if (!--s->in_flight)
			complete(&s->drained);
	}
}

/* On the submitter's own CPU, this is a plain call. */
static enum hrtimer_restart device_interrupt(struct hrtimer *timer)
{
	struct submitter *s = container_of(timer, struct submitter, device);

	WARN_ON_ONCE(smp_call_function_single_async(s->cpu, &s->ipi));
	return HRTIMER_NORESTART;
}

static int submitter_main(void *submitter)
{
	struct submitter *s = submitter;

	while (!kthread_should_stop()) {
		submitter_refill(s);
		/* Its barrier pairs with that of llist_add() in slot_end(). */
		set_current_state(TASK_IDLE);
		if (llist_empty(&s->ended) && !kthread_should_stop())
			schedule();
		__set_current_state(TASK_RUNNING);
		cond_resched();
	}
	return 0;
}

static void submitter_init(struct submitter *s, const struct closed_loop *loop, unsigned int cpu,
			   const struct tally *tally)
{
	s->loop = loop;
	s->way = tally->way;
	s->cpu = cpu;
	s->last_cpu = cpu;
	s->in_flight = loop->depth;
	init_completion(&s->drained);
	INIT_CSD(&s->ipi, submitter_refill, s);
#ifdef FJQ_HAVE_HRTIMER_SETUP
	hrtimer_setup(&s->device, device_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
#else
	hrtimer_init(&s->device, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	s->device.function = device_interrupt;
#endif
	s->slots = must_alloc(loop->depth, sizeof(*s->slots));
	for (unsigned int i = 0; i < loop->depth; i++) {
		s->slots[i].request.run = tally->run;
		s->slots[i].request.end = slot_end;
		s->slots[i].submitter = s;
		llist_add(&s->slots[i].node, &s->ended);
	}
	if (loop->irq)
		return;
	s->thread = kthread_create(submitter_main, s, "fjq-submitter");
	if (WARN_ON(IS_ERR(s->thread)))
		s->thread = NULL;
	else
		kthread_bind(s->thread, cpu);
}

static void submitter_start(struct submitter *s, u64 deadline_ns)
{
	s->deadline_ns = deadline_ns;
	if (s->thread)
		wake_up_process(s->thread);
	else
		WARN_ON(smp_call_function_single_async(s->cpu, &s->ipi));
}

static void submitter_destroy(struct submitter *s)
{
	if (s->thread)
		kthread_stop(s->thread);
	hrtimer_cancel(&s->device);
	kvfree(s->slots);
}

static void run_slice(const struct closed_loop *loop, struct tally *tally)
{
	unsigned int count = loop->all_cpus ? num_online_cpus() : 1;
	struct submitter *all = must_alloc(count, sizeof(*all));
	struct stopwatch watch;

	for (unsigned int i = 0; i < count; i++)
		submitter_init(&all[i], loop, cpumask_nth(i, cpu_online_mask), tally);

	watch = stopwatch_start();
	/* Or the first submitter could take this CPU before the others have started. */
	preempt_disable();
	for (unsigned int i = 0; i < count; i++)
		submitter_start(&all[i], watch.wall_ns + SLICE_MS * NSEC_PER_MSEC);
	preempt_enable();
	for (unsigned int i = 0; i < count; i++)
		wait_for_completion(&all[i].drained);
	tally->wall_ns += ktime_get_ns() - watch.wall_ns;
	/* A thread that spins on after the last request counts against its own contender. */
	usleep_range(1000, 1100);
	tally->cpu_ns += stopwatch_cpu_ns(watch);

	request_flush(tally->way);
	for (unsigned int i = 0; i < count; i++) {
		submitter_destroy(&all[i]);
		histogram_merge(&tally->latency, &all[i].latency);
	}
	kvfree(all);
}

static void run_slices(const struct closed_loop *loop, struct tally *tallies, int count, int slices)
{
	for (int i = 0; i < slices * count; i++)
		run_slice(loop, &tallies[i % count]);
}

/* "ns" and "cpu" are for each request. */
static void report_tally(struct seq_file *m, const char *who, const struct tally *tally)
{
	if (WARN_ON(!tally->latency.count))
		return;
	report(m, who, "ns", tally->wall_ns, tally->latency.count);
	report(m, who, "cpu", tally->cpu_ns, tally->latency.count);
	report(m, who, "p99", histogram_percentile(&tally->latency, 99), 1);
}

static void compute(struct fjq_worker *w, struct request *request)
{
	struct slot *slot = container_of(request, struct slot, request);
	const struct closed_loop *loop = slot->submitter->loop;

	burn_us(loop->us);
	if (loop->naps && slot->serial % 10 == 9)
		usleep_range(NAP_US, NAP_US + 10);
}

/* The contender "best" is whichever peer had the highest throughput. */
void bench_closed(struct seq_file *m, long loop)
{
	struct tally *tallies = must_alloc(NR_WAYS, sizeof(*tallies)), *best = tallies;

	for (int way = 0; way < NR_WAYS; way++) {
		tallies[way].way = way;
		tallies[way].run = compute;
	}
	run_slices((const struct closed_loop *)loop, tallies, NR_WAYS, SLICES);
	for (int way = 0; way < NR_WAYS; way++) {
		struct tally *tally = &tallies[way];

		report_tally(m, way_names[way], tally);
		if (way < NR_PEERS &&
		    tally->latency.count * best->wall_ns > best->latency.count * tally->wall_ns)
			best = tally;
	}
	report_tally(m, "best", best);
	kvfree(tallies);
}

static void *split_data;

static int hash_blocks(struct fjq_worker *w, u64 start, u64 end, void *data)
{
	static const siphash_key_t key;

	for (u64 block = start; block < end; block++) {
		u64 *words = data + block * SZ_4K;

		words[0] = siphash(words, SZ_4K, &key);
	}
	return 0;
}

static void *data_of(struct request *request)
{
	struct slot *slot = container_of(request, struct slot, request);

	return split_data + (slot - slot->submitter->slots) * SPLIT_BYTES;
}

static void hash_unsplit(struct fjq_worker *w, struct request *request)
{
	hash_blocks(w, 0, SPLIT_BYTES / SZ_4K, data_of(request));
}

static void hash_split(struct fjq_worker *w, struct request *request)
{
	WARN_ON_ONCE(fjq_for(fjq_pool_of(w), 0, SPLIT_BYTES / SZ_4K, 1, hash_blocks,
			     data_of(request)));
}

/* Jobs that hash their blocks one after another, and jobs that do it in a parallel loop. */
void bench_split(struct seq_file *m, long unused)
{
	static const struct closed_loop loop = { .depth = SPLIT_DEPTH };
	struct tally *tallies = must_alloc(2, sizeof(*tallies));

	split_data = vzalloc(SPLIT_DEPTH * SPLIT_BYTES);
	if (!WARN_ON(!split_data)) {
		for (int split = 0; split < 2; split++) {
			tallies[split].way = BY_JOB;
			tallies[split].run = split ? hash_split : hash_unsplit;
		}
		run_slices(&loop, tallies, 2, 3 * SLICES);
		report_tally(m, "unsplit", &tallies[0]);
		report_tally(m, "split", &tallies[1]);
	}
	vfree(split_data);
	kvfree(tallies);
}

static void backlog_run(struct fjq_worker *w, struct request *request)
{
	burn_us(BACKLOG_US);
}

static void backlog_end(struct request *request)
{
}

static void time_backlog(unsigned int cpu, void *m)
{
	struct request *requests = must_alloc(BACKLOG, sizeof(*requests));
	u64 ns[NR_WAYS] = {};

	for (int turn = 0; turn < SLICES * NR_WAYS; turn++) {
		enum way way = turn % NR_WAYS;
		u64 start = ktime_get_ns();

		for (int i = 0; i < BACKLOG; i++) {
			requests[i].run = backlog_run;
			requests[i].end = backlog_end;
			request_start(&requests[i], way, &cpu);
		}
		request_flush(way);
		ns[way] += ktime_get_ns() - start;
	}
	for (int way = 0; way < NR_WAYS; way++)
		report(m, way_names[way], "ns", ns[way], SLICES * BACKLOG);
	kvfree(requests);
}

/* No loop here: one CPU queues all of its requests at once, and flushes them. */
void bench_backlog(struct seq_file *m, long unused)
{
	run_threads(1, true, time_backlog, m);
}
