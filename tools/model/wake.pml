/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq/sched/base/wake.c: a caller that makes FORKS forks and joins none, JOBS
 * submissions, and two workers, which may stay in what they run for ever.  It checks
 * that, once nothing more can happen, no work is queued while a worker is idle.
 *
 * The tick makes up for nearly any lost wake-up, and so would hide it.  Hence two modes:
 *
 * TICK=0	There is no tick, and every access is a step, in sequential consistency.
 *		So the offering bit, the doorbell and the rescans must suffice.
 * TICK=1	What relies on the tick is added.  A fork stays invisible until the caller's
 *		next barrier, or until it drains.  Forks may be lazy, and a waker may pass
 *		over a worker whose CPU a caller is using.  The caller may sleep, so the
 *		tick stops and starts.  To keep the search small, a rescan is one step.
 *
 * Left out are spares and waits for a turn (see threads.pml), how a task gets from the
 * private list to a thief (see deque.pml), sleeping joins, and forks by the workers.
 *
 * pass: -DTICK=0 -DFORKS=3 -DJOBS=0
 * pass: -DTICK=0 -DFORKS=2 -DJOBS=1
 * pass: -DTICK=0 -DFORKS=0 -DJOBS=2
 * pass: -DTICK=1 -DFORKS=2 -DJOBS=0
 * pass: -DTICK=1 -DFORKS=1 -DJOBS=1
 * fail: -DTICK=0 -DFORKS=2 -DJOBS=0 -DBUG_NO_SECOND_LOOK
 * fail: -DTICK=0 -DFORKS=2 -DJOBS=0 -DBUG_OFFER_BEFORE_CLEARING
 * fail: -DTICK=0 -DFORKS=0 -DJOBS=1 -DBUG_REST_WITHOUT_RESCAN
 * fail: -DTICK=0 -DFORKS=3 -DJOBS=0 -DBUG_STEAL_WITHOUT_RESCAN
 * fail: -DTICK=1 -DFORKS=2 -DJOBS=0 -DBUG_TICK_OFFERS_NOTHING
 * fail: -DTICK=1 -DFORKS=2 -DJOBS=0 -DBUG_TICK_IGNORES_RUNNABLE
 * fail: -DTICK=1 -DFORKS=1 -DJOBS=0 -DBUG_ONE_TICK
 */

#define WORKERS		2

#ifdef BUG_ONE_TICK
#define TICKS		1
#else
#define TICKS		2
#endif

#if TICK
#define STEP		atomic
#else
#define STEP
#endif

/* enum fjq_found */
#define NONE		0
#define SOON		1
#define ONE		2

byte idle;			/* pool->idle */
byte held = WORKERS;		/* pool->turns.held: the workers start awake */
bool offering;			/* the caller's bit */
bool doorbell = true;		/* the caller's FJQ_BELL_THIEF */
byte tasks, jobs;		/* queued, and visible */
byte unseen;			/* forks that are not yet visible */

#if TICK
byte ticks_left;		/* the timer is armed unless this is 0 */
bool caller_active, caller_asleep;

#define tick_request()	ticks_left = TICKS
#define activate()	atomic { caller_active = true; tick_request() }

active proctype store_buffer()
{
end:	do
	:: atomic { unseen > 0 -> unseen--; tasks++ }
	od
}
#else
#define tick_request()	skip
#define activate()	skip
#endif

/* fjq_still_offering().  Sets @offered. */
inline still_offering()
{
	if
	:: atomic { tasks > 0 -> offered = true }
	:: tasks == 0 ->
		if
		:: atomic { offering -> offering = false };
			doorbell = true;
#ifndef BUG_NO_SECOND_LOOK
			if
			:: tasks > 0 -> atomic { offering = true; offered = true }
			:: else
			fi;
#endif
			skip
		:: !offering
		fi
	fi
}

/* fjq_tasks_offered().  Sets @offered. */
inline tasks_offered()
{
	if
	:: offering -> still_offering()
	:: else
	fi
}

/* Sets @found.  Callers come and go, so any worker's CPU may be in use at any time. */
inline wake_idle_worker(free_cpu_only)
{
	atomic {
		if
		:: (idle & 1) != 0 -> idle = idle & 2; held++; found = ONE
		:: (idle & 2) != 0 -> idle = idle & 1; held++; found = ONE
		:: idle != 0 && TICK && free_cpu_only -> found = SOON
		:: idle == 0
		fi;
		offered = false
	}
}

/* fjq_pass_turn(), if a turn is free.  Sets @found. */
inline pass_free_turn(polite)
{
	if
	:: held < WORKERS ->
		if
		:: jobs > 0 -> wake_idle_worker(polite)
		:: else
		fi;
		if
		:: found == NONE -> tasks_offered()
		:: else
		fi;
		if
		:: offered -> wake_idle_worker(polite)
		:: else
		fi
	:: else
	fi
}

inline rescan(politely)
{
	STEP {
		pass_free_turn(politely);
		if
		:: atomic { found != NONE -> found = NONE; tick_request() }
		:: found == NONE
		fi
	}
}

inline doorbell_answer()
{
	activate();
#ifdef BUG_OFFER_BEFORE_CLEARING
	offering = true;
	atomic { unseen == 0 -> doorbell = false };
#else
	atomic { unseen == 0 -> doorbell = false };
	offering = true;
#endif
	STEP { pass_free_turn(true) };
	atomic { doorbell = (doorbell || found == ONE); found = NONE }
}

active proctype caller()
{
	byte forks, found;
	bool offered;

	do
#if TICK
	:: atomic { forks < FORKS -> forks++; unseen++; caller_asleep = false };
#else
	:: atomic { forks < FORKS -> forks++; tasks++ };
#endif
		if
		:: doorbell -> doorbell_answer()
#if TICK
		:: doorbell -> activate(); offering = true	/* fjq_fork_lazy() */
#endif
		:: !doorbell
		fi
#if TICK
	:: atomic { !caller_asleep && unseen == 0 -> caller_asleep = true }
	:: caller_asleep -> break
#else
	:: break
#endif
	od
}

#if JOBS
active [JOBS] proctype submitter()
{
	byte found;
	bool offered;

	jobs++;
	rescan(false);
	tick_request()
}
#endif

proctype worker(byte self)
{
	byte found;
	bool offered;

	/* fjq_run_next_job() */
look:	if
	:: atomic { jobs > 0 -> jobs-- };
		if
		:: jobs > 0 -> rescan(false)
		:: else
		fi;
		goto run_it
	:: jobs == 0
	fi;

	/* fjq_run_next_task() */
	if
	:: offering ->
		if
		:: atomic { tasks > 0 -> tasks-- };
#ifndef BUG_STEAL_WITHOUT_RESCAN
			rescan(true);
#endif
			goto run_it
		:: tasks == 0 -> STEP { still_offering(); offered = false }
		fi
	:: else
	fi;

	/* It spins, or goes on to fjq_worker_rest(). */
	if
	:: true -> goto look
	:: idle = idle | self
	fi;
	held--;
#ifndef BUG_REST_WITHOUT_RESCAN
	rescan(false);
#endif
end_idle:
	(idle & self) == 0;
	goto look;

run_it:	if
	:: true -> goto look
	:: true
	fi
}

#if TICK
#ifdef BUG_TICK_IGNORES_RUNNABLE
#define ANY_RUNNABLE	false
#else
#define ANY_RUNNABLE	(caller_active && !caller_asleep)
#endif

#define TICK_SEES_WORK	(jobs > 0 || (caller_active && tasks > 0))

/* fjq_tick().  A runnable worker would keep it going too, which is not counted on here. */
active proctype tick()
{
	byte found;
	bool offered;

end:	do
	:: atomic {
		ticks_left > 0;
		doorbell = (doorbell || caller_active);
#ifndef BUG_TICK_OFFERS_NOTHING
		offering = (offering || (caller_active && tasks > 0));
#endif
		pass_free_turn(false);
		/* A tick that never stops must not go on passing work over. */
		assert(found == ONE || held >= WORKERS || !TICK_SEES_WORK);
		tasks_offered();
		if
		:: found != NONE || ANY_RUNNABLE || jobs > 0 || offered -> tick_request()
		:: else
		fi;
		found = NONE;
		offered = false
	   };
		ticks_left--
	od
}
#endif

init
{
	atomic { run worker(1); run worker(2) };
	timeout;
	assert(idle == 0 || (tasks == 0 && jobs == 0))
}
