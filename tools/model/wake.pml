/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq/sched/fork/offer.c and queues/inbox.c: a caller that makes FORKS forks and joins
 * none, JOBS submissions to the first of two seats, and those seats' workers, which may stay
 * in what they run for ever.  It checks that, once nothing more can happen, no work is queued
 * while a worker is idle.
 *
 * The tick makes up for nearly any lost wake-up, and so would hide it.  Hence two modes:
 *
 * TICK=0	There is no tick, and every access is a step, in sequential consistency.
 *		Every submission shares its inbox.  So the offering bit, the doorbell and
 *		the refills must suffice.  They do not for two forks and a job: a thief that
 *		puts the deque back on offer may take the job, and leave the task to the tick.
 * TICK=1	What relies on the tick is added.  A fork stays invisible until the caller's
 *		next barrier, or until it drains.  Forks may be lazy, an inbox may stay
 *		unshared, and a waker may pass over any seat.  The caller may sleep, so the
 *		tick stops and starts.  To keep the search small, a refill is one step.
 *
 * Left out are spares and long threads (see threads.pml), how a task gets from the
 * private list to a thief (see deque.pml), sleeping joins, and forks by the workers.
 *
 * pass: -DTICK=0 -DFORKS=3 -DJOBS=0
 * pass: -DTICK=0 -DFORKS=1 -DJOBS=1
 * pass: -DTICK=0 -DFORKS=0 -DJOBS=2
 * pass: -DTICK=1 -DFORKS=2 -DJOBS=0
 * pass: -DTICK=1 -DFORKS=2 -DJOBS=1
 * fail: -DTICK=0 -DFORKS=2 -DJOBS=0 -DBUG_NO_SECOND_LOOK
 * fail: -DTICK=0 -DFORKS=2 -DJOBS=0 -DBUG_OFFER_BEFORE_CLEARING
 * fail: -DTICK=0 -DFORKS=0 -DJOBS=1 -DBUG_REST_WITHOUT_REFILL
 * fail: -DTICK=0 -DFORKS=3 -DJOBS=0 -DBUG_THIEF_WAKES_NOBODY
 * fail: -DTICK=1 -DFORKS=2 -DJOBS=0 -DBUG_TICK_OFFERS_NOTHING
 * fail: -DTICK=1 -DFORKS=2 -DJOBS=0 -DBUG_TICK_IGNORES_RUNNABLE
 * fail: -DTICK=1 -DFORKS=0 -DJOBS=2 -DBUG_TICK_SHARES_NOTHING
 * fail: -DTICK=1 -DFORKS=1 -DJOBS=0 -DBUG_ONE_TICK
 */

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

byte idle;			/* pool->free, as bits 1 and 2: the workers start awake */
bool shared;			/* the first seat's bit in pool->backlogs */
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

/* fjq_seat_wake() */
inline seat_wake(seat)
{
	atomic {
		if
		:: (idle & seat) != 0 -> idle = idle & ~seat; tick_request()
		:: else
		fi;
		offered = false
	}
}

/* fjq_wake_one().  Sets @woken.  Callers come and go, so any seat's CPU may be in use.
 * That wears off, so the tick is taken to find none. */
inline wake_one(beside_caller)
{
	atomic {
		if
		:: (idle & 1) != 0 -> seat_wake(1); woken = true
		:: (idle & 2) != 0 -> seat_wake(2); woken = true
		:: idle == 0 || (TICK && beside_caller) -> offered = false
		fi
	}
}

#define SEES_JOBS(seat)	(jobs > 0 && (seat == 1 || shared))

/* fjq_seat_refill() */
inline seat_refill(seat)
{
	if
	:: SEES_JOBS(seat) -> seat_wake(seat)
	:: else ->
		tasks_offered();
		if
		:: offered -> seat_wake(seat)
		:: else
		fi
	fi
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
	wake_one(true);
	atomic { doorbell = (doorbell || woken); woken = false }
}

active proctype caller()
{
	byte forks;
	bool offered, woken;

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
/* fjq_inbox_add(), and fjq_inbox_recruit() */
active [JOBS] proctype submitter()
{
	bool offered, woken, share;

	atomic {
		jobs++;
		tick_request();
		if
		:: true -> seat_wake(1); share = true
#if TICK
		:: true -> seat_wake(1)
		:: share = true		/* its CPU is crowded */
#endif
		fi;
		shared = (shared || share)
	};
	if
	:: share -> atomic { wake_one(false); woken = false; share = false }
	:: else
	fi
}
#endif

proctype worker(byte self)
{
	bool offered, woken;

	/* fjq_inbox_serve() */
look:	if
	:: atomic { SEES_JOBS(self) -> jobs--; shared = (shared && jobs > 0) };
		goto run_it
	:: !SEES_JOBS(self)
	fi;

	/* fjq_steal(), and fjq_run_found() */
	if
	:: offering ->
		if
		:: atomic { tasks > 0 -> tasks-- };
#ifndef BUG_THIEF_WAKES_NOBODY
			STEP {
				if
				:: idle != 0 -> tasks_offered()
				:: else
				fi;
				if
				:: offered -> atomic { wake_one(true); woken = false }
				:: else
				fi
			};
#endif
			goto run_it
		:: tasks == 0 -> STEP { still_offering(); offered = false }
		fi
	:: else
	fi;

	/* It spins, or goes on to fjq_rest(). */
	if
	:: true -> goto look
	:: idle = idle | self
	fi;
#ifndef BUG_REST_WITHOUT_REFILL
	STEP { seat_refill(self) };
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

#ifdef BUG_TICK_SHARES_NOTHING
#define TICK_SEES_JOBS	(jobs > 0 && (idle & 1) != 0)
#else
#define TICK_SEES_JOBS	(jobs > 0)
#endif

/* fjq_tick().  A runnable worker would keep it going too, which is not counted on here. */
active proctype tick()
{
	bool offered, woken;

end:	do
	:: atomic {
		ticks_left > 0;
		doorbell = (doorbell || caller_active);
#ifndef BUG_TICK_OFFERS_NOTHING
		offering = (offering || (caller_active && tasks > 0));
#endif
		if
		:: TICK_SEES_JOBS -> tick_request(); seat_wake(1); shared = true; wake_one(false)
		:: else
		fi;
		if
		:: offering && tasks > 0 -> tick_request(); wake_one(false)
		:: else
		fi;
		if
		:: ANY_RUNNABLE -> tick_request()
		:: else
		fi;
		woken = false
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
