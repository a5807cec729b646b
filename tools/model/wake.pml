/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq/sched/wake.c: a caller that makes FORKS forks, plain or lazy, and then sits
 * in a long leaf; JOBS submissions; two workers; and the tick.  A worker may stay
 * in what it runs for ever.  It checks that, once nothing more can happen, no
 * work is queued while a worker sleeps.
 *
 * A push stays invisible until the caller's next barrier, or until it drains.
 * All else is sequentially consistent.  The one assumption about time: a push
 * made before the timer is armed has drained when the timer fires.
 *
 * Left out are spares, sleeping joins, hotplug, forks by the workers, and the
 * ticks that watch for a starved job.  Every scan of the idle bits starts at 0.
 *
 * pass: -DFORKS=3 -DJOBS=0
 * pass: -DFORKS=1 -DJOBS=1
 * pass: -DFORKS=0 -DJOBS=2
 * fail: -DFORKS=2 -DJOBS=0 -DBUG_SLEEP_WITHOUT_TICK
 * fail: -DFORKS=2 -DJOBS=0 -DBUG_ONE_TICK
 * fail: -DFORKS=2 -DJOBS=0 -DBUG_SHORT_PERIOD
 * fail: -DFORKS=2 -DJOBS=0 -DBUG_POLITE_WITHOUT_TICK
 * fail: -DFORKS=2 -DJOBS=0 -DBUG_DOORBELL_LEFT_CLEAR
 */

#define BIT(id)		(1 << (id))

#ifdef BUG_ONE_TICK
#define TICKS		1
#else
#define TICKS		2
#endif

byte idle;			/* pool->idle */
bool caller_active;
bool doorbell;			/* the caller's FJQ_BELL_IDLE */
byte tasks, jobs;		/* queued, and visible */
byte ticks_left;
bool armed;

byte unseen;			/* pushes that are not yet visible */
byte overdue;			/* those of them from before the timer was armed */

active proctype store_buffer()
{
end:	do
	:: atomic {
		unseen;
		unseen--;
		tasks++;
		overdue = (overdue -> overdue - 1 : 0)
	   }
	od
}

inline arm()
{
	assert(!armed);
	armed = true;
	overdue = unseen
}

/* One step will do: a late hrtimer_start() only gives pushes longer to drain. */
inline tick_request()
{
	atomic {
		if
		:: !ticks_left -> arm()
		:: else
		fi;
		ticks_left = TICKS
	}
}

/* Callers come and go, so any worker may have a guest at any time. */
inline wake_if_idle(id, politely)
{
	atomic {
		if
		:: !woke && (idle & BIT(id)) -> idle = idle & ~BIT(id); woke = true
		:: !woke && (idle & BIT(id)) && politely -> passed = true
		:: else
		fi
	}
}

/* Sets @woke. */
inline wake_one(politely)
{
	wake_if_idle(0, politely);
	wake_if_idle(1, politely);
	atomic {
		if
#ifndef BUG_POLITE_WITHOUT_TICK
		:: passed && !woke -> tick_request()
#endif
		:: else -> skip
		fi;
		passed = false
	}
}

inline doorbell_ring()
{
	atomic { !unseen -> doorbell = false };
	wake_one(true);
	if
#ifdef BUG_DOORBELL_LEFT_CLEAR
	:: atomic { woke -> woke = false }
#else
	:: atomic { woke -> woke = false; doorbell = true }
#endif
	:: !woke
	fi
}

active proctype caller()
{
	byte forks;
	bool woke, passed;

	caller_active = true;
	doorbell = true;
	do
	:: atomic { forks < FORKS -> forks++; unseen++ };
		if
		:: doorbell -> doorbell_ring()
		:: doorbell -> tick_request()		/* fjq_fork_lazy() */
		:: !doorbell
		fi
	:: break
	od
}

#if JOBS
active [JOBS] proctype submitter()
{
	bool woke, passed;

	jobs++;
	wake_one(false);
	tick_request()
}
#endif

#define SELF		BIT(id)

proctype worker(byte id)
{
	bool woke, passed;

look:	if
	:: atomic { jobs -> jobs-- };
		goto run_it
	:: !jobs
	fi;
	if
	:: atomic { tasks -> tasks-- };
		if
		:: tasks -> wake_one(true); woke = false
		:: else
		fi;
		goto run_it
	:: !tasks
	fi;

	/* Steps A, B and C. */
	idle = idle | SELF;
	if
	:: caller_active ->
		doorbell = true;
#ifndef BUG_SLEEP_WITHOUT_TICK
		tick_request()
#endif
	:: else
	fi;
	if
	:: jobs
	:: else ->
		if
		:: tasks
		:: else ->
end_asleep:		!(idle & SELF)
		fi
	fi;
	idle = idle & ~SELF;
	goto look;

run_it:	if
	:: true -> goto look
	:: true
	fi
}

active proctype tick()
{
	bool again, woke, passed;

end:	do
	:: atomic { armed && !overdue -> armed = false };
		if
		:: idle ->
			atomic {
				again = caller_active && !doorbell;
				doorbell = doorbell || again
			};
			if
			:: jobs || tasks -> wake_one(false)
			:: else
			fi
		:: else
		fi;
		if
		:: atomic { again || woke -> again = false; woke = false; tick_request() }
		:: !again && !woke
		fi;
		if
		:: atomic { ticks_left == 1 -> ticks_left = 0 }
#ifdef BUG_SHORT_PERIOD
		:: atomic { ticks_left > 1 -> ticks_left--; armed = true }
#else
		:: atomic { ticks_left > 1 -> ticks_left--; arm() }
#endif
		fi
	od
}

init
{
	atomic { run worker(0); run worker(1) };
	timeout;
	assert(!(idle && (tasks || jobs)));
	assert(!ticks_left)
}
