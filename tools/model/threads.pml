/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who gets a thread: turn.c, spare.c and fjq_pass_turn() in fjq/sched/base, the tick, waits
 * and hand-offs.  The pool has WORKERS workers, the rescuer, and a cap of four spares, which
 * is the least that has reserves.  RULE chooses a load, and what must come of it:
 *
 * 1  A pool keeps to its share.  Of five jobs, at most WORKERS compute at once.
 * 2  A new job starts promptly.  Behind two endless jobs it waits for three turns at most.
 *    With BEHIND_OLDER, a job that has passed its turn to an endless older one gets it back.
 * 3  A sleeper is replaced.  A job sleeps, perhaps without saying so, until its forks have run.
 * 4  No use takes the whole cap.  Blocked tasks use all the stand-ins that they can get, and
 *    a new job still starts, and gets a spare for a hand-off.
 * 5  Waiting cannot deadlock.  Five jobs, which is more than can have a thread, wait for one
 *    another in every way that has no cycle and one wait to a job, and all end.  With TIMED,
 *    four jobs each submit one and wait for it with a timeout, which none may need.
 * 6  Work is not stranded.  A worker's home CPU is taken for good, and its job still ends.
 * 7  A deep caller's invoke runs, in reclaim or with all the hand-offs' spares in use.
 *
 * Time is counted in ticks.  A tick comes when every thread is asleep or computing, and a
 * thread that computes polls after each.  A load must meet its goal within DEADLINE ticks, so
 * that a deadlock and starvation both trip that assertion.  Between ticks, threads take their
 * steps in every order.
 *
 * A rescan is one step, and the tick never stops: wake.pml has those races.  Spares are
 * created at once, and a stand-in stops after one task.  Joins, jobs that never poll, and
 * waits from outside the pool are left out.
 *
 * pass: -DRULE=1
 * pass: -DRULE=1 -DWORKERS=2
 * pass: -DRULE=2
 * pass: -DRULE=2 -DBEHIND_OLDER
 * pass: -DRULE=3
 * pass: -DRULE=4
 * pass: -DRULE=5
 * pass: -DRULE=5 -DTIMED
 * pass: -DRULE=6
 * pass: -DRULE=7
 * fail: -DRULE=1 -DBUG_TURN_ALWAYS_FREE
 * fail: -DRULE=2 -DBUG_TURN_NEVER_OVER
 * fail: -DRULE=2 -DBUG_STARTED_JOBS_FIRST
 * fail: -DRULE=2 -DBEHIND_OLDER -DBUG_NO_ROUND_ROBIN
 * fail: -DRULE=3 -DBUG_SLEEPER_KEEPS_TURN
 * fail: -DRULE=4 -DBUG_NO_RESERVES
 * fail: -DRULE=5 -DBUG_WAITER_NEVER_RUNS_JOB
 * fail: -DRULE=5 -DTIMED -DBUG_NO_PROMOTION
 * fail: -DRULE=6 -DBUG_NO_ROAMING
 * fail: -DRULE=7 -DBUG_NO_RESCUER
 */

#ifndef WORKERS
#define WORKERS		1
#endif
#define CAP		4
#define JOB_SHARE	2
#define JOIN_SHARE	1
#ifdef BUG_NO_RESERVES
#define RESERVE		0
#else
#define RESERVE		1
#endif

#define TURN_TICKS	2
#define ROAM_TICKS	3
#define STALL_TICKS	4
#define ROUND_ROBIN	4

#if RULE == 2 && !defined(BEHIND_OLDER)
#define DEADLINE	(3 * TURN_TICKS)
#elif RULE == 3
#define DEADLINE	3
#else
#define DEADLINE	40
#endif

/* Threads: the workers, the spares, the rescuer and one caller. */
#define RESCUER		(WORKERS + CAP)
#define CALLER		(RESCUER + 1)
#define THREADS		(CALLER + 1)

/* doing[] */
#define IDLE		0
#define READY		1
#define COMPUTING	2	/* until the next tick */
#define AWAITS_TURN	3
#define SLEEPING	4	/* until the item that its own awaits is done */

/* enum fjq_turn */
#define NO_TURN		0
#define HELD		1
#define BLOCKED		2
#define ASLEEP		3

/* enum fjq_use, and what a worker is for */
#define USE_HANDOFF	0
#define USE_AWAITED	1
#define USE_JOB		2
#define USE_STAND_IN	3
#define USE_ANY		4

/* An item is a job or a task.  They are numbered from 1, and a job's number is its ticket. */
#define ITEMS		8
#define ENDLESS		255

/* stage[] */
#define UNQUEUED	0
#define QUEUED		1
#define AWAITED		2
#define STARTED		3
#define DONE		4

/* action[]: what an item does about the one that it awaits, once it has computed. */
#define ENDS		0
#define SLEEPS		1
#define BLOCKS		2
#define WAITS		3
#define WAITS_TIMED	4
#define HANDS_OFF	5

byte stage[ITEMS + 1], action[ITEMS + 1], awaits[ITEMS + 1];
byte work[ITEMS + 1];		/* ticks that it has yet to compute for */
byte below[ITEMS + 1];		/* the waiter on whose stack it runs */
bool wanted[ITEMS + 1];		/* the goal is that all of these end */
byte nr_wanted;

byte doing[THREADS], item[THREADS], ticket[THREADS], use[THREADS];
byte turn[THREADS], turn_ticks[THREADS];
bool turn_over[THREADS], turn_granted[THREADS];
bool must_rescan[THREADS];

byte held, blocked, extra, passes, stalled;
byte waiting[THREADS], nr_waiting;
bool served;			/* since the last tick */
byte busy[4];
byte nr_queued, nr_awaited;
byte nr_forks;			/* job 1 forks this many, as items 2 and up */
byte nr_offered, nr_stolen;

byte ticks;
byte home_taken_at = 255;	/* this, and the next two, are about worker 0 */
byte ticks_off_cpu;
bool roaming;
bool in_reclaim;		/* the caller is */

/* Scratch, which is zero between steps. */
byte it, other, k, n;
bool found;

#define TURNS_FREE	(WORKERS + extra - held)
#define HAS_CPU(t)	((t) != 0 || ticks < home_taken_at || roaming)
#define IN_QUEUE(i)	(stage[i] == QUEUED || stage[i] == AWAITED)

/* fjq_spare_allowed() */
#define KEPT(o, u)	(((o) != (u) && busy[o] < RESERVE) -> RESERVE : busy[o])
#define TAKEN(u)	(KEPT(USE_HANDOFF, u) + KEPT(USE_AWAITED, u) + KEPT(USE_JOB, u) + \
			 busy[USE_STAND_IN])
#define IN_SHARE(u)	(((u) != USE_JOB || busy[USE_JOB] < JOB_SHARE) && \
			 ((u) != USE_STAND_IN || busy[USE_STAND_IN] < blocked + extra + JOIN_SHARE))

inline end_step()
{
	it = 0;
	other = 0;
	k = 0;
	n = 0;
	found = false
}

inline turn_set(whose, new_turn)
{
	if
	:: whose != CALLER ->
		held = held + (new_turn == HELD -> 1 : 0) - (turn[whose] == HELD -> 1 : 0);
		blocked = blocked + (new_turn >= BLOCKED -> 1 : 0);
		blocked = blocked - (turn[whose] >= BLOCKED -> 1 : 0);
		turn[whose] = new_turn
	:: else
	fi
}

/* fjq_turn_grant(), to thread @k. */
inline grant()
{
	turn_ticks[k] = 0;
	turn_over[k] = false;
	turn_granted[k] = true;
	turn_set(k, HELD);
	doing[k] = READY;
	found = true
}

/* Each of the next four does nothing if a thread has been @found already. */
inline wake_idle_worker()
{
	if
	:: !found && doing[0] == IDLE -> k = 0; grant()
#if WORKERS > 1
	:: !found && doing[1] == IDLE -> k = 1; grant()
#endif
	:: else
	fi
}

inline spare_call(for_use)
{
	if
	:: !found && TAKEN(for_use) < CAP && IN_SHARE(for_use) ->
		k = WORKERS;
		do
		:: doing[k] != IDLE -> k++
		:: else -> break
		od;
		assert(k < RESCUER);
		use[k] = for_use;
		busy[for_use]++;
		grant()
	:: else
	fi
}

/* fjq_turn_resume_next() */
inline resume_next(oldest_job)
{
	if
	:: !found && nr_waiting > 0 ->
		n = 0;
		k = 1;
		do
		:: k < nr_waiting ->
			n = ((oldest_job && ticket[waiting[k]] < ticket[waiting[n]]) -> k : n);
			k++
		:: else -> break
		od;
		k = waiting[n];
		do
		:: n < nr_waiting -> waiting[n] = waiting[n + 1]; n++
		:: else -> break
		od;
		nr_waiting--;
		served = true;
		grant()
	:: else
	fi
}

inline call_for_job()
{
	if
	:: nr_queued > 0 ->
		wake_idle_worker();
		spare_call(USE_JOB);
		if
		:: nr_awaited > 0 -> spare_call(USE_AWAITED)
		:: else
		fi
	:: else
	fi
}

inline pass_turn()
{
	found = false;
#ifndef BUG_NO_ROUND_ROBIN
	passes = (nr_waiting > 0 -> (passes + 1) % ROUND_ROBIN : passes);
	if
	:: passes == 0 -> resume_next(false)
	:: else
	fi;
#endif
#ifdef BUG_STARTED_JOBS_FIRST
	resume_next(true);
	call_for_job();
#else
	call_for_job();
	resume_next(true);
#endif
	if
	:: nr_offered > 0 -> wake_idle_worker(); spare_call(USE_STAND_IN)
	:: else
	fi
}

#ifdef BUG_TURN_ALWAYS_FREE
#define MAY_PASS	true
#else
#define MAY_PASS	(TURNS_FREE > 0)
#endif

inline submit(new_job)
{
	stage[new_job] = QUEUED;
	nr_queued++
}

/* Take job @other from the queue, and start it on top of what this thread is running. */
inline start_job()
{
	nr_awaited = nr_awaited - (stage[other] == AWAITED -> 1 : 0);
	nr_queued--;
	stage[other] = STARTED;
	below[other] = item[me];
	item[me] = other;
	nr_offered = nr_offered + (other == 1 -> nr_forks : 0)
}

/* fjq_run_next_job().  The highest awaited job stands for the last to be promoted. */
inline run_next_job()
{
	if
	:: nr_awaited > 0 ->
		other = ITEMS;
		do
		:: stage[other] != AWAITED -> other--
		:: else -> break
		od
	:: else ->
		other = 1;
		do
		:: stage[other] != QUEUED -> other++
		:: else -> break
		od
	fi;
	start_job();
	ticket[me] = other;
	served = true;
	must_rescan[me] = (nr_queued > 0 || nr_offered > 0)
}

inline run_next_task()
{
	item[me] = 2 + nr_stolen;
	ticket[me] = 1;
	nr_stolen++;
	nr_offered--;
	must_rescan[me] = true
}

inline rest()
{
	if
	:: me >= WORKERS && me < RESCUER -> busy[use[me]]--; use[me] = USE_HANDOFF
	:: else
	fi;
	turn_set(me, NO_TURN);
	turn_ticks[me] = 0;
	turn_over[me] = false;
	turn_granted[me] = false;
	ticket[me] = 0;
	roaming = (roaming && me != 0);
	has_run = false;
	doing[me] = IDLE;
	must_rescan[me] = true
}

/* fjq_turn_keep(), and what the main loops look for. */
#define KEEPS_TURN	(!turn_over[me] && (turn_granted[me] || TURNS_FREE >= 0))
#define FINDS_JOB	(((use[me] == USE_ANY || use[me] == USE_JOB) && nr_queued > 0) || \
			 (use[me] == USE_AWAITED && nr_awaited > 0))
#define FINDS_TASK	((use[me] == USE_ANY || (use[me] == USE_STAND_IN && !has_run)) && \
			 nr_offered > 0)

/* fjq_poll(), and a tick's worth of computing if the turn is not over. */
inline compute()
{
	if
	:: turn_over[me] ->
		waiting[nr_waiting] = me;
		nr_waiting++;
		turn_set(me, NO_TURN);
		roaming = (roaming || me == 0);
		doing[me] = AWAITS_TURN;
		must_rescan[me] = true
	:: else ->
		work[it] = (work[it] == ENDLESS -> ENDLESS : work[it] - 1);
		doing[me] = COMPUTING
	fi
}

inline give_way(turn_meanwhile)
{
	turn_set(me, turn_meanwhile);
	doing[me] = SLEEPING;
	must_rescan[me] = true
}

/* fjq_wait_in_task(), for job @other, which is submitted first if it has not been. */
inline wait_for_job()
{
	if
	:: stage[other] == UNQUEUED -> submit(other)
	:: else
	fi;
	if
#ifndef BUG_WAITER_NEVER_RUNS_JOB
	:: action[it] == WAITS && IN_QUEUE(other) -> start_job()
#else
	:: false
#endif
	:: else ->
#ifndef BUG_NO_PROMOTION
		if
		:: stage[other] == QUEUED -> stage[other] = AWAITED; nr_awaited++
		:: else
		fi;
#endif
		give_way(BLOCKED)
	fi
}

/* __fjq_hand_off(), of task @other.  Only the caller's is a root. */
inline hand_off()
{
	if
	:: !(me == CALLER && in_reclaim) -> spare_call(USE_HANDOFF)
	:: else
	fi;
#ifndef BUG_NO_RESCUER
	if
	:: !found && me == CALLER && doing[RESCUER] == IDLE -> k = RESCUER; grant()
	:: else
	fi;
#endif
	/* Or else it returns -EOVERFLOW. */
	assert(found);
	item[k] = other;
	ticket[k] = ticket[me];
	give_way(NO_TURN)
}

inline finish()
{
	stage[it] = DONE;
	nr_wanted = nr_wanted - wanted[it];
	item[me] = below[it];
	below[it] = 0;
	awaits[it] = 0;
	has_run = true
}

#define MAY_STEP	(!must_rescan[me] && HAS_CPU(me))

proctype thread(byte me)
{
	bool has_run;		/* an item, since it was last idle */

end:	do
	:: atomic {
		must_rescan[me];
		must_rescan[me] = false;
		if
		:: MAY_PASS -> pass_turn()
		:: else
		fi;
		end_step()
	   }
	:: atomic {
		MAY_STEP && doing[me] == READY && item[me] == 0;
		if
		:: KEEPS_TURN && FINDS_JOB -> run_next_job()
		:: KEEPS_TURN && !FINDS_JOB && FINDS_TASK -> run_next_task()
		:: else -> rest()
		fi;
		end_step()
	   }
	:: atomic {
		MAY_STEP && doing[me] == READY && item[me] != 0;
		it = item[me];
		other = awaits[it];
		if
		:: work[it] > 0 -> compute()
		:: else ->
			if
			:: action[it] == ENDS -> finish()
			:: action[it] == SLEEPS -> doing[me] = SLEEPING
			:: action[it] == BLOCKS -> give_way(BLOCKED)
			:: action[it] == WAITS || action[it] == WAITS_TIMED -> wait_for_job()
			:: action[it] == HANDS_OFF -> hand_off()
			fi;
			action[it] = ENDS
		fi;
		end_step()
	   }
	:: atomic {
		/* fjq_turn_retake(): it takes a turn, free or not. */
		MAY_STEP && doing[me] == SLEEPING && stage[awaits[item[me]]] == DONE;
		turn_granted[me] = false;
		turn_set(me, HELD);
		doing[me] = READY
	   }
	od
}

/* fjq_tick_turn(), for thread @it.  It counts in @n those that compute, and in @other sleepers. */
inline tick_turn()
{
	if
#ifndef BUG_SLEEPER_KEEPS_TURN
	:: doing[it] == SLEEPING && turn[it] == HELD -> turn_set(it, ASLEEP); other++
#endif
	:: doing[it] == READY || doing[it] == COMPUTING ->
		n++;
		doing[it] = READY;
		turn_ticks[it] = (turn_ticks[it] < TURN_TICKS -> turn_ticks[it] + 1 : TURN_TICKS);
#ifndef BUG_TURN_NEVER_OVER
		turn_over[it] = (contended && turn_ticks[it] == TURN_TICKS);
#endif
		if
		:: it == 0 -> ticks_off_cpu = (HAS_CPU(0) -> 0 : ticks_off_cpu + 1)
		:: else
		fi
	:: else
	fi
}

#define STALL_LIMIT	(STALL_TICKS << (TURNS_FREE < 0 -> 2 * (held - WORKERS - extra) : 0))

/* fjq_tick_work() */
inline tick()
{
	contended = (nr_queued > 0 || nr_waiting > 0 || TURNS_FREE < 0);
	it = 0;
	do
	:: it <= RESCUER -> tick_turn(); it++
	:: else -> break
	od;
	contended = false;
#if RULE == 1
	assert(n <= WORKERS);
#endif
#ifndef BUG_NO_ROAMING
	roaming = (roaming || ticks_off_cpu >= ROAM_TICKS);
#endif
	extra = (held < WORKERS -> 2 * other : 0);
	stalled = ((served || (nr_queued == 0 && nr_waiting == 0)) -> 0 : stalled + 1);
	served = false;
	if
	:: stalled >= STALL_LIMIT || MAY_PASS -> pass_turn()
	:: else
	fi
}

inline plan(planned, its_work, its_action, its_awaited)
{
	work[planned] = its_work;
	action[planned] = its_action;
	awaits[planned] = its_awaited
}

inline want(goal)
{
	wanted[goal] = true;
	nr_wanted++
}

/* The load at the start.  An item without a plan is empty. */
inline load()
{
#if RULE == 1
	for (it : 1 .. 5) {
		plan(it, 3, ENDS, 0);
		submit(it);
		want(it)
	};
#elif RULE == 2
	/* The round robin may be at any point. */
	if
	:: passes = 0
	:: passes = 1
	:: passes = 2
	:: passes = 3
	fi;
	plan(1, ENDLESS, ENDS, 0);
	submit(1);
	submit(2);
#ifdef BEHIND_OLDER
	plan(2, 3, ENDS, 0);
	want(2);
#else
	plan(2, ENDLESS, ENDS, 0);
	submit(3);
	want(3);
#endif
#elif RULE == 3
	if
	:: plan(1, 0, SLEEPS, 3)
	:: plan(1, 0, BLOCKS, 3)
	fi;
	nr_forks = 2;
	plan(2, 1, ENDS, 0);
	submit(1);
	want(1);
#elif RULE == 4
	nr_forks = CAP;
	for (it : 1 .. 5) {
		plan(it, 0, BLOCKS, 6)
	};
	submit(1);
	plan(6, 0, HANDS_OFF, 7);
	want(6);
#elif RULE == 5 && defined(TIMED)
	for (it : 1 .. 4) {
		other = it + 4;
		plan(it, 3, WAITS_TIMED, other);
		submit(it);
		want(it)
	};
#elif RULE == 5
	for (it : 1 .. 5) {
		/* It awaits any job, but none if that would close a cycle. */
		if
		:: other = 0
		:: other = 1
		:: other = 2
		:: other = 3
		:: other = 4
		:: other = 5
		fi;
		k = other;
		do
		:: k != 0 && k != it -> k = awaits[k]
		:: else -> break
		od;
		if
		:: other != 0 && k == 0 -> plan(it, 3, WAITS, other)
		:: else -> plan(it, 3, ENDS, 0)
		fi;
		submit(it);
		want(it)
	};
#elif RULE == 6
	if
	:: home_taken_at = 0
	:: home_taken_at = 1
	:: home_taken_at = 3
	fi;
	plan(1, 5, ENDS, 0);
	submit(1);
	want(1);
#elif RULE == 7
	if
	:: in_reclaim = true
	:: plan(1, 0, HANDS_OFF, 2);
		plan(2, 0, HANDS_OFF, 3);
		plan(3, 0, BLOCKS, 4);
		submit(1)
	fi;
	plan(4, 0, HANDS_OFF, 5);
	want(4);
#endif
	must_rescan[CALLER] = true
}

/* What comes when the first load has taken all the threads that it can. */
inline late_load()
{
#if RULE == 4
	submit(6);
#elif RULE == 7
	item[CALLER] = 4;
	doing[CALLER] = READY;
#endif
	skip
}

init
{
	bool contended;

	atomic {
		load();
		k = 0;
		do
		:: k < THREADS ->
			use[k] = (k < WORKERS -> USE_ANY : USE_HANDOFF);
			run thread(k);
			k++
		:: else -> break
		od;
		end_step()
	};
end:	do
	:: atomic {
		timeout && nr_wanted > 0;
		assert(ticks < DEADLINE);
		ticks++;
		if
		:: ticks == 2 -> late_load()
		:: else
		fi;
		tick();
		end_step()
	   }
	od
}
