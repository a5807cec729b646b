/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who gets a thread: fjq/sched/threads/seat.c and spare.c.  There are two pools, each with one
 * seat and a default cap of CAP spares.  A load is a few chains.  A chain's first link is an item,
 * and each link waits for the next, which needs a thread too.  Every chain must end.
 *
 * LOAD=WAITS	Each link waits for a job in the other pool.  Without the overdraft, the first
 *		links take every thread of both pools, and wait for ever.
 * LOAD=DEEP	Each link runs out of stack, and hands the next off.
 * LOAD=FORKS	Each item forks a task, and sleeps until that has run.
 * LOAD=ENDLESS	Two items compute until a third of their queue has run.
 * LOAD=QUEUES	Four items sleep until one of another queue has run.
 * LOAD=CROSSED	Sleepers fill one pool.  Two jobs there are awaited, and one waits for the other.
 *
 * FJQ_STALL passes only when nothing else can happen.  With SLOW it may pass at any time, as when
 * links sleep for seconds.  So many chains are then let past the cap that they reach the ceilings
 * of fjq_caps[], and the last search below shows that those are real limits.
 *
 * Each step is one hold of a lock, and whatever may start may do so in any order.  The tick never
 * stops, and no wake-up is lost: wake.pml has those races.  Spares are created at once.  Left out
 * are joins, a waiter that runs the job itself, max_active, sleepy seats and the rescuers.
 *
 * pass: -DLOAD=WAITS
 * pass: -DLOAD=DEEP
 * pass: -DLOAD=FORKS
 * pass: -DLOAD=FORKS -DSLOW
 * pass: -DLOAD=ENDLESS
 * pass: -DLOAD=QUEUES -DSLOW
 * pass: -DLOAD=CROSSED
 * fail: -DLOAD=WAITS -DBUG_NO_OVERDRAFT
 * fail: -DLOAD=WAITS -DBUG_OVERDRAFT_NOT_PASSED_ON
 * fail: -DLOAD=WAITS -DBUG_OVERDRAFT_FOR_ALL
 * fail: -DLOAD=DEEP -DBUG_NO_OVERDRAFT
 * fail: -DLOAD=FORKS -DBUG_NO_OVERDRAFT
 * fail: -DLOAD=FORKS -DBUG_SLEEPER_KEEPS_SEAT
 * fail: -DLOAD=ENDLESS -DBUG_NEVER_LONG
 * fail: -DLOAD=ENDLESS -DBUG_HOLD_NEVER_ENDS
 * fail: -DLOAD=QUEUES -DSLOW -DBUG_NO_THREAD_FOR_QUEUE
 * fail: -DLOAD=QUEUES -DSLOW -DBUG_ITEMS_LEAVE_NO_ROOM
 * fail: -DLOAD=CROSSED -DBUG_STALL_IGNORED
 * fail: -DLOAD=WAITS -DSLOW
 */

/* enum fjq_need.  A link's thread is one of these if it was let past the cap for that. */
#define OVERDRAFT	0
#define STACK		1
#define AWAITED		2
#define SLEEPER		3
#define QUEUE		4
#define ITEM		5
/* Or else one of these. */
#define WORKER		6
#define SPARE		7

#define WAITS		1
#define DEEP		2
#define FORKS		3
#define ENDLESS		4
#define QUEUES		5
#define CROSSED		6

#define ENDED(chain)	((ended & (1 << (chain))) != 0)

/*
 * A chain begins in pool HOME and has LENGTH links, which need threads for VIA.  Its last link
 * sleeps, or with ENDLESS computes, until MAY_END.
 */
#if LOAD == WAITS
#define CHAINS		4
#define HOME		(_pid % 2)
#define LENGTH		4
#define VIA		AWAITED
#define MAY_END		true
#elif LOAD == DEEP
#define CHAINS		4
#define HOME		0
#define LENGTH		3
#define VIA		STACK
#define MAY_END		true
#elif LOAD == FORKS
#define CHAINS		3
#define HOME		0
#define LENGTH		2
#define VIA		SLEEPER
#define MAY_END		true
#elif LOAD == ENDLESS || LOAD == QUEUES
#if LOAD == ENDLESS
#define CHAINS		3
#else
#define CHAINS		5
#endif
#define HOME		0
#define LENGTH		1
#define VIA		ITEM
#define MAY_END		(_pid == 0 || ENDED(0))
#elif LOAD == CROSSED
#define CHAINS		4
#define HOME		(_pid / 2)
#define LENGTH		(_pid < 2 -> 2 : 1)
#define VIA		AWAITED
#define MAY_END		(_pid == 0 || (_pid == 1 -> ENDED(0) : ENDED(1)))
#endif

/* One chain may not have more stacks than the cap. */
#define CAP		(LOAD == DEEP -> 2 : 1)

/* By pool. */
byte running[2];		/* fjq_seat.nr_running */
bool worker_busy[2];
byte busy[2];			/* fjq_spares.busy */
byte looking[2];		/* busy spares that have finished something, and not yet left */
byte past[2 * 6];		/* fjq_spares.nr_past, by need too */

/* By queue: each pool's own, and a second of pool 0. */
byte started[3];
byte holds[3];			/* fjq_pace.holds */

bool stalled;			/* FJQ_STALL has passed since a thread was last taken */
byte ended;			/* a bit for each chain */

/* Of a chain's newest link, which is number @at. */
#define POOL		((VIA == AWAITED -> HOME + at : HOME) % 2)
#define ITS_QUEUE	(LOAD == QUEUES && _pid == 0 -> 2 : POOL)
#define NEED		(at == 0 -> ITEM : VIA)
#define IS_ITEM		(NEED == ITEM || NEED == AWAITED)

/* A hand-off needs no seat.  Any other need gets a spare only if the seat's worker is busy. */
#define SEAT_CALLS	(NEED != STACK && running[POOL] == 0 && \
			 (NEED != ITEM || holds[ITS_QUEUE] == 0))
#define WANTS_SPARE	(NEED == STACK || (SEAT_CALLS && worker_busy[POOL]))

/* fjq_caps[] */
#ifdef BUG_ITEMS_LEAVE_NO_ROOM
#define ITEM_CAPS	3
#else
#define ITEM_CAPS	2
#endif
#define CAPS(n)		(n == OVERDRAFT -> 4 : (n == ITEM -> ITEM_CAPS : 3))

#if defined(BUG_STALL_IGNORED)
#define STALLED		false
#elif defined(SLOW)
#define STALLED		true
#else
#define STALLED		stalled
#endif

#ifdef BUG_OVERDRAFT_FOR_ALL
#define IS_FIRST(n)	(n < QUEUE)
#else
#define IS_FIRST(n)	(n < QUEUE && past[6 * POOL + n] == 0)
#endif

/* fjq_spare_allowed(), at the cap or past it. */
#ifdef BUG_NO_OVERDRAFT
#define MAY_PASS(n)	false
#else
#define MAY_PASS(n)	(WANTS_SPARE && busy[POOL] >= CAP && busy[POOL] < CAPS(n) * CAP && \
			 (n == OVERDRAFT || n == QUEUE || IS_FIRST(n) || STALLED))
#endif

inline let_past(n)
{
	busy[POOL]++;
	past[6 * POOL + n]++;
	thread[at] = n;
	overdraft = true
}

inline get_thread()
{
	if
	:: SEAT_CALLS && !worker_busy[POOL] -> worker_busy[POOL] = true; thread[at] = WORKER
	:: SEAT_CALLS && looking[POOL] > 0 -> looking[POOL]--; thread[at] = SPARE
	:: WANTS_SPARE && busy[POOL] < CAP -> busy[POOL]++; thread[at] = SPARE
	:: MAY_PASS(NEED) -> let_past(NEED)
	:: overdraft && NEED != SLEEPER && MAY_PASS(OVERDRAFT) -> let_past(OVERDRAFT)
#ifndef BUG_NO_THREAD_FOR_QUEUE
	:: NEED == ITEM && started[ITS_QUEUE] == 0 && MAY_PASS(QUEUE) -> let_past(QUEUE)
#endif
	fi;
	running[POOL]++;
	started[ITS_QUEUE] = started[ITS_QUEUE] + IS_ITEM;
	stalled = false
}

/* A spare that was let past the cap does one thing, and so does one that lends its stack. */
inline put_thread()
{
	if
	:: thread[at] == WORKER -> worker_busy[POOL] = false
	:: thread[at] == SPARE && NEED != STACK -> looking[POOL]++
	:: thread[at] == SPARE && NEED == STACK -> busy[POOL]--
	:: thread[at] < WORKER -> busy[POOL]--; past[6 * POOL + thread[at]]--
	fi;
	thread[at] = 0;
	started[ITS_QUEUE] = started[ITS_QUEUE] - IS_ITEM
}

/* fjq_block_begin(), or else the tick, frees the seat of a link that sleeps. */
inline wait_for_next_link()
{
#ifndef BUG_SLEEPER_KEEPS_SEAT
	running[POOL]--;
#endif
#ifdef BUG_OVERDRAFT_NOT_PASSED_ON
	overdraft = false;
#endif
	at++
}

/* fjq_seat_tick(), for a link that computes. */
inline turn_long()
{
#ifdef BUG_NEVER_LONG
	MAY_END;
#endif
	atomic { running[POOL]--; holds[ITS_QUEUE]++ };
#ifdef BUG_HOLD_NEVER_ENDS
	MAY_END;
#endif
	holds[ITS_QUEUE]--
}

active [CHAINS] proctype chain()
{
	byte at;
	byte thread[4];
	bool overdraft;		/* fjq_chain.overdraft */

	do
	:: atomic { get_thread() };
		if
		:: atomic { at + 1 < LENGTH -> wait_for_next_link() }
		:: atomic { at + 1 == LENGTH -> overdraft = false; break }
		fi
	od;
	if
	:: atomic { MAY_END -> running[POOL]-- }
	:: atomic { !MAY_END && LOAD != ENDLESS -> running[POOL]-- }; MAY_END
	:: !MAY_END && LOAD == ENDLESS -> turn_long(); MAY_END
	fi;
	/* A link that wakes needs nobody's leave to go on. */
	do
	:: atomic { at > 0 -> put_thread(); at-- }
	:: atomic { at == 0 -> put_thread(); ended = ended | (1 << _pid); break }
	od
}

/* fjq_rest() of a spare. */
active proctype rest()
{
end:	do
	:: atomic { looking[0] > 0 -> looking[0]--; busy[0]-- }
	:: atomic { looking[1] > 0 -> looking[1]--; busy[1]-- }
	od
}

active proctype referee()
{
	do
	:: atomic { timeout && !stalled -> stalled = true }
	:: timeout && stalled -> break
	od;
	assert(ended == (1 << CHAINS) - 1)
}
