/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The states of one delayed work item: fjq/sched/queues/work.c, lane.c, running.c and flush.c,
 * under sequential consistency.  Two callers, and the item's own runs, make CALLS calls between
 * them.  Two threads run the item, and its timer may fire at any time.  It checks that
 *
 *  - the item is in one place at most, and never runs beside itself;
 *  - a flush outlasts the run that it found, and the queueing too unless that is cancelled;
 *  - when a cancellation has waited, the item is neither queued, timed nor running;
 *  - every call returns, and the item ends up idle.
 *
 * A loop that only looks again is a wait here.  A locked section is one step, but for the start of
 * a run, whose parts other threads see without the lock.  Any thread may take from any lane, so
 * one lane stands for all.  PENDING.litmus and RAN.litmus have the barriers.
 *
 * pass: -DCALLS=4
 * fail: -DCALLS=2 -DBUG_STARTS_WHILE_RUNNING
 * fail: -DCALLS=2 -DBUG_IDLE_BEFORE_RUNNING
 * fail: -DCALLS=2 -DBUG_CLAIM_IGNORES_CANCELLERS
 * fail: -DCALLS=2 -DBUG_MOD_IGNORES_CANCELLERS
 * fail: -DCALLS=2 -DBUG_GRAB_DOES_NOT_LOOK_AGAIN
 * fail: -DCALLS=2 -DBUG_FLUSH_IGNORES_LANE
 * fail: -DCALLS=3 -DBUG_CANCEL_FORGETS_FLUSHERS
 * fail: -DCALLS=4 -DBUG_CANCEL_WAKES_FLUSHERS
 */

/* fjq_work.state */
bool pending, queued;
byte cancellers;

bool locked;			/* the seat's lock */
bool timer, firing;		/* the timer is pending; its function is running */
bool running;			/* a run is in the table */
byte calls = CALLS;

/* Sets of callers. */
#define ME	(1 << _pid)
byte work_waiters, run_waiters;
byte asleep;

/* Only the checks need these. */
bool listed;			/* the item is in the lane's list */
bool inside;			/* its function has been chosen to run, and has not returned */
byte owed_next, owed_this;	/* flushers that must outlast the next run, and this one */

#ifdef BUG_CLAIM_IGNORES_CANCELLERS
#define CLAIMABLE	(!pending)
#else
#define CLAIMABLE	(!pending && cancellers == 0)
#endif

#define OWNED		(pending && !listed && !timer && cancellers == 0)

inline lane_add()
{
	atomic { !locked -> assert(OWNED); listed = true; queued = true }
}

/* fjq_work_add_after() */
inline add_after()
{
	if
	:: lane_add()
	:: atomic { assert(OWNED); timer = true }
	fi
}

inline wake_waiters(set)
{
	asleep = asleep & ~set;
	set = 0
}

inline lane_cancel()
{
#if defined(BUG_CANCEL_WAKES_FLUSHERS)
	wake_waiters(work_waiters);
#elif !defined(BUG_CANCEL_FORGETS_FLUSHERS)
	if
	:: running -> run_waiters = run_waiters | work_waiters
	:: else -> wake_waiters(work_waiters)
	fi;
#endif
	work_waiters = 0;
	owed_next = 0;
	listed = false;
	queued = false
}

/* fjq_work_grab() */
inline grab()
{
	if
	:: atomic { timer -> timer = false }
	:: atomic { !pending -> pending = true }
	:: atomic { queued && !locked -> lane_cancel() }
#ifdef BUG_GRAB_DOES_NOT_LOOK_AGAIN
	:: pending && !queued && !timer
#endif
	fi
}

/* fjq_queue_delayed_work(), and so fjq_queue_work() */
inline queue()
{
	if
	:: atomic { CLAIMABLE -> pending = true }; add_after()
	:: !CLAIMABLE
	fi
}

/* fjq_mod_delayed_work() */
inline modify()
{
	grab();
#ifdef BUG_MOD_IGNORES_CANCELLERS
	add_after()
#else
	if
	:: cancellers > 0 -> pending = false
	:: else -> add_after()
	fi
#endif
}

#ifdef BUG_FLUSH_IGNORES_LANE
#define FINDS_LANE	false
#else
#define FINDS_LANE	queued
#endif

/* __fjq_flush_work() */
inline flush()
{
	atomic {
		owed_next = owed_next | (listed -> ME : 0);
		owed_this = owed_this | (inside -> ME : 0)
	};
	if
	:: atomic {
		FINDS_LANE && !locked;
		work_waiters = work_waiters | ME;
		asleep = asleep | ME
	   }
	:: !FINDS_LANE ->
		atomic {
			if
			:: running -> run_waiters = run_waiters | ME; asleep = asleep | ME
			:: else
			fi
		}
	fi;
	atomic { (asleep & ME) == 0 -> assert(((owed_next | owed_this) & ME) == 0) }
}

active [2] proctype caller()
{
	do
	:: atomic { calls > 0 -> calls-- };
		if
		:: queue()
		:: modify()
		:: flush()
		/* fjq_flush_delayed_work() */
		:: atomic { timer && !firing -> timer = false }; lane_add(); flush()
		/* fjq_cancel_delayed_work(), and the same with _sync */
		:: grab();
			if
			:: pending = false
			:: atomic { cancellers++; pending = false };
				flush();
				atomic { assert(!listed && !timer && !inside); cancellers-- }
			fi
		fi
	:: calls == 0 -> break
	od
}

/* fjq_work_timer() */
active proctype expiry()
{
end:	do
	:: atomic { timer -> timer = false; firing = true };
		atomic { lane_add(); firing = false }
	od
}

#ifdef BUG_STARTS_WHILE_RUNNING
#define MAY_START	(listed && !locked)
#else
#define MAY_START	(listed && !locked && !running)
#endif

/* fjq_lane_remove() and fjq_running_add() */
inline begin_run()
{
	assert(!inside);
	inside = true;
	listed = false;
	running = true;
	run_waiters = work_waiters;
	work_waiters = 0;
	owed_this = owed_next;
	owed_next = 0
}

/* fjq_inbox_serve() */
active [2] proctype thread()
{
end:	do
#ifdef BUG_IDLE_BEFORE_RUNNING
	:: atomic { MAY_START -> locked = true; pending = false; queued = false };
		atomic { begin_run(); locked = false };
#else
	:: atomic { MAY_START -> locked = true; begin_run() };
		atomic { pending = false; queued = false; locked = false };
#endif
		if
		:: atomic { calls > 0 -> calls-- };
			if
			:: queue()
			:: modify()
			fi
		:: true
		fi;
		atomic { inside = false; owed_this = 0 };
		atomic { running = false; wake_waiters(run_waiters) }
	od
}

active proctype referee()
{
	timeout -> assert(!pending && !running && cancellers == 0 && asleep == 0)
}
